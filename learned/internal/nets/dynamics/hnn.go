package dynamics

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// HNN is a Hamiltonian neural network (Greydanus, Dzamba and Yosinski, arXiv:1906.01563):
//
//	q′ = ω·∂H/∂p,  p′ = −ω·∂H/∂q,  H = |p|²/2 + Net(q, p, u),
//
// with tanh after each hidden layer, and ω the motion's pace. It conserves H while the input u is
// held, and so cannot lose energy to friction.
type HNN struct {
	momentum
	hidden nets.MLP
	// out is [1, width]: Net is the sum of the last hidden layer, weighted by it.
	out *nets.Weight
}

// NewHNN starts as a free particle.
func NewHNN(rng *rand.Rand, m Motion) *HNN {
	return &HNN{newMomentum(rng, m), nets.NewMLP(rng, m.widths(2*m.Code+m.Inputs, 1)...)[:m.Depth], nets.Zeros(1, m.Width)}
}

// Weights lists what training changes.
func (d *HNN) Weights() []*nets.Weight {
	return slices.Concat(d.net.Weights(), d.hidden.Weights(), []*nets.Weight{d.out})
}

// Hamiltonian is H [B, 1].
func (d *HNN) Hamiltonian(s *nets.Scope, state, input *graph.Node) *graph.Node {
	_, p := nets.Halves(state)
	top := nets.TanhLayers(s, d.hidden, nets.Join(state, input))[len(d.hidden)-1]
	terms := nets.Join(graph.MulScalar(graph.Square(p), 0.5), graph.Mul(top, s.Node(d.out)))
	return graph.ExpandAxes(graph.ReduceSum(terms, 1), 1)
}

// Step is one step of RK4.
func (d *HNN) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	return RK4(func(z *graph.Node) *graph.Node {
		byQ, byP := nets.Halves(nets.Columns(d.gradient(s, nets.Join(z, input)), 0, z.Shape().Dim(1)))
		_, p := nets.Halves(z)
		return nets.Join(graph.Add(p, byP), graph.Neg(byQ))
	}, state, graph.MulScalar(dt, d.pace))
}

// gradient is ∂Net/∂x. It is written out because training differentiates it again, which a fused
// dense layer's own gradient does not allow.
func (d *HNN) gradient(s *nets.Scope, x *graph.Node) *graph.Node {
	g := s.Node(d.out)
	for i, y := range slices.Backward(nets.TanhLayers(s, d.hidden, x)) {
		g = d.hidden[i].Back(s, graph.Mul(g, graph.OneMinus(graph.Square(y))))
	}
	return g
}
