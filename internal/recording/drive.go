package recording

import (
	"cmp"
	"fmt"

	"github.com/doppel/doppel/learned/dataset"
)

// ReadDrive reads a model's future inputs, which have no gaps but for absent parameters. Times is nil where the file has
// none; dates and Unix times are put on the clock of the recording that has the layout after.
// The notes say what was filled in.
func ReadDrive(path string, o Options, model Expected, after Layout) (times []float64, inputs dataset.Table, notes []string, err error) {
	r := &reader{Options: o, model: &model}
	if err := r.Check(); err != nil {
		return nil, inputs, nil, err
	}
	t, err := r.readInputs(path)
	if err != nil {
		return nil, inputs, nil, err
	}
	if own, other := cmp.Or(t.calendar, t.clock), cmp.Or(after.calendar, after.clock); own != nil && other != nil && own.Origin() != 0 && other.Origin() != 0 {
		for i := range t.run.Times {
			t.run.Times[i] += own.Origin() - other.Origin()
		}
	}
	return t.run.Times, t.withAbsentInputs(t.run.Inputs, t.rows()), r.noteLines(), nil
}

// ReadTimedDrive is [ReadDrive] with any times on a recording's clock, whatever their size.
func ReadTimedDrive(path string, o Options, model Expected, end End) (times []float64, inputs dataset.Table, notes []string, err error) {
	r := ownTimeReader(o, model)
	t, err := r.readInputs(path)
	if err != nil {
		return nil, inputs, nil, err
	}
	if t.time >= 0 {
		times, err = t.timesOn(end)
	}
	return times, t.withAbsentInputs(t.run.Inputs, t.rows()), r.noteLines(), err
}

// openInputs opens a table and finds its inputs and its time.
func (r *reader) openInputs(path string) (*table, error) {
	t, err := r.open(path)
	if err != nil {
		return nil, err
	}
	// A model's options describe its recordings, whose time column this file need not have.
	if r.model != nil && r.Time != none && t.index.matches(r.Time, true) == nil {
		r.Time = ""
	}
	t.time, err = r.findTime(t)
	return t, err
}

// readInputs reads a whole table's inputs and times, for a drive file or a clip.
func (r *reader) readInputs(path string) (*table, error) {
	t, err := r.openInputs(path)
	if err != nil {
		return nil, err
	}
	if len(t.inputs) == 0 && len(t.absent) > 0 {
		return nil, fmt.Errorf("%s has none of the model's parameters, which are %s", path, listNames(namesOf(r.model.Inputs)))
	}
	if err := r.load(t, 0, 0); err != nil {
		return nil, err
	}
	if first, err := r.holdInputs(t); err != nil || first > 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s: the first row has a gap in its inputs", path))
	}
	return t, nil
}
