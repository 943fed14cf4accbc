package score

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// linearNote names the note in which training leaves the linear baseline, as a model file of its own.
// Its columns are the model's or, for frames, the model's code. If it needs a long history, it may carry
// a second in the same way, for shorter ones.
const linearNote = "linear"

// linearOf is the model's linear baseline that can start from so many rows, or nil if it has none.
// Like the rest of the file, the note is not trusted.
func linearOf(model *learned.Model, rows int) (*learned.Model, error) {
	const deepest = 2
	info, linear := model.Reduced().Info(), model
	for range deepest {
		file := linear.Note(linearNote)
		if file == nil {
			break
		}
		var err error
		if linear, err = learned.Read(bytes.NewReader(file)); err == nil && !standsBeside(linear.Info(), info) {
			err = errors.New("it is not a model of the same columns and rate")
		}
		if err != nil {
			return nil, fmt.Errorf("the model's linear baseline is damaged: %w", err)
		}
		if linear.Info().MinHistory <= rows {
			return linear, nil
		}
	}
	return nil, nil
}

// standsBeside reports whether a baseline can be run on the recordings of a model.
func standsBeside(baseline, model learned.Info) bool {
	columns := len(model.Outputs)
	if model.HasFrames() {
		columns = model.Code
	}
	return len(baseline.Outputs) == columns && len(baseline.Inputs) == len(model.Inputs) &&
		baseline.Interval > model.Interval/2 && baseline.Interval < 2*model.Interval
}

// linearRun is the linear baseline running free.
type linearRun struct {
	*Rollout
	lost bool
}

// startLinear is nil if there is no linear baseline, or if it cannot start from history.
func (e *evaluation) startLinear(history dataset.Run) *linearRun {
	if e.linear == nil {
		return nil
	}
	r := &linearRun{Rollout: NewRollout(e.linear)}
	if r.Start(history) != nil {
		return nil
	}
	return r
}

// forecast moves on to row i of run, and writes that row. It is all NaN once the forecast has ceased to be finite.
func (r *linearRun) forecast(dst []float64, run dataset.Run, i int) {
	if r.lost = r.lost || r.AdvanceTo(run, i) != nil || r.Output(dst) != nil; r.lost {
		fillWithGaps(dst)
	}
}
