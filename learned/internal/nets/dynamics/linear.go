package dynamics

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Linear is z′ = ω·(A z + B u + c), where z is a code, u an input and ω the motion's pace.
type Linear struct {
	memoryless
	nets.Dense
	pace float64
}

// NewLinear starts with no motion at all.
func NewLinear(rng *rand.Rand, m Motion) *Linear {
	return &Linear{Dense: nets.NewDense(rng, m.Code+m.Inputs, m.Code, 0), pace: m.Pace}
}

// Step is one step of RK4.
func (d *Linear) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	return RK4(func(z *graph.Node) *graph.Node { return d.Apply(s, nets.Join(z, input)) }, state, graph.MulScalar(dt, d.pace))
}

// LinearMap is z ← A z + B u + c, in steps of one length.
type LinearMap struct {
	memoryless
	nets.Dense
}

// Step ignores dt.
func (d LinearMap) Step(s *nets.Scope, state, _, input *graph.Node) *graph.Node {
	return d.Apply(s, nets.Join(state, input))
}
