package cli

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// readDrive reads the inputs at the new rows that follow past. The file's first row is the first
// new row's, unless it has a row for past's end, which then replaces past's last inputs.
// A past with no inputs is given the file's first.
func (cmd *predictCmd) readDrive(c *console, model *learned.Model, layout recording.Layout, past *dataset.Run) (dataset.Table, error) {
	options := cmd.optionsFor(model, cmd.Drive)
	options.From, options.To = 0, 0
	times, inputs, err := recording.ReadDrive(cmd.Drive, options, expectedBy(model), layout)
	if err != nil {
		return inputs, err
	}
	interval, origin := model.Info().Interval, past.Times[past.Len()-1]
	joint, joined := jointOf(times, inputs, *past, interval, cmd.Steps)
	if joined {
		c.say("%s has a row for the recording's end, so it is read on from there", cmd.Drive)
		times, inputs = times[joint:], inputs.Slice(joint, inputs.Len())
	} else if len(times) > 0 && times[0] != 0 && math.Abs(times[0]-origin-interval) > 1.5*interval {
		c.say("warning: the times in %s do not carry on from the recording's; its first row is taken as the first new row", cmd.Drive)
	}
	if spaced := (dataset.Set{Runs: []dataset.Run{{Times: times}}}).Interval(); spaced > 0 && !onGrid(times, interval) {
		c.say("%s is not evenly spaced at the model's %.6g s, so each of its rows is held until the next", cmd.Drive, interval)
		inputs = holdOnGrid(times, inputs, spaced, interval, cmd.Steps+1)
	}
	if past.Inputs.Columns == 0 {
		past.Inputs = dataset.Table{Columns: inputs.Columns, Values: slices.Repeat(inputs.Row(0), past.Len())}
	}
	if joined {
		copy(past.Inputs.Row(past.Len()-1), inputs.Row(0))
		// The last new row's input drives no step, so the one before may stand for it.
		inputs.Values = slices.Concat(inputs.Values[inputs.Columns:], inputs.Row(inputs.Len()-1))
	}
	if inputs.Len() < cmd.Steps {
		return inputs, fmt.Errorf("%s has inputs for %s, and --steps is %d", cmd.Drive, counted(inputs.Len(), "step"), cmd.Steps)
	}
	return inputs, nil
}

// jointOf finds the row of a drive that is at the end of past. A drive may count time from its own
// start, so one that begins earlier is on past's clock only if it repeats past's inputs. Inputs that
// never change prove little, and the drive must then also reach to the last step.
func jointOf(times []float64, inputs dataset.Table, past dataset.Run, interval float64, steps int) (row int, found bool) {
	n := past.Len()
	origin := past.Times[n-1]
	row = slices.IndexFunc(times, func(t float64) bool { return math.Abs(t-origin) < interval/100 })
	if row <= 0 {
		return row, row == 0
	}
	shared := min(row+1, n)
	own := past.Inputs.Slice(n-shared, n)
	steady := slices.Equal(own.Slice(1, shared).Values, own.Slice(0, shared-1).Values)
	reaches := times[len(times)-1] > origin+(float64(steps)-1.5)*interval
	return row, slices.Equal(own.Values, inputs.Slice(row+1-shared, row+1).Values) && (reaches || !steady)
}

// onGrid reports whether times are interval apart, but for jitter and a clock's drift.
func onGrid(times []float64, interval float64) bool {
	for i := 1; i < len(times); i++ {
		if math.Abs(times[i]-times[i-1]-interval) > interval/2 {
			return false
		}
	}
	mean := (times[len(times)-1] - times[0]) / float64(len(times)-1)
	return math.Abs(mean-interval) <= max(0.01, 0.5/float64(len(times)))*interval
}

// holdOnGrid samples up to count rows, interval apart, from rows that are each held until the
// next. The last is held for the usual time between them.
func holdOnGrid(times []float64, rows dataset.Table, usual, interval float64, count int) dataset.Table {
	held := dataset.Table{Columns: rows.Columns}
	for k, i := 0, 0; k < count; k++ {
		t := times[0] + (float64(k)+1e-3)*interval
		for i+1 < len(times) && times[i+1] <= t {
			i++
		}
		if t >= times[len(times)-1]+usual {
			break
		}
		held.Values = append(held.Values, rows.Row(i)...)
	}
	return held
}
