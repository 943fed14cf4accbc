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

// Step ignores dt.
func (d NARX) Step(s *nets.Scope, state, _, input *graph.Node) *graph.Node {
	part := func(x *graph.Node, from, to int) *graph.Node {
		if from == to {
			return nil
		}
		return nets.Columns(x, from, to)
	}
	y, outputs := part(state, 0, d.Code), d.Lags*d.Code
	if d.Direct != nil {
		y = graph.Add(y, graph.MatMul(input, s.Node(d.Direct)))
	}
	lags := nets.Join(y, part(state, d.Code, outputs), input, part(state, outputs, state.Shape().Dim(1)))
	return nets.Join(d.Next.Apply(s, lags), part(lags, 0, outputs-d.Code), part(lags, outputs, outputs+(d.Lags-1)*d.Inputs))
}
