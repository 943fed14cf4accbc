package train

import "github.com/gomlx/gomlx/core/graph"

func meanSquare(x *graph.Node) *graph.Node { return graph.ReduceAllMean(graph.Square(x)) }

// capped is x where that is below limit, and limit where it is not or is NaN, as in a run that has blown up.
func capped(x, limit *graph.Node) *graph.Node { return graph.Where(graph.LessThan(x, limit), x, limit) }

// lostShare is x/(x + half), which takes an error to the range from 0 to 1.
func lostShare(x *graph.Node, half float64) *graph.Node {
	return capped(graph.Div(x, graph.AddScalar(x, half)), graph.OnesLike(x))
}
