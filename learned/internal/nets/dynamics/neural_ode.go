package dynamics

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// NeuralODE is the first-order equation (Chen et al., arXiv:1806.07366)
//
//	z′ = ω·(Linear(x) + Net(x)),  x = (z, u),
//
// with tanh between Net's layers, u an input and ω the motion's pace. Its state z is a code that is
// whole, and otherwise the (q, p) of two codes.
type NeuralODE struct {
	starter
	startWeights []*nets.Weight
	linear       nets.Dense
	net          nets.MLP
	pace         float64
}

// NewNeuralODE starts as q′ = p, or with no motion at all for a whole code.
func NewNeuralODE(rng *rand.Rand, m Motion) *NeuralODE {
	d, size := &NeuralODE{starter: memoryless{}, pace: m.Pace}, m.Code
	if !m.Whole {
		start := newMomentum(rng, m)
		d.starter, d.startWeights, size = start, start.net.Weights(), 2*m.Code
	}
	d.linear, d.net = nets.NewDense(rng, size+m.Inputs, size, 0), nets.NewMLP(rng, m.widths(size+m.Inputs, size)...).Silent()
	for i := range size - m.Code {
		d.linear.Matrix.Values[(m.Code+i)*size+i] = 1
	}
	return d
}

// Weights lists what training changes.
func (d *NeuralODE) Weights() []*nets.Weight {
	return slices.Concat(d.startWeights, d.linear.Weights(), d.net.Weights())
}

// Step is one step of the midpoint rule.
func (d *NeuralODE) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	rate := func(z *graph.Node) *graph.Node {
		x, last := nets.Join(z, input), len(d.net)-1
		return graph.Add(d.linear.Apply(s, x), d.net[last].Apply(s, nets.TanhLayers(s, d.net[:last], x)[last-1]))
	}
	h := graph.MulScalar(dt, d.pace)
	return nets.Advance(state, h, rate(nets.Advance(state, graph.MulScalar(h, 0.5), rate(state))))
}
