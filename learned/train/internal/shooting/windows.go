package shooting

import (
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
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
