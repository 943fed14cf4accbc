package terms

import (
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// implicit is a flow whose step is stable however fast its modes decay.
type implicit struct {
	flow
	// shares are the parts that a step is taken in. They sum to 1.
	shares []float64
}

// Step takes one step of Rodas3 for each share.
func (f implicit) Step(s *nets.Scope, y, dt, input *graph.Node) *graph.Node {
	for _, share := range f.shares {
		y = f.rodas3(s, y, graph.MulScalar(dt, share), input)
	}
	return dynamics.Wrap(s, y, f.turns)
}

// rodas3 is an L-stable Rosenbrock method of order 3 (Sandu and others, Atmospheric Environment 31,
// 1997). With J = ∂f/∂y, each of its four stages solves
//
//	(2I − h·J)·kᵢ = h·f(y + Σ aᵢⱼ·kⱼ) + Σ cᵢⱼ·kⱼ.
func (f implicit) rodas3(s *nets.Scope, y, h, input *graph.Node) *graph.Node {
	identity := graph.ExpandAxes(s.Node(nets.Identity(f.outputs)), 0)
	inverse := inverted(graph.Sub(graph.MulScalar(identity, 2), graph.Mul(graph.ExpandAxes(h, 2), f.jacobian(s, y, input, identity))), identity)
	solve := func(b *graph.Node) *graph.Node { return graph.ReduceSum(graph.Mul(inverse, graph.ExpandAxes(b, 1)), 2) }
	change := func(y *graph.Node) *graph.Node { return graph.Mul(h, f.of(s, nets.Join(y, input))) }

	first := change(y)
	k1 := solve(first)
	k2 := solve(graph.Add(first, graph.MulScalar(k1, 4)))
	apart, moved := graph.Sub(k1, k2), graph.MulScalar(k1, 2)
	k3 := solve(graph.Add(change(graph.Add(y, moved)), apart))
	moved = graph.Add(moved, k3)
	k4 := solve(graph.Add(change(graph.Add(y, moved)), graph.Add(apart, graph.MulScalar(k3, -8.0/3))))
	return graph.Add(y, graph.Add(moved, k4))
}

// jacobian is ∂f/∂y, [B, n, n]. It takes a copy of y for each output, so that one backward pass gives every row.
func (f implicit) jacobian(s *nets.Scope, y, input, identity *graph.Node) *graph.Node {
	variables := nets.Join(y, input)
	batch, width := variables.Shape().Dim(0), variables.Shape().Dim(1)
	copies := graph.Reshape(graph.BroadcastToDims(graph.ExpandAxes(variables, 1), batch, f.outputs, width), -1, width)
	rates := graph.Reshape(f.of(s, copies), batch, f.outputs, f.outputs)
	slopes := autodiff.Gradient(graph.ReduceAllSum(graph.Mul(rates, identity)), copies)[0]
	return graph.Reshape(nets.Columns(slopes, 0, f.outputs), batch, f.outputs, f.outputs)
}

// inverted inverts matrices [B, n, n] by Gauss–Jordan elimination. It does not pivot, which suits a
// diagonal that decay has made large.
func inverted(matrices, identity *graph.Node) *graph.Node {
	n := identity.Shape().Dim(1)
	both := nets.Join(matrices, graph.BroadcastToDims(identity, matrices.Shape().Dimensions...))
	for i := range n {
		row := graph.Slice(both, graph.AxisRange(), graph.AxisRange(i, i+1), graph.AxisRange())
		row = graph.Div(row, column(row, i))
		both = pick(column(identity, i), row, graph.Sub(both, graph.Mul(column(both, i), row)))
	}
	return nets.Columns(both, n, 2*n)
}
