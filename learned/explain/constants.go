package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/internal/account"
)

// holdConstants gives every point the hidden constants of the sample's median state. They say which
// run it is, and are no motion: as states they would make a line of equilibria, and a mode that no
// input can move, for which no controller can be designed.
func (s *system) holdConstants() {
	if len(s.constants) > 0 {
		i := s.constants[0]
		s.usual = slices.SortedFunc(slices.Values(s.sample), func(a, b []float64) int { return cmp.Compare(a[i], b[i]) })[len(s.sample)/2]
	}
}

func (e *Explanation) noteOnConstants() {
	s := e.system
	if len(s.constants) == 0 {
		return
	}
	e.note("Something differs between the runs and is in no column. The model calls it %q, and finds it from a run's history. "+
		"All figures but the equations are for a middling run, in which it is %.4g.", account.Constant, s.usual[s.constants[0]])
	for i := 0; e.Law != nil && i < len(e.Law.Equations); i++ {
		dropFreeErrors(e.Law.Equations[i].Terms)
	}
}

var constantFactor = regexp.MustCompile(`\*` + account.Constant + `(\^\d+)?([*/]|$)`)

// dropFreeErrors leaves no standard error on a term with the hidden constant, nor on that term without it.
// The constant's zero and unit are free, so the data do not fix those coefficients one by one.
func dropFreeErrors(terms []Term) {
	rest := func(t Term) string {
		// The factor stands first or after a star, and before another factor, a divisor or nothing.
		name := constantFactor.ReplaceAllString("*"+t.Name, "$2")
		if !strings.HasPrefix(name, "*") {
			return "1" + name
		}
		return name[1:]
	}
	for i, t := range terms {
		if slices.ContainsFunc(terms, func(other Term) bool { return rest(other) != other.Name && rest(other) == rest(t) }) {
			terms[i].Error = 0
		}
	}
}
