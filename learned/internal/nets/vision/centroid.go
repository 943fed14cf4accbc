package vision

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Centroids moves points [B, 2·points] by mean shift to the centres of what differs from the backdrop
// round them, in pictures [B, height, width, 3]. A pixel whose colour is a squared distance d from
// the backdrop's counts d²/(d² + edge²), so all of an object counts alike, whatever is behind it.
//
// Nothing in this is learned, so it has no errors that depend on where in the picture an object is.
func Centroids(s *nets.Scope, backdrop Backdrop, pictures, points *graph.Node, edge float64) *graph.Node {
	const steps, deviation, faint = 3, 0.4, 1e-3
	batch := points.Shape().Dim(0)
	xs, ys := backdrop.Axes(1)
	change := graph.Square(graph.Reshape(graph.Sub(pictures, s.Const(backdrop.Colours, 1, len(ys), len(xs), 3)), -1, 3))
	squares := graph.Square(graph.Reshape(graph.MatMul(s.Row([]float32{1, 1, 1}), graph.Transpose(change, 0, 1)), batch, len(ys), len(xs)))
	mass := graph.Div(squares, graph.AddScalar(squares, edge*edge))
	points = graph.Reshape(points, batch, -1, 2)
	for range steps {
		// window gives the weights [B, points, pixels] along one axis, and those times the offsets from the point.
		window := func(axis int, pixels []float32) (weights, moments *graph.Node) {
			offsets := graph.Sub(s.Const(pixels, 1, 1, len(pixels)), nets.Columns(points, axis, axis+1))
			weights = gaussian(offsets, deviation)
			return weights, graph.Mul(weights, offsets)
		}
		across, rightwards := window(0, xs)
		down, downwards := window(1, ys)
		sum := func(alongY, alongX *graph.Node) *graph.Node {
			return graph.ReduceAndKeep(graph.Mul(graph.Einsum("bsy,byx->bsx", alongY, mass), alongX), graph.ReduceSum, -1)
		}
		points = graph.Add(points, graph.Div(nets.Join(sum(down, rightwards), sum(downwards, across)), graph.AddScalar(sum(down, across), faint)))
	}
	return graph.Reshape(points, batch, -1)
}

// gaussian is exp(−x²/2σ²). The bound on the exponent keeps denormal numbers, which are slow, out of later products.
func gaussian(x *graph.Node, deviation float64) *graph.Node {
	return graph.Exp(graph.MaxScalar(graph.MulScalar(graph.Square(x), -0.5/(deviation*deviation)), -30))
}
