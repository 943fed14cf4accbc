package plant

import (
	"cmp"
	"math"
)

// Structures are compared by one rule: each unit of size must cut the error by the factor margin.
//
//	penalised error = (error + negligibleError)·margin^size
//
// The margin is about as much as two short trainings of one structure differ by. Errors are in the
// outputs' own scales, and differences under negligibleError decide nothing.
const margin, negligibleError = 1.2, 0.003

func (t trained) penalisedError() float64 {
	return (t.error + negligibleError) * math.Pow(margin, t.size(t.structure))
}

func byPenalisedError(a, b trained) int { return cmp.Compare(a.penalisedError(), b.penalisedError()) }

// size counts a structure's hidden coordinates, and the freedoms of its average output, since
// the error too is a mean over the outputs. Those are a force that depends on the output, one that
// depends on it as an angle, a hidden rate, and room to pass the limit that its sensor shows.
func (p *problem) size(st structure) float64 {
	freedoms := 0.0
	for j, r := range st.roles {
		freedoms += float64(truth(!r.ignorable) + truth(r.period != 0) + truth(r.hiddenRate) + truth(p.Signals[j].Limited() && !r.stops))
	}
	return float64(st.hidden) + freedoms/float64(len(st.roles))
}

// formMargin is the factor by which, within one structure, a departure from the plainer form must
// cut the error: a network from a sum of terms, a freer network, or a robust loss from the usual one.
const formMargin = 1.05

// unlessBeatenBy is the plant, or another of its structure that beats it by formMargin.
func (t trained) unlessBeatenBy(other trained) trained {
	if formMargin*other.error < t.error {
		return other
	}
	return t
}
