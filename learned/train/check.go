package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// checkData refuses data that no recipe could use, which a host program may have built by hand.
func checkData(data dataset.Split) error {
	if data.Train.Len() == 0 || data.Validation.Len() == 0 {
		return fmt.Errorf("%d rows or frames are too few to learn from and to hold some out: record more",
			data.Train.Len()+data.Validation.Len())
	}
	for _, c := range data.Train.Outputs {
		if c.Wraps && !(c.Period > 0) {
			return fmt.Errorf("column %q wraps, so it needs a period above 0", c.Name)
		}
	}
	offset := len(data.Train.Outputs)
	for _, f := range data.Train.Fields {
		if len(f.Shape) == 0 || slices.Min(f.Shape) < 1 || f.Name == "" || f.Offset != offset {
			return fmt.Errorf("the field %q needs a name, a shape, and the offset %d", f.Name, offset)
		}
		if offset += f.Len(); offset-len(data.Train.Outputs) > dataset.MaxCells {
			return fmt.Errorf("the fields are past the limit of %d values in a row", dataset.MaxCells)
		}
	}
	first := data.Train.Runs[0]
	for _, run := range slices.Concat(data.Train.Runs, data.Validation.Runs) {
		if err := checkRun(run, first, data.Train); err != nil {
			return fmt.Errorf("run %q: %w", run.Name, err)
		}
	}
	return nil
}

func checkRun(run, first dataset.Run, set dataset.Set) error {
	cells := 0
	for _, f := range set.Fields {
		cells += f.Len()
	}
	switch n := run.Len(); {
	case (run.Cells == nil) != (cells == 0) || run.Cells != nil && (run.Cells.Width() != cells || run.Frames != nil):
		return fmt.Errorf("it does not have the %d cells of the set's fields, and nothing but columns beside them", cells)
	case (run.Frames == nil) != (first.Frames == nil):
		return errors.New("tables and frames cannot be learned together")
	case run.Frames != nil && run.Frames.Size() != first.Frames.Size():
		return fmt.Errorf("its frames are %v, and those of %q are %v", run.Frames.Size(), first.Name, first.Frames.Size())
	case run.Frames == nil && run.Outputs.Columns != len(set.Outputs):
		return fmt.Errorf("it has %d output columns, and the set names %d", run.Outputs.Columns, len(set.Outputs))
	case run.Frames == nil && len(run.Outputs.Values) != n*len(set.Outputs):
		return fmt.Errorf("its %d output values are not whole rows of %d", len(run.Outputs.Values), len(set.Outputs))
	case run.Inputs.Columns != len(set.Inputs):
		return fmt.Errorf("it has %d input columns, and the set names %d", run.Inputs.Columns, len(set.Inputs))
	case len(run.Inputs.Values) != n*len(set.Inputs):
		return fmt.Errorf("it has %d input values for %d rows of %d inputs", len(run.Inputs.Values), n, len(set.Inputs))
	case (run.Times == nil) != (first.Times == nil) || run.Times != nil && len(run.Times) != n:
		return fmt.Errorf("it has %d times for %d rows", len(run.Times), n)
	case slices.ContainsFunc(run.Outputs.Values, numeric.Infinite) || slices.ContainsFunc(run.Inputs.Values, numeric.Infinite):
		return errors.New("it holds an infinite value")
	}
	for i := 1; i < len(run.Times); i++ {
		if step := run.Times[i] - run.Times[i-1]; !(step > 0) || numeric.Infinite(step) {
			return fmt.Errorf("time does not increase at row %d", i)
		}
	}
	return nil
}
