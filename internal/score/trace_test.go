package score

import (
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestALongTraceKeepsItsPeaksInBoundedMemory(t *testing.T) {
	const rows, spike = 100_000, 54_321
	run := dataset.Run{Times: make([]float64, rows), Outputs: dataset.Table{Columns: 1, Values: make([]float64, rows)}}
	for i := range rows {
		run.Times[i], run.Outputs.Values[i] = float64(i), math.Sin(float64(i))
	}
	run.Outputs.Values[spike] = 3
	trace := newTrace(0, run)
	for i := range rows {
		if row := run.Outputs.Row(i); trace.wants(i) {
			trace.Times = append(trace.Times, run.Times[i])
			trace.add(row, row, row, row)
		}
	}
	at := slices.Index(trace.Times, spike)
	if len(trace.Times) > 8*tracedPixels || at < 0 || trace.Truth.Row(at)[0] != 3 || trace.ForecastCodes.Row(at)[0] != 3 {
		t.Errorf("the trace has %d rows, with the spike at %d", len(trace.Times), at)
	}
}
