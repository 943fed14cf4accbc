package network

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// shape is the kind of a correction's units.
type shape int

const (
	// A sigmoid unit is tanh(a·z + b). It levels off beyond the data.
	sigmoid shape = iota
	// A product unit is that of three such affine functions, with no tanh. A few of them make any cubic.
	product
)

func (s shape) String() string { return [...]string{"tanh unit", "product unit"}[s] }

// correction is one hidden layer that starts silent.
type correction struct {
	shape
	// The first layer is drawn at random, and in is the change to it, so that a penalty draws it back there.
	drawn, in nets.Dense
	out       *nets.Weight
}

func newCorrection(rng *rand.Rand, kind shape, inputs, units, outputs int) *correction {
	c := &correction{shape: kind, out: nets.Zeros(units, outputs)}
	if kind == product {
		units *= 3
	}
	c.drawn = nets.NewDense(rng, inputs, units, 0.7)
	c.drawn.Bias = nets.Normal(rng, 0.6, units)
	c.in = nets.Dense{Matrix: nets.Zeros(inputs, units), Bias: nets.Zeros(units)}
	return c
}

func (c *correction) weights() []*nets.Weight { return append(c.in.Weights(), c.out) }

func (c *correction) apply(s *nets.Scope, z *graph.Node) *graph.Node {
	sum := func(a, b *nets.Weight) *graph.Node { return graph.Add(s.Node(a), s.Node(b)) }
	h := graph.Add(graph.MatMul(z, sum(c.drawn.Matrix, c.in.Matrix)), graph.Reshape(sum(c.drawn.Bias, c.in.Bias), 1, -1))
	n := c.out.Shape[0]
	if c.shape == product {
		// Far beyond the data a cubic would overflow within a few steps.
		const farthest = 12
		h = graph.ClipScalar(h, -farthest, farthest)
		h = graph.Mul(nets.Columns(h, 0, n), graph.Mul(nets.Columns(h, n, 2*n), nets.Columns(h, 2*n, 3*n)))
	} else {
		h = graph.Tanh(h)
	}
	return graph.MatMul(h, s.Node(c.out))
}
