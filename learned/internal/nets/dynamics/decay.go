package dynamics

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Decay is z′ = −λ₀z, solved exactly: a step multiplies the code by exp(−λ₀ dt). It has no inputs.
type Decay struct {
	memoryless
	logRate *nets.Weight
	fixed   bool
}

// NewDecay learns λ₀, starting from the motion's pace.
func NewDecay(m Motion) *Decay {
	return &Decay{logRate: &nets.Weight{Shape: []int{1, 1}, Values: []float32{float32(math.Log(m.Pace / 2))}}}
}

// Fix holds λ₀ at rate.
func (d *Decay) Fix(rate float64) { d.logRate.Values[0], d.fixed = float32(math.Log(rate)), true }

// Weights lists what training changes.
func (d *Decay) Weights() []*nets.Weight {
	if d.fixed {
		return nil
	}
	return []*nets.Weight{d.logRate}
}

// Step is exact for any dt.
func (d *Decay) Step(s *nets.Scope, state, dt, _ *graph.Node) *graph.Node {
	return graph.Mul(state, graph.Exp(graph.Neg(graph.Mul(graph.Exp(s.Node(d.logRate)), dt))))
}
