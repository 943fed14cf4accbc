package recording

import (
	"cmp"
	"fmt"
	"slices"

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

// Numbers is a plain table with no gaps, such as a point cloud or latent rows.
type Numbers struct {
	// Names has a name for each column of Table. The time column, if any, is apart.
	Names    []string
	Table    dataset.Table
	TimeName string
	Times    []float64
}

// ReadNumbers reads a plain table. It leaves out text, empty columns and row numbers.
func ReadNumbers(path string) (Numbers, error) {
	r := &reader{Options: Options{Unordered: true}}
	t, err := r.open(path)
	if err != nil {
		return Numbers{}, err
	}
	if t.time, err = r.findTime(t); err != nil {
		return Numbers{}, err
	}
	t.anyOrder, t.complete = true, true
	t.guessOutputs()
	if err := r.load(t, 0, 0); err != nil {
		return Numbers{}, err
	}
	var columns, places []int
	for k, j := range t.outputs {
		reason := t.skipReason(j)
		if slices.Contains([]string{isText, isEmpty}, reason) || reason == isIndex && t.HasHeader && (t.Columns[j].Unnamed || namesRowNumbers(fold(t.Columns[j].Name))) {
			continue
		}
		if t.profiles[j].numbers < t.rows() {
			return Numbers{}, fmt.Errorf("%s: column %q starts with gaps, and this table cannot have any", path, t.Columns[j].Name)
		}
		columns, places = append(columns, j), append(places, k)
	}
	if len(columns) == 0 {
		return Numbers{}, fmt.Errorf("%s has no columns of numbers", path)
	}
	numbers := Numbers{Names: t.names(columns), Table: pick(t.run.Outputs, places), Times: t.run.Times}
	if t.time >= 0 {
		numbers.TimeName = t.Columns[t.time].Name
	}
	return numbers, nil
}
