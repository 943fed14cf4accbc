package judge

import (
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/freerun"
)

// runner compares a free run with its recording.
type runner struct {
	*Judge
	free *freerun.Runner
	run  dataset.Run
	// row is the one that the twin has reached.
	row int
	// forecast is the twin's row, and misses that less the recording's.
	forecast, misses []float64
}

func (j *Judge) newRunner(model *learned.Model) *runner {
	n := len(j.outputs)
	return &runner{Judge: j, free: freerun.New(model), forecast: make([]float64, n), misses: make([]float64, n)}
}

// start is [freerun.Runner.Start].
func (r *runner) start(run dataset.Run, first, history int) error {
	r.run, r.row = run, first-1
	return r.free.Start(run, first, history)
}

// advance steps to the next row, and gives the misses there: NaN for a gap, and +Inf once the twin is lost.
func (r *runner) advance() []float64 {
	r.row++
	r.free.Reach(r.run, r.row)
	r.free.Look(r.forecast)
	for c, y := range r.run.Outputs.Row(r.row) {
		if r.misses[c] = r.difference(c, r.forecast[c], y); r.free.Lost && !math.IsNaN(y) {
			r.misses[c] = math.Inf(1)
		}
	}
	return r.misses
}
