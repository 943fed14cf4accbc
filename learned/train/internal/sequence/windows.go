package sequence

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// A window is a piece of a run that is simulated from a start of its own. Least squares takes a fixed set of
// them: [Windows] if it finds the starts itself, and [Series.LagWindows] if they are measured. Gradient descent
// draws new ones for each batch, by [Paths.Windows].

// Sample is pieces that have total rows in all, or if that is over so many rows, some spread evenly over them.
func Sample[T any](pieces []T, total, rows int) []T {
	return numeric.Spaced(pieces, max(1, len(pieces)*rows/max(1, total)))
}

// Windows cuts traces into equal pieces of up to length rows, each of which begins and ends with a
// measurement. If they have more than so many rows in all, it keeps pieces spread evenly over them.
func Windows(traces []Trace, length, rows int) []Trace {
	var windows []Trace
	for _, t := range traces {
		parts := (t.Len()-1)/max(1, length) + 1
		for part := range parts {
			from, to := part*t.Len()/parts, (part+1)*t.Len()/parts
			for from < to && !t.Measured(from) {
				from++
			}
			for from < to && !t.Measured(to-1) {
				to--
			}
			if to-from > 1 {
				windows = append(windows, t.Slice(from, to))
			}
		}
	}
	return Sample(windows, Rows(windows), rows)
}

// LagWindows cuts the series into windows of up to length steps, and keeps about so many rows of
// them. Each comes with its measured start, laid out as the state of a NARX map of so many lags
// and with that feed-through, which may be nil. With one lag and none, that is just the first row.
func (s *Series) LagWindows(lags, length, rows int, direct *nets.Weight) (windows []Trace, starts [][]float64) {
	var places []Place
	total := 0
	for _, p := range s.Places(lags-1, 1, s.Len()) {
		if last := len(places) - 1; last < 0 || p.Trace != places[last].Trace || p.Row >= places[last].Row+length {
			places, total = append(places, p), total+min(length, s.Traces[p.Trace].Len()-p.Row)
		}
	}
	places = Sample(places, total, rows)
	columns, outputs, inputs := s.Lags(places, lags), len(s.Outputs), len(s.Inputs)
	for i, p := range places {
		t := s.Traces[p.Trace]
		end := min(p.Row+length+1, t.Len())
		for !t.Measured(end - 1) {
			end--
		}
		var start []float64
		for j, column := range columns {
			// The present inputs are no part of the state.
			if input := j - lags*outputs; input < 0 || input >= inputs {
				start = append(start, column[i])
			} else if direct != nil {
				for o := range outputs {
					start[o] -= float64(direct.Values[input*outputs+o]) * column[i]
				}
			}
		}
		windows, starts = append(windows, t.Slice(p.Row, end)), append(starts, start)
	}
	return windows, starts
}

// Window is a batch of B pieces of paths, each of L rows.
type Window struct {
	// Rows is [L·B, width], the first row of every piece first.
	Rows *graph.Node
	// Dts [B, 1] and inputs [B, U] lead from each row to the next; the last are left over.
	// Inputs are nil for an undriven system.
	Dts, inputs []*graph.Node
}

// FreeRun starts dynamics from the codes [B, code] of the window's first rows, and gives the codes
// that they forecast for the rest.
func (w Window) FreeRun(s *nets.Scope, dynamics nets.Dynamics, history []*graph.Node) (forecast []*graph.Node) {
	state := dynamics.Start(s, history, w.inputs[:len(history)], w.Dts[0])
	for l := len(history); l < len(w.Dts); l++ {
		state = dynamics.Step(s, state, w.Dts[l-1], w.inputs[l-1])
		forecast = append(forecast, nets.Columns(state, 0, history[0].Shape().Dim(1)))
	}
	return forecast
}

// Windows is the objective whose loss is over random pieces of the paths. A piece has length
// rows, stride apart, and time is counted in units of the given seconds.
func (p *Paths) Windows(samples, length, stride int, unit float64, loss func(*nets.Scope, Window) *graph.Node) fit.Objective {
	starts, width := p.Starts((length-1)*stride), p.Inputs.Width
	feeds := []fit.Feed{{Shape: []int{length * samples, p.Rows.Width}, Table: p.Rows}, {Shape: []int{length, samples, 1}}}
	if width > 0 {
		feeds = append(feeds, fit.Feed{Shape: []int{length, samples, width}})
	}
	return fit.Objective{
		Feeds: feeds,
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				start := starts[rng.IntN(len(starts))]
				for l := range length {
					at, row := l*samples+b, start+l*stride
					slots[0].Rows[at] = int32(row)
					if l == length-1 {
						break
					}
					slots[1].Values[at] = float32((p.Times[row+stride] - p.Times[row]) / unit)
					if width > 0 {
						p.MeanInput(slots[2].Values[at*width:][:width], row, row+stride)
					}
				}
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			w := Window{feeds[0], nets.Unstack(feeds[1]), make([]*graph.Node, length)}
			if width > 0 {
				w.inputs = nets.Unstack(feeds[2])
			}
			return loss(s, w)
		},
	}
}
