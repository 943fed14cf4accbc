package nets

import (
	"math"
	"math/rand/v2"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"
)

// Dense is the layer x·Matrix + Bias.
type Dense struct {
	Matrix, Bias *Weight
}

// NewDense starts a layer at random, such that it multiplies the size of its input by gain.
func NewDense(rng *rand.Rand, inputs, outputs int, gain float64) Dense {
	return Dense{Normal(rng, gain/math.Sqrt(float64(inputs)), inputs, outputs), Zeros(outputs)}
}

// Weights lists what training changes.
func (d Dense) Weights() []*Weight { return []*Weight{d.Matrix, d.Bias} }

// Apply maps x [B, inputs] to [B, outputs].
func (d Dense) Apply(s *Scope, x *graph.Node) *graph.Node {
	return nn.Dense(x, s.Node(d.Matrix), s.Node(d.Bias), compute.DenseLayoutInputOutputs)
}

// Back is y·Matrixᵀ, which maps y [B, outputs] to [B, inputs].
func (d Dense) Back(s *Scope, y *graph.Node) *graph.Node {
	return graph.MatMul(y, graph.Transpose(s.Node(d.Matrix), 0, 1))
}

// MLP is dense layers with SiLU between them.
type MLP []Dense

// NewMLP has the given widths, from its input's to its output's.
func NewMLP(rng *rand.Rand, widths ...int) MLP {
	m := make(MLP, len(widths)-1)
	for i := range m {
		m[i] = NewDense(rng, widths[i], widths[i+1], 1)
	}
	if len(m) > 1 {
		// Spread out the bends of the first layer, which would all pass through the origin.
		m[0].Bias = Normal(rng, 0.5, widths[1])
	}
	return m
}

// Silent makes the network's output start at zero, as suits a correction to something else.
func (m MLP) Silent() MLP {
	clear(m[len(m)-1].Matrix.Values)
	return m
}

// Weights lists what training changes.
func (m MLP) Weights() []*Weight { return WeightsOf(m) }

// Apply maps x [B, inputs] to [B, outputs].
func (m MLP) Apply(s *Scope, x *graph.Node) *graph.Node {
	for _, layer := range m[:len(m)-1] {
		x = activation.Swish(layer.Apply(s, x))
	}
	return m[len(m)-1].Apply(s, x)
}

// TanhLayers gives the result of each layer, when each is followed by tanh.
func TanhLayers(s *Scope, layers MLP, x *graph.Node) []*graph.Node {
	results := make([]*graph.Node, len(layers))
	for i, layer := range layers {
		x = graph.Tanh(layer.Apply(s, x))
		results[i] = x
	}
	return results
}

// SumOfSquares is that of the matrices' values.
func (m MLP) SumOfSquares(s *Scope) *graph.Node {
	sum := s.Scalar(0)
	for _, layer := range m {
		sum = graph.Add(sum, graph.ReduceAllSum(graph.Square(s.Node(layer.Matrix))))
	}
	return sum
}
