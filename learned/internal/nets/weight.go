// Package nets holds weights, layers and losses. With its folders it is the mathematics of the models,
// written once as GoMLX graph code. Training differentiates that code, and saving records it.
//
// Throughout, the first axis of a node counts the samples of a batch, and is called B.
package nets

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/mat"
)

// WeightOf is factor × m.
func WeightOf(m mat.Matrix, factor float64) *Weight {
	rows, columns := m.Dims()
	w := Zeros(rows, columns)
	for i := range w.Values {
		w.Values[i] = float32(factor * m.At(i/columns, i%columns))
	}
	return w
}

// Weight is an array of numbers that training may change.
type Weight struct {
	Shape  []int
	Values []float32
}

// Clone is a weight with values of its own, or nil for nil.
func (w *Weight) Clone() *Weight {
	if w == nil {
		return nil
	}
	return &Weight{w.Shape, slices.Clone(w.Values)}
}

// Apply is x·w, for a matrix w. It is a [Mapping].
func (w *Weight) Apply(s *Scope, x *graph.Node) *graph.Node { return graph.MatMul(x, s.Node(w)) }

// Zeros is a weight that starts at zero.
func Zeros(shape ...int) *Weight {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return &Weight{shape, make([]float32, size)}
}

// Identity is a matrix [n, n] that starts as the identity.
func Identity(n int) *Weight {
	w := Zeros(n, n)
	for i := range n {
		w.Values[i*n+i] = 1
	}
	return w
}

// Normal is a weight that starts at random, with the given standard deviation.
func Normal(rng *rand.Rand, deviation float64, shape ...int) *Weight {
	w := Zeros(shape...)
	for i := range w.Values {
		w.Values[i] = float32(deviation * rng.NormFloat64())
	}
	return w
}

// WeightsOf lists the weights of all the parts, in order.
func WeightsOf[P interface{ Weights() []*Weight }](parts []P) []*Weight {
	var weights []*Weight
	for _, part := range parts {
		weights = append(weights, part.Weights()...)
	}
	return weights
}

// Scope gives weights their nodes in one graph.
type Scope struct {
	Graph *graph.Graph
	nodes map[*Weight]*graph.Node
}

// NewScope binds weights to nodes of g, one for one. Any other weight is a constant in g, at the
// values that it has when the graph first uses it.
func NewScope(g *graph.Graph, weights []*Weight, nodes []*graph.Node) *Scope {
	s := &Scope{g, map[*Weight]*graph.Node{}}
	for i, w := range weights {
		s.nodes[w] = nodes[i]
	}
	return s
}

// Node is w in the scope's graph.
func (s *Scope) Node(w *Weight) *graph.Node {
	if s.nodes[w] == nil {
		s.nodes[w] = s.Const(w.Values, w.Shape...)
	}
	return s.nodes[w]
}

// Const is a copy of values as a constant of the given shape.
func (s *Scope) Const(values []float32, shape ...int) *graph.Node {
	return graph.ConstTensor(s.Graph, tensors.FromFlatDataAndDimensions(slices.Clone(values), shape...))
}

// Row is values as a constant [1, n], which broadcasts over a batch.
func (s *Scope) Row(values []float32) *graph.Node { return s.Const(values, 1, len(values)) }

// Scalar is a constant with no axes.
func (s *Scope) Scalar(value float64) *graph.Node {
	return graph.Scalar(s.Graph, dtypes.Float32, value)
}
