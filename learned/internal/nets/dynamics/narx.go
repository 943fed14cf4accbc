package dynamics

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// NARX is a nonlinear autoregression with inputs (Billings, Nonlinear System Identification, 2013):
//
//	y[k+1] = f(y[k], …, y[k−L+1], u[k], …, u[k−L+1]) + D·u[k+1].
//
// It is a map, for [Sampled] to run. Its state is the code y[k] − D·u[k], the earlier y and the earlier u.
type NARX struct {
	Code, Inputs, Lags int
	// Rows is how many codes a start takes: 1 or 2.
	Rows int
	// Next is f, of the lags side by side in the order above.
	Next interface {
		Weights() []*nets.Weight
		Apply(s *nets.Scope, lags *graph.Node) *graph.Node
	}
	// Direct is D, as [inputs, code]. It is nil for no feed-through.
	Direct *nets.Weight
}

// Weights lists what training changes.
func (d NARX) Weights() []*nets.Weight {
	if d.Direct == nil {
		return d.Next.Weights()
	}
	return append(d.Next.Weights(), d.Direct)
}

// History is Rows.
func (d NARX) History() int { return d.Rows }

// Start carries the line through the codes back by one lag, and takes all to have been still before that.
func (d NARX) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	y, u := codes[d.Rows-1], inputs[d.Rows-1]
	earlier := graph.Add(y, graph.Div(graph.Sub(codes[0], y), dt))
	if d.Direct != nil {
		y = graph.Sub(y, graph.MatMul(u, s.Node(d.Direct)))
	}
	parts := []*graph.Node{y}
	for _, x := range []*graph.Node{earlier, inputs[0]} {
		for range d.Lags - 1 {
			parts = append(parts, x)
		}
	}
	return nets.Join(parts...)
}

// RecallRows is how many rows [NARX.Recall] takes, where a step spans stride of them.
func (d NARX) RecallRows(stride int) int { return (d.Lags-1)*stride + 1 }

// Recall is the state [1, n] that holds the given rows of codes, and the means of their inputs.
func (d NARX) Recall(s *nets.Scope, codes, inputs *graph.Node) *graph.Node {
	rows := codes.Shape().Dim(0)
	stride := (rows - 1) / (d.Lags - 1)
	picks, means := nets.Zeros(d.Lags-1, rows), nets.Zeros(d.Lags-1, rows)
	for lag := range d.Lags - 1 {
		first := lag*rows + rows - 1 - (lag+1)*stride
		picks.Values[first] = 1
		for k := range stride {
			means.Values[first+k] = 1 / float32(stride)
		}
	}
	y, earlier := nets.Planes(codes, rows-1, rows), graph.Reshape(graph.MatMul(s.Node(picks), codes), 1, -1)
	if inputs == nil {
		return nets.Join(y, earlier)
	}
	if d.Direct != nil {
		y = graph.Sub(y, graph.MatMul(nets.Planes(inputs, rows-1, rows), s.Node(d.Direct)))
	}
	return nets.Join(y, earlier, graph.Reshape(graph.MatMul(s.Node(means), inputs), 1, -1))
}

// Output is y[k].
func (d NARX) Output(s *nets.Scope, state, input *graph.Node) *graph.Node {
	if d.Direct == nil {
		return nets.Columns(state, 0, d.Code)
	}
	return graph.Add(nets.Columns(state, 0, d.Code), graph.MatMul(input, s.Node(d.Direct)))
}

// Step ignores dt.
func (d NARX) Step(s *nets.Scope, state, _, input *graph.Node) *graph.Node {
	part := func(x *graph.Node, from, to int) *graph.Node {
		if from == to {
			return nil
		}
		return nets.Columns(x, from, to)
	}
	y, outputs := d.Output(s, state, input), d.Lags*d.Code
	lags := nets.Join(y, part(state, d.Code, outputs), input, part(state, outputs, state.Shape().Dim(1)))
	return nets.Join(d.Next.Apply(s, lags), part(lags, 0, outputs-d.Code), part(lags, outputs, outputs+(d.Lags-1)*d.Inputs))
}
