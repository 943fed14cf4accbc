package train

import (
	"encoding/json"
	"math"
	"math/rand/v2"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/residual"
)

// withAccount notes what it takes to explain a model with no recording at hand. built is m, recorded.
func (j *training) withAccount(m *recipe.Model, built *learned.Model) *learned.Model {
	// The sample has about so many numbers, within these counts of states.
	const numbers, fewest, most = 6000, 24, 400
	if m.Dynamics == nil || j.Context.Err() != nil {
		return built
	}
	a := account.Account{Residuals: residual.Correlate(built, j.Data.Validation)}
	if states := m.Region.Train; states != nil {
		// Evenly spaced states could all fall at one phase of a swing.
		rows := rand.New(rand.NewPCG(0, 0)).Perm(states.Len())
		for _, row := range rows[:min(len(rows), max(fewest, min(most, numbers/states.Width)))] {
			a.States = append(a.States, states.Row(row))
		}
	}
	for _, run := range j.Data.Whole().Runs {
		if len(run.Times) > 0 {
			a.Span = math.Max(a.Span, run.Times[len(run.Times)-1]-run.Times[0])
		}
	}
	if m.Describe != nil {
		a.Law = m.Describe()
	}
	// Only a number that is not finite can fail, and a model that gives one has nothing to explain.
	text, _ := json.Marshal(a)
	return built.WithNote(account.Note, text)
}
