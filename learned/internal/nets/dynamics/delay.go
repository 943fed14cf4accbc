package dynamics

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Tap is an input as it was a whole number of ticks ago.
type Tap struct{ Input, Ticks int }

// DelayLine gives dynamics their inputs after a dead time, v(t) = u(t − d). It keeps a clock, and
// the mean of each delayed input between one tick and the next.
//
// Its part of a state is those means, the latest first, for one input after another. Then comes
// the clock: the integral of each such input since the last tick, and the phase.
type DelayLine struct {
	Taps []Tap
	// Tick is the units of time between ticks, and at least 1.
	Tick float64
}

// lengths is the longest delay of each input, up to the last that has a tap.
func (l DelayLine) lengths() (ticks []int) {
	for _, tap := range l.Taps {
		for len(ticks) <= tap.Input {
			ticks = append(ticks, 0)
		}
		ticks[tap.Input] = max(ticks[tap.Input], tap.Ticks)
	}
	return ticks
}

// Len is how many numbers of a state the means take, and how many the clock. Both are 0 if nothing is delayed.
func (l DelayLine) Len() (means, clock int) {
	for _, n := range l.lengths() {
		means, clock = means+n, clock+min(n, 1)
	}
	return means, clock + min(clock, 1)
}

// Start is the line after the input has long been held. It is nil if nothing is delayed.
func (l DelayLine) Start(input *graph.Node) *graph.Node {
	var parts []*graph.Node
	for j, n := range l.lengths() {
		if n > 0 {
			parts = append(parts, graph.BroadcastToDims(nets.Columns(input, j, j+1), input.Shape().Dim(0), n))
		}
	}
	if _, clock := l.Len(); clock > 0 {
		return nets.Join(append(parts, zeros(input, clock))...)
	}
	return nil
}

// Step gives the mean of each tap over a step of up to 1.1 ticks, and the line after it. Either is
// nil if it is empty.
func (l DelayLine) Step(line, dt, input *graph.Node) (tapped, next *graph.Node) {
	if len(l.Taps) == 0 {
		return nil, nil
	}
	lengths := l.lengths()
	// before and after are each input's means until the first tick, and from then on.
	before, after := make([]*graph.Node, len(lengths)), make([]*graph.Node, len(lengths))
	var t ticks
	if means, clock := l.Len(); means > 0 {
		t = newTicks(nets.Columns(line, means+clock-1, means+clock), graph.DivScalar(dt, l.Tick))
		var shifted, integrals []*graph.Node
		at := 0
		for j, n := range lengths {
			if n == 0 {
				continue
			}
			u, own := nets.Columns(input, j, j+1), means+len(integrals)
			mean, integral := t.gather(nets.Columns(line, own, own+1), u)
			all := nets.Join(u, mean, nets.Columns(line, at, at+n))
			before[j], after[j] = nets.Columns(all, 2, n+2), nets.Columns(all, 1, n+1)
			shifted, integrals = append(shifted, t.pick(before[j], after[j], nets.Columns(all, 0, n))), append(integrals, integral)
			at += n
		}
		next = nets.Join(nets.Join(shifted...), nets.Join(integrals...), t.phase)
	}

	var taps []*graph.Node
	for _, tap := range l.Taps {
		if tap.Ticks == 0 {
			taps = append(taps, nets.Columns(input, tap.Input, tap.Input+1))
			continue
		}
		early, late := nets.Columns(before[tap.Input], tap.Ticks-1, tap.Ticks), nets.Columns(after[tap.Input], tap.Ticks-1, tap.Ticks)
		share := graph.MaxScalar(graph.OneMinus(graph.Div(t.left, t.dt)), 0)
		taps = append(taps, graph.Add(early, graph.Mul(share, graph.Sub(late, early))))
	}
	return nets.Join(taps...), next
}
