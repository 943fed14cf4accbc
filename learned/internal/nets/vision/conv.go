package vision

import (
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Conv is a convolution with square filters, padded so that it divides each side of a picture
// by its stride exactly.
type Conv struct {
	// Filters is [side, side, inputs, outputs].
	Filters, Bias *nets.Weight
	Stride        int
}

// NewConv starts a layer at random. side and stride are both odd or both even.
func NewConv(rng *rand.Rand, side, stride, inputs, outputs int) Conv {
	deviation := 1 / math.Sqrt(float64(3*side*side*inputs))
	return Conv{nets.Normal(rng, deviation, side, side, inputs, outputs), nets.Zeros(outputs), stride}
}

// Weights lists what training changes.
func (c Conv) Weights() []*nets.Weight { return []*nets.Weight{c.Filters, c.Bias} }

// Apply maps x [B, height, width, inputs] to [B, height/stride, width/stride, outputs].
func (c Conv) Apply(s *nets.Scope, x *graph.Node) *graph.Node {
	pad := (c.Filters.Shape[0] - c.Stride) / 2
	y := graph.Convolve(x, s.Node(c.Filters)).Strides(c.Stride).PaddingPerDim([][2]int{{pad, pad}, {pad, pad}}).Done()
	return graph.Add(y, graph.Reshape(s.Node(c.Bias), 1, 1, 1, -1))
}

// Pool averages x [B, height, width, channels] over squares of the given side.
func Pool(x *graph.Node, side int) *graph.Node {
	if side == 1 {
		return x
	}
	shape := x.Shape().Dimensions
	batch, rows, columns, channels := shape[0], shape[1]/side, shape[2]/side, shape[3]
	down := graph.ReduceSum(graph.Reshape(x, batch*rows, side, shape[2]*channels), 1)
	across := graph.ReduceSum(graph.Reshape(down, -1, side, channels), 1)
	return graph.Reshape(graph.DivScalar(across, side*side), batch, rows, columns, channels)
}

// newSteadyConv is [NewConv] with filters large enough that a stack of SiLU layers does not fade.
func newSteadyConv(rng *rand.Rand, side, stride, inputs, outputs int) Conv {
	const gain = 2.8
	c := NewConv(rng, side, stride, inputs, outputs)
	for i := range c.Filters.Values {
		c.Filters.Values[i] *= gain
	}
	return c
}
