package sequence

import (
	"fmt"
	"math"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Standardise gives each column the offset and scale that bring it to mean 0 and deviation 1
// over the given table of each run, and its range. Gaps are left out.
func Standardise(columns []dataset.Column, runs []dataset.Run, table func(dataset.Run) dataset.Table) ([]format.Channel, error) {
	var channels []format.Channel
	for c, column := range columns {
		// Welford's recurrence, since an offset can be many digits larger than the deviation.
		count, mean, squares := 0.0, 0.0, 0.0
		low, high := math.Inf(1), math.Inf(-1)
		for _, run := range runs {
			t := table(run)
			for i := c; i < len(t.Values); i += t.Columns {
				if x := t.Values[i]; !math.IsNaN(x) {
					count++
					low, high = min(low, x), max(high, x)
					change := x - mean
					mean += change / count
					squares += change * (x - mean)
				}
			}
		}
		if count == 0 {
			return nil, fmt.Errorf("column %q has no values in the training data", column.Name)
		}
		if numeric.Infinite(squares) || math.IsNaN(squares) {
			return nil, fmt.Errorf("column %q has values too large to square: change its units", column.Name)
		}
		channel := format.Channel{Column: column, Offset: mean, Scale: math.Sqrt(squares / count)}
		channel.SetRange(low, high)
		if channel.Scale == 0 {
			channel.Scale = max(math.Abs(mean), 1)
		}
		channels = append(channels, channel)
	}
	return channels, nil
}

// OutputsOf chooses the outputs for [Standardise].
func OutputsOf(run dataset.Run) dataset.Table { return run.Outputs }

// InputsOf chooses the inputs.
func InputsOf(run dataset.Run) dataset.Table { return run.Inputs }

// AppendScaled appends t's values as a tape sees them.
func AppendScaled(dst []float32, t dataset.Table, channels []format.Channel) []float32 {
	for i, x := range t.Values {
		dst = append(dst, channels[i%t.Columns].ToTape(x))
	}
	return dst
}
