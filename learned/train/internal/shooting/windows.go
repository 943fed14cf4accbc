package shooting

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// LagWindows cuts a series into windows of up to length steps, and keeps about so many rows of
// them. Each comes with its measured start, laid out as the state of a NARX map of so many lags
// and with that feed-through, which may be nil. With one lag and none, that is just the first row.
func LagWindows(series *sequence.Series, lags, length, rows int, direct *nets.Weight) (windows []sequence.Trace, starts [][]float64) {
	var places []sequence.Place
	total := 0
	for _, p := range series.Places(lags-1, 1, series.Len()) {
		if last := len(places) - 1; last < 0 || p.Trace != places[last].Trace || p.Row >= places[last].Row+length {
			places, total = append(places, p), total+min(length, series.Traces[p.Trace].Len()-p.Row)
		}
	}
	places = numeric.Spaced(places, max(1, len(places)*rows/max(1, total)))
	columns, outputs, inputs := series.Lags(places, lags), len(series.Outputs), len(series.Inputs)
	for i, p := range places {
		t := series.Traces[p.Trace]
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

// LagCore is a map of lags as a start for gradient descent, which may change the given weights. The
// map steps through a grid, which is a series at the given stride.
func LagCore(grid *sequence.Series, stride int, narx dynamics.NARX, weights []*nets.Weight) recipe.Core {
	const length = 48
	size := narx.Lags*narx.Code + (narx.Lags-1)*narx.Inputs
	c := recipe.Core{
		Name: recipe.Counted(narx.Lags, "lag"), Output: narx.Output, Weights: weights, Stride: stride, Direct: narx.Direct != nil,
		Recall: narx.Recall, RecallRows: narx.RecallRows, Size: size, Free: narx.Lags * narx.Code, Agree: nets.Zeros(narx.Code, size),
		Step: func(s *nets.Scope, x, input *graph.Node) *graph.Node { return narx.Step(s, x, nil, input) },
		Start: func(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
			narx := narx
			narx.Rows = len(codes)
			return narx.Start(s, codes, inputs, dt)
		},
		Windows: func(series *sequence.Series, rows int) ([]sequence.Trace, [][]float64) {
			return LagWindows(series.Grid(stride), narx.Lags, length, rows, narx.Direct)
		},
	}
	places := grid.Places(0, 1, 4096)
	for o := range narx.Code {
		c.Paces = append(c.Paces, floats.Norm(grid.Change(places, o), 2)/math.Sqrt(float64(len(places))))
		c.Agree.Values[o*size+o] = 1
	}
	return c
}
