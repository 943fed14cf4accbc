package learned

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
)

// Reduced is the same model, with the same states, as one of a table: its outputs are the model's columns and
// then the principal components of each field. Nothing about it depends on the number of cells. A model with no
// fields is its own.
func (m *Model) Reduced() *Model {
	if m.file.Bases == nil {
		return m
	}
	reduced := *m
	reduced.file.Bases = nil
	return &reduced
}

// Reduce is recordings of the model's outputs as those of [Model.Reduced]. Recordings with no fields stay as they are.
func (m *Model) Reduce(ctx context.Context, set dataset.Set) (dataset.Set, error) {
	if set.Fields == nil {
		return set, nil
	}
	if !slices.EqualFunc(set.Fields, m.file.Bases.Fields(), Field.Equal) {
		return set, errors.New("the recordings' fields are not the model's")
	}
	return m.file.Bases.Reduce(ctx, set)
}

// Bases are the means and modes of the model's fields, which must not be changed.
func (m *Model) Bases() field.Bases { return m.file.Bases }

// WithBases undoes [Model.Reduced].
func (m *Model) WithBases(bases field.Bases) (*Model, error) {
	whole := *m
	whole.file.Bases = bases
	if err := whole.file.CheckBases(); err != nil {
		return nil, err
	}
	return &whole, nil
}

// expand writes a whole row of outputs, given the reduced one in t.row.
func (t *Twin) expand(dst []float64) {
	n := copy(dst, t.row[:t.header.Columns()])
	t.projector.Expand(dst[n:], t.row[n:])
}

// project writes to t.row the reduced form of a whole row of outputs.
func (t *Twin) project(row []float64) error {
	if err := checkLength("the row", row, t.model.outputLen()); err != nil {
		return err
	}
	n := copy(t.row, row[:t.header.Columns()])
	if err := t.projector.Project(t.row[n:], row[n:]); err != nil {
		return err
	}
	if k := slices.IndexFunc(t.row[n:], math.IsNaN); k >= 0 {
		return fmt.Errorf("most cells of the field %q are NaN: observe a few cells with probes", t.header.Outputs[n+k].ComponentOf)
	}
	return nil
}

// reducedEnd is as much of the end of a run with fields as a start can use, reduced. Any other run stays as it is.
func (t *Twin) reducedEnd(run dataset.Run) (dataset.Run, error) {
	const spare = 4
	h, n := t.header, run.Len()
	if run.Cells == nil && (h.Bases == nil || run.Rest.Columns > 0) {
		return run, nil
	} else if h.Bases == nil {
		return run, errors.New("the run has fields, but the model has none")
	}
	first := n - 1
	if len(run.Times) == n && n > 0 && h.HasDynamics() {
		first = sort.SearchFloat64s(run.Times, run.Times[n-1]-float64(h.History)*h.Interval) - spare
	}
	if first > 0 && run.Outputs.Len() == n*min(1, run.Outputs.Columns) && run.Inputs.Len() == n*min(1, run.Inputs.Columns) && (run.Times == nil || len(run.Times) == n) {
		run = run.Slice(first, n)
	}
	return h.Bases.ReduceRun(context.Background(), run)
}
