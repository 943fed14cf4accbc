package dynamics

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Sampled lets a map x ← f(x, u), which takes only whole steps of one unit, take any dt. It keeps a
// clock, gives the map the mean input between two ticks, and moves the code along a straight line
// from one tick to the next. So its path does not depend on the rate of the calls.
//
// Its state is the map's, with the code as it is shown, and then [Sampled.ClockLen] more numbers:
// how far the code has moved since the tick, the integral of the input since then, and the phase.
type Sampled struct {
	// Dynamics is the map. Its Step ignores dt.
	nets.Dynamics
	Code, Inputs int
}

// ClockLen is how many numbers the state has after the map's own.
func (d Sampled) ClockLen() int { return d.Code + d.Inputs + 1 }

// Start is the map's, on a tick.
func (d Sampled) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	return d.OnTick(d.Dynamics.Start(s, codes, inputs, dt))
}

// OnTick is a state of the map's with a clock that has just ticked.
func (d Sampled) OnTick(state *graph.Node) *graph.Node {
	return nets.Join(state, zeros(state, d.ClockLen()))
}

// Step runs the map twice: up to the next tick, and up to the one after, towards which the code then moves.
func (d Sampled) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	end := state.Shape().Dim(1) - 1
	n := end + 1 - d.ClockLen()
	t := newTicks(nets.Columns(state, end, end+1), dt)
	var mean, integral *graph.Node
	if input != nil {
		mean, integral = t.gather(nets.Columns(state, n+d.Code, end), input)
	}
	code := func(x *graph.Node) *graph.Node { return nets.Columns(x, 0, d.Code) }
	withCode := func(code, x *graph.Node) *graph.Node {
		if n == d.Code {
			return code
		}
		return nets.Join(code, nets.Columns(x, d.Code, n))
	}

	unit := s.Row([]float32{1})
	last := withCode(graph.Sub(code(state), nets.Columns(state, n, n+d.Code)), state)
	first := d.Dynamics.Step(s, last, unit, mean)
	second := d.Dynamics.Step(s, first, unit, input)
	ahead := graph.Sub(code(second), code(first))
	moved := graph.Mul(t.phase, t.pick(graph.Sub(code(first), code(last)), ahead, ahead))
	reached := t.pick(last, first, second)
	return nets.Join(withCode(graph.Add(code(reached), moved), reached), moved, integral, t.phase)
}
