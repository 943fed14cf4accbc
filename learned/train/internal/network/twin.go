package network

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// twin is a system as a map for [dynamics.Sampled]. Its state is the code, x and the delay line. The
// code is the output with the present inputs at their means.
type twin struct {
	system
	outputs, inputs, rows int
	// settle is nil where x is made of the outputs.
	settle *settling
}

func (t twin) Weights() []*nets.Weight { return t.weights }
func (t twin) History() int            { return t.rows }

// seen is the output at x with a present input, or with the mean one for nil.
func (t twin) seen(s *nets.Scope, x, input *graph.Node) *graph.Node {
	if t.inputs == 0 {
		return t.output(s, x, nil)
	}
	zeros := func(n int) *graph.Node { return graph.BroadcastToDims(s.Scalar(0), x.Shape().Dim(0), n) }
	if input == nil {
		input = zeros(t.inputs)
	}
	if taps := len(t.Line.Taps); taps > 0 {
		input = nets.Join(zeros(taps), input)
	}
	return t.output(s, x, input)
}

// agreeing is about how far x must move to give the output y.
func (t twin) agreeing(s *nets.Scope, x, y, input *graph.Node) *graph.Node {
	gain := t.Agree
	if t.settle != nil {
		gain = t.settle.byOutput
	}
	return graph.MatMul(graph.Sub(y, t.seen(s, x, input)), s.Node(gain))
}

// Start moves the core's start until it gives the last row and, if that is the only one, moves
// least. The moves are short, since the system's slopes differ from place to place.
func (t twin) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	const moves, share = 16, 0.4
	x, input := t.Core.Start(s, codes, inputs, dt), inputs[t.rows-1]
	line := t.Line.Start(inputs[0])
	for i := 0; i < moves && (t.settle != nil || i == 0); i++ {
		move := t.agreeing(s, x, codes[t.rows-1], input)
		if t.settle != nil && t.rows == 1 {
			v, _ := t.drives(line, s.Row([]float32{1}), input)
			move = graph.Add(move, graph.MatMul(graph.Sub(x, t.step(s, x, nil, v)), s.Node(t.settle.byMotion)))
		}
		x = graph.Add(x, graph.MulScalar(move, share))
	}
	return nets.Join(t.seen(s, x, nil), x, line)
}

// drives gives v, and the delay line after a step.
func (t twin) drives(line, dt, input *graph.Node) (v, next *graph.Node) {
	taps, next := t.Line.Step(line, dt, input)
	if taps == nil {
		return input, nil
	}
	return nets.Join(taps, input), next
}

// Step first moves x to agree with the code, so that a filter which corrects the code corrects x.
func (t twin) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	outputs := t.outputs
	var line *graph.Node
	if end := state.Shape().Dim(1); end > outputs+t.Size {
		line = nets.Columns(state, outputs+t.Size, end)
	}
	x := nets.Columns(state, outputs, outputs+t.Size)
	v, line := t.drives(line, dt, input)
	x = t.step(s, graph.Add(x, t.agreeing(s, x, nets.Columns(state, 0, outputs), nil)), dt, v)
	return nets.Join(t.seen(s, x, nil), x, line)
}

// direct is what the present input adds to the code.
func (t twin) direct(s *nets.Scope, state, input *graph.Node) *graph.Node {
	x := nets.Columns(state, t.outputs, t.outputs+t.Size)
	return graph.Sub(t.seen(s, x, input), t.seen(s, x, nil))
}

func (t twin) sampled() dynamics.Sampled {
	return dynamics.Sampled{Dynamics: t, Code: t.outputs, Inputs: t.inputs}
}
