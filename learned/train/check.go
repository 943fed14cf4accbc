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
	first := data.Train.Runs[0]
	for _, run := range slices.Concat(data.Train.Runs, data.Validation.Runs) {
		if err := checkRun(run, first, data.Train); err != nil {
			return fmt.Errorf("run %q: %w", run.Name, err)
		}
	}
	return nil
}

func checkRun(run, first dataset.Run, set dataset.Set) error {
	switch n := run.Len(); {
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
