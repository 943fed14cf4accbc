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
	side, filters := c.Filters.Shape[0], s.Node(c.Filters)
	pad := (side - c.Stride) / 2
	convolve := func(x *graph.Node) *graph.Node {
		return graph.Convolve(x, filters).Strides(c.Stride).PaddingPerDim([][2]int{{pad, pad}, {pad, pad}}).Done()
	}
	bias := graph.Reshape(s.Node(c.Bias), 1, 1, 1, -1)
	if side%2 == 1 {
		return graph.Add(convolve(x), bias)
	}

	// With filters of an even side, GoMLX's gradient by x is one pixel off. So it is replaced by the
	// transposed convolution of the result's gradient, which the backward pass reaches first.
	var byResult *graph.Node
	y := convolve(graph.IdentityWithCustomGradient(x, func(x, _ *graph.Node) *graph.Node {
		var pads [][2]int
		for axis := 1; axis <= 2; axis++ {
			pads = append(pads, [2]int{side - 1 - pad, x.Shape().Dim(axis) + pad - 1 - (byResult.Shape().Dim(axis)-1)*c.Stride})
		}
		mirrored := graph.Transpose(graph.Reverse(filters, 0, 1), 2, 3)
		return graph.Convolve(byResult, mirrored).InputDilationPerAxis(c.Stride, c.Stride).PaddingPerDim(pads).Done()
	}))
	return graph.Add(graph.IdentityWithCustomGradient(y, func(_, gradient *graph.Node) *graph.Node {
		byResult = gradient
		return gradient
	}), bias)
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
