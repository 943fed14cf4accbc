package nets

import "github.com/gomlx/gomlx/core/graph"

// MeanSquare is that of all the values of x.
func MeanSquare(x *graph.Node) *graph.Node { return graph.ReduceAllMean(graph.Square(x)) }

// Capped is x where that is below limit, and limit where it is not or is NaN, as in a run that has blown up.
func Capped(x, limit *graph.Node) *graph.Node { return graph.Where(graph.LessThan(x, limit), x, limit) }

// LostShare is x/(x + half), which takes an error to the range from 0 to 1.
func LostShare(x *graph.Node, half float64) *graph.Node {
	return Capped(graph.Div(x, graph.AddScalar(x, half)), graph.OnesLike(x))
}
