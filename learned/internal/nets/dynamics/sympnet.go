package dynamics

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// SympNet is a symplectic network of gradient modules (Jin et al., arXiv:2001.03750). Each of its
// rounds is two shears,
//
//	p ← p + h·∇V(q),  q ← q + h·(p + ∇T(p)),  ∇V(x) = Kᵀ(a ⊙ tanh(K x + L u + b)),
//
// where T has the form of V, u is an input, and h is the round's share of the step. A shear by a
// gradient is symplectic, so the whole step is, for any weights and any dt.
type SympNet struct {
	momentum
	// modules has V and then T for each round.
	modules []gradientModule
}

type gradientModule struct {
	// layer holds K, L and b, and gain [1, width] holds a.
	layer nets.Dense
	gain  *nets.Weight
}

// NewSympNet starts as a free particle. It has two rounds for each layer of the motion's depth.
func NewSympNet(rng *rand.Rand, m Motion) *SympNet {
	d := &SympNet{momentum: newMomentum(rng, m)}
	for range 4 * m.Depth {
		layer := nets.NewDense(rng, m.Code+m.Inputs, m.Width, 1)
		layer.Bias = nets.Normal(rng, 0.5, m.Width)
		d.modules = append(d.modules, gradientModule{layer, nets.Zeros(1, m.Width)})
	}
	return d
}

// Weights lists what training changes.
func (d *SympNet) Weights() []*nets.Weight {
	weights := d.net.Weights()
	for _, m := range d.modules {
		weights = append(weights, m.layer.Matrix, m.layer.Bias, m.gain)
	}
	return weights
}

// Step passes the state through every module.
func (d *SympNet) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	h := graph.MulScalar(dt, 2*d.pace/float64(len(d.modules)))
	q, p := nets.Halves(state)
	for i := 0; i < len(d.modules); i += 2 {
		p = nets.Advance(p, h, d.modules[i].gradient(s, q, input))
		q = nets.Advance(q, h, graph.Add(p, d.modules[i+1].gradient(s, p, input)))
	}
	return nets.Join(q, p)
}

func (m gradientModule) gradient(s *nets.Scope, x, input *graph.Node) *graph.Node {
	bent := graph.Mul(graph.Tanh(m.layer.Apply(s, nets.Join(x, input))), s.Node(m.gain))
	return nets.Columns(m.layer.Back(s, bent), 0, x.Shape().Dim(1))
}
