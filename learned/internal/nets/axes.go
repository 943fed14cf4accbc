package nets

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
)

// Columns is x[..., from:to].
func Columns(x *graph.Node, from, to int) *graph.Node {
	if from == 0 && to == x.Shape().Dim(-1) {
		return x
	}
	return graph.SliceAxis(x, -1, graph.AxisRange(from, to))
}

// Planes is x[from:to, ...].
func Planes(x *graph.Node, from, to int) *graph.Node {
	return graph.SliceAxis(x, 0, graph.AxisRange(from, to))
}

// Join sets nodes side by side along their last axis, leaving out those that are nil.
func Join(nodes ...*graph.Node) *graph.Node {
	present := slices.DeleteFunc(slices.Clone(nodes), func(n *graph.Node) bool { return n == nil })
	return graph.Concatenate(present, -1)
}

// Unstack splits x [n, ...] into its n parts [...].
func Unstack(x *graph.Node) []*graph.Node {
	shape := x.Shape().Dimensions
	parts := make([]*graph.Node, shape[0])
	for i := range parts {
		parts[i] = graph.Reshape(graph.SliceAxis(x, 0, graph.AxisElem(i)), shape[1:]...)
	}
	return parts
}

// Norm is the Euclidean length of x along its last axis, rounded off below softness so that
// it has a gradient at zero.
func Norm(x *graph.Node, softness float64) *graph.Node {
	return graph.Sqrt(graph.AddScalar(graph.ReduceSum(graph.Square(x), -1), softness*softness))
}

// Halves splits x along its last axis, as into positions and velocities.
func Halves(x *graph.Node) (first, second *graph.Node) {
	n := x.Shape().Dim(-1)
	return Columns(x, 0, n/2), Columns(x, n/2, n)
}

// RowDot is the dot product [B, 1] of each row of a with the same row of b.
func RowDot(a, b *graph.Node) *graph.Node {
	return graph.ReduceAndKeep(graph.Mul(a, b), graph.ReduceSum, -1)
}

// Advance is x + dt·rate.
func Advance(x, dt, rate *graph.Node) *graph.Node { return graph.Add(x, graph.Mul(dt, rate)) }
