package dynamics

import (
	"github.com/gomlx/gomlx/core/graph"
)

// ticks is what a clock inside a state does over one step. The clock's phase runs from 0 to 1, and
// a step of up to 1.1 passes at most two ticks. Each node is [B, 1].
type ticks struct {
	// none, one and two say how many ticks pass: one of them is 1, and the others are 0.
	none, one, two *graph.Node
	// left is the time until the first tick, and phase is the clock's after the step.
	left, phase, dt *graph.Node
}

func newTicks(phase, dt *graph.Node) ticks {
	// A tick may come early, so that rounding does not put it off for a whole step, and a phase that
	// is only rounding becomes 0, so that steps of one tick stay on the ticks.
	const early, rounding = 1e-3, 1e-5
	phase = graph.StopGradient(phase)
	later := graph.Add(phase, dt)
	count := graph.StopGradient(graph.ClipScalar(graph.Floor(graph.AddScalar(later, early)), 0, 2))
	some := graph.MinScalar(count, 1)
	t := ticks{none: graph.OneMinus(some), two: graph.Sub(count, some), left: graph.OneMinus(phase), dt: dt}
	t.one, later = graph.Sub(some, t.two), graph.Sub(later, count)
	onTick := graph.Mul(some, graph.MaxScalar(graph.Sign(graph.AddScalar(graph.Neg(graph.Abs(later)), rounding)), 0))
	t.phase = graph.StopGradient(graph.Mul(later, graph.OneMinus(onTick)))
	return t
}

// pick is the one of three [B, n] that goes with the number of ticks.
func (t ticks) pick(none, one, two *graph.Node) *graph.Node {
	return graph.Add(graph.Mul(t.none, none), graph.Add(graph.Mul(t.one, one), graph.Mul(t.two, two)))
}

// gather takes the integral of an input since the last tick. It gives the input's mean between that
// tick and the next, if it is held as it is, and its integral since the last tick after the step.
func (t ticks) gather(integral, input *graph.Node) (mean, next *graph.Node) {
	fresh := graph.Mul(t.phase, input)
	return graph.Add(integral, graph.Mul(t.left, input)), t.pick(graph.Add(integral, graph.Mul(t.dt, input)), fresh, fresh)
}

// zeros is [B, n] for the batch of x.
func zeros(x *graph.Node, n int) *graph.Node {
	return graph.BroadcastToDims(graph.Scalar(x.Graph(), x.DType(), 0), x.Shape().Dim(0), n)
}
