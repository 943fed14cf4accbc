package plant

import (
	"fmt"

	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// Name is the recipe's, as a value of the key dynamics.
const Name = "plant"

// Enter fits a plant for the contest. Unless it is asked for, it stays out where its few states could not hold the system.
func Enter(j *recipe.Job, t *recipe.Table, o Options) (*recipe.Entry, error) {
	// Besides the outputs, a plant has a rate for each and a few hidden quantities.
	const longestCode, mostHidden = 16, 4
	switch n := len(t.Series.Outputs); {
	case t.Forced:
	case n > longestCode && t.Series.OneUnit:
		return nil, recipe.Unsuited(fmt.Sprintf("a code of %d numbers is too long for it", n))
	case t.Linear != nil && t.Leader == t.Linear && t.Linear.Header.State > 3*n+mostHidden && t.Linear.Error() < recipe.SmallError:
		return nil, recipe.Unsuited("the linear leader has more states than it can")
	}
	m, err := Fit(j, o)
	if err != nil {
		return nil, err
	}
	m.Describe = func() *account.Law { return describe(j, m, t.Series) }
	return t.Enter(m), nil
}
