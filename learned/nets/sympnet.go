package nets

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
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
	layer Dense
	gain  *Weight
}

// NewSympNet starts as a free particle. It has two rounds for each layer of the motion's depth.
func NewSympNet(rng *rand.Rand, m Motion) *SympNet {
	d := &SympNet{momentum: newMomentum(rng, m)}
	for range 4 * m.Depth {
		layer := NewDense(rng, m.Code+m.Inputs, m.Width, 1)
		layer.Bias = Normal(rng, 0.5, m.Width)
		d.modules = append(d.modules, gradientModule{layer, Zeros(1, m.Width)})
	}
	return d
}

// Weights lists what training changes.
func (d *SympNet) Weights() []*Weight {
	weights := d.net.Weights()
	for _, m := range d.modules {
		weights = append(weights, m.layer.Matrix, m.layer.Bias, m.gain)
	}
	return weights
}

// Step passes the state through every module.
func (d *SympNet) Step(s *Scope, state, dt, input *graph.Node) *graph.Node {
	h := graph.MulScalar(dt, 2*d.pace/float64(len(d.modules)))
	q, p := Halves(state)
	for i := 0; i < len(d.modules); i += 2 {
		p = advance(p, h, d.modules[i].gradient(s, q, input))
		q = advance(q, h, graph.Add(p, d.modules[i+1].gradient(s, p, input)))
	}
	return Join(q, p)
}

func (m gradientModule) gradient(s *Scope, x, input *graph.Node) *graph.Node {
	bent := graph.Mul(graph.Tanh(m.layer.Apply(s, Join(x, input))), s.Node(m.gain))
	return Columns(m.layer.back(s, bent), 0, x.Shape().Dim(1))
}
