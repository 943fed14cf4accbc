package nets

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
)

// Activation is the bend between two dense layers.
type Activation func(x *graph.Node) *graph.Node

// Activations are those that a [Coder] may have, by name. The leak is that of Lopez and Atzberger.
var Activations = map[string]Activation{
	"silu":       activation.Swish,
	"relu":       leaky(0),
	"leaky-relu": leaky(1e-6),
}

func leaky(slope float64) Activation {
	return func(x *graph.Node) *graph.Node {
		return graph.Where(graph.LessThan(x, graph.ZerosLike(x)), graph.MulScalar(x, slope), x)
	}
}

// Coder is the mean of a VAE's encoder or decoder: the sum of a linear map and a network, either of
// which may be left out.
type Coder struct {
	linear, net MLP
	bend        Activation
}

// NewCoder has a network if there are hidden layers, and a linear map if asked.
func NewCoder(rng *rand.Rand, inputs, outputs int, linear bool, hidden []int, bend Activation) Coder {
	c := Coder{bend: bend}
	if len(hidden) > 0 {
		c.net = NewMLP(rng, slices.Concat([]int{inputs}, hidden, []int{outputs})...)
	}
	if linear {
		c.linear = NewMLP(rng, inputs, outputs)
	}
	return c
}

// Copying makes a coder that has both parts start by copying the given inputs to its first outputs.
func (c Coder) Copying(inputs []int) Coder {
	c.net.Silent()
	matrix := c.linear.Silent()[0].Matrix
	for output, input := range inputs {
		matrix.Values[input*matrix.Shape[1]+output] = 1
	}
	return c
}

// Weights lists what training changes.
func (c Coder) Weights() []*Weight { return slices.Concat(c.linear.Weights(), c.net.Weights()) }

// Roughness is the sum of the squares of the network's matrices. It is 0 for a map that is linear.
func (c Coder) Roughness(s *Scope) *graph.Node { return c.net.SumOfSquares(s) }

// Apply maps x [B, inputs] to [B, outputs].
func (c Coder) Apply(s *Scope, x *graph.Node) *graph.Node {
	if c.net == nil {
		return c.linear.Apply(s, x)
	}
	y := c.net[0].Apply(s, x)
	for _, layer := range c.net[1:] {
		y = layer.Apply(s, c.bend(y))
	}
	if c.linear == nil {
		return y
	}
	return graph.Add(y, c.linear.Apply(s, x))
}
