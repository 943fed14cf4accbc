package judge

import (
	"errors"
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// runner is a twin running free along a recording.
type runner struct {
	*Judge
	twin *learned.Twin
	run  dataset.Run
	// ranges are those of the inputs.
	ranges []learned.Range
	// row is the one that the twin has reached. It is lost once it cannot start or step.
	row  int
	lost bool
	// diverged says that it could not start because the filter's steps were not finite.
	diverged bool
	// forecast is the twin's row, and misses that less the recording's.
	input, forecast, misses []float64
}

func (j *Judge) newRunner(model *learned.Model) *runner {
	n, ranges := len(j.outputs), model.Info().InputRanges
	return &runner{Judge: j, twin: model.NewTwin(), ranges: ranges, input: make([]float64, len(ranges)), forecast: make([]float64, n), misses: make([]float64, n)}
}

// start follows up to history rows before the first that is to be forecast, or more if those have gaps.
// Nothing is left of an earlier run.
func (r *runner) start(run dataset.Run, first, history int) {
	const past = 64
	r.run, r.row, r.lost = run, first-1, true
	for _, rows := range []int{history, history + past} {
		if r.lost {
			err := r.twin.Follow(run.Slice(max(0, first-rows), first))
			r.lost, r.diverged = err != nil, errors.Is(err, learned.ErrDiverged)
		}
	}
	for c := range r.input {
		r.input[c] = lastInput(run, c, first, r.ranges[c])
	}
}

// lastInput is the last value of input c that was logged before a row, or else the middle of its range.
func lastInput(run dataset.Run, c, before int, usual learned.Range) float64 {
	for row := before - 1; row >= 0; row-- {
		if u := run.Inputs.Row(row)[c]; !math.IsNaN(u) {
			return u
		}
	}
	return (usual.Low + usual.High) / 2
}

func (r *runner) hold(row int) {
	for c, u := range r.run.Inputs.Row(row) {
		if !math.IsNaN(u) {
			r.input[c] = u
		}
	}
}

// advance steps to the next row, and gives the misses there: NaN for a gap, and +Inf once the twin is lost.
func (r *runner) advance() []float64 {
	r.row++
	r.step(r.run.Times[r.row]-r.run.Times[r.row-1], r.row)
	for c, y := range r.run.Outputs.Row(r.row) {
		if r.misses[c] = r.difference(c, r.forecast[c], y); r.lost && !math.IsNaN(y) {
			r.misses[c] = math.Inf(1)
		}
	}
	return r.misses
}

// step moves on by dt, to where a row's inputs take over.
func (r *runner) step(dt float64, row int) {
	r.lost = r.lost || r.twin.Step(dt, r.input) != nil
	r.hold(row)
	r.lost = r.lost || r.twin.SetInput(r.input) != nil || r.twin.Output(r.forecast) != nil
}
