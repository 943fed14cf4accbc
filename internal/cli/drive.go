package cli

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// drive is a file of future inputs. Its times are nil if it has none.
type drive struct {
	path   string
	times  []float64
	inputs dataset.Table
	// borrowed names the parameters that it has from the recording.
	borrowed []string
	// recorded is how many of its rows the recording took, if the two are one log, and otherwise 0.
	recorded int
}

// withLooseParameters is for a recording and its drive, either of which may give a parameter.
func withLooseParameters(model *learned.Model) recording.Expected {
	expected := expectedBy(model)
	_, parameters := dataset.SplitInputs(expected.Inputs)
	expected.Optional = len(parameters)
	return expected
}

// takeParameters gives the drive those that it lacks, from the end of past.
func (d *drive) takeParameters(info learned.Info, past dataset.Run) error {
	last := past.Inputs.Row(past.Len() - 1)
	for k, column := range info.Inputs {
		if !column.Parameter || d.inputs.Len() > 0 && !math.IsNaN(d.inputs.Row(0)[k]) {
			continue
		}
		if math.IsNaN(last[k]) {
			return fmt.Errorf("%s has no column %q, which is a parameter of the model: add it there, or to a --drive file", past.Name, column.Name)
		}
		d.borrowed = append(d.borrowed, column.Name)
	}
	fillGaps(d.inputs, last)
	return nil
}

// fillGaps puts a row's values in a table's gaps. An empty row fills none.
func fillGaps(table dataset.Table, row []float64) {
	for i, v := range table.Values {
		if math.IsNaN(v) && len(row) > 0 {
			table.Values[i] = row[i%table.Columns]
		}
	}
}

func (cmd *predictCmd) readDrive(c *console, model *learned.Model, end recording.End) (d drive, err error) {
	if d.path = cmd.Drive; d.path != "" {
		options := cmd.optionsFor(model, d.path)
		options.From, options.To = 0, 0
		var notes []string
		if cmd.At == "" {
			d.times, d.inputs, notes, err = recording.ReadDrive(d.path, options, withLooseParameters(model), end.Layout)
		} else {
			d.times, d.inputs, notes, err = recording.ReadTimedDrive(d.path, options, withLooseParameters(model), end)
		}
		c.sayLines(notes)
		if slices.ContainsFunc(filesOf(model.Info(), cmd.Recording), func(log string) bool { return within(log, d.path) }) {
			d.recorded = cmd.Data.To
		}
	}
	return d, err
}

// onSteps gives the inputs at the new rows that follow past. The file's first row is the first new
// row's, unless it has a row for past's end, which is then first.
func (d drive) onSteps(c *console, info learned.Info, past dataset.Run, steps int) (first []float64, inputs dataset.Table, err error) {
	times, inputs := d.times, d.inputs
	interval, origin := info.Interval, past.Times[past.Len()-1]
	joint, joined := jointOf(times, inputs, past, interval, steps)
	// One log may have no times, or times that were mended only in the recording.
	if !joined && 0 < d.recorded && d.recorded < inputs.Len() {
		if joint, joined = d.recorded-1, true; !repeats(inputs, joint, past) {
			return nil, inputs, fmt.Errorf("%s has the recording's inputs too, and no row that is surely its end: give a drive with only the inputs to come", d.path)
		}
	}
	if joined {
		c.say("%s has a row for the recording's end, so it is read on from there", d.path)
		times, inputs = times[min(joint, len(times)):], inputs.Slice(joint, inputs.Len())
	} else if len(times) > 0 && times[0] != 0 && math.Abs(times[0]-origin-interval) > 1.5*interval {
		c.say("warning: the times in %s do not carry on from the recording's; its first row is taken as the first new row", d.path)
	}
	if spaced := spacing(times); spaced > 0 && !onGrid(times, interval) {
		c.say("%s is not evenly spaced at the model's %.6g s, so each of its rows is held until the next", d.path, interval)
		inputs = holdOnGrid(times, inputs, spaced, interval, steps+1)
	}
	if joined {
		first = inputs.Row(0)
		// The last new row's input drives no step, so without feed-through the one before may stand for it.
		if !info.FeedThrough {
			inputs.Values = slices.Concat(inputs.Values, inputs.Row(inputs.Len()-1))
		}
		inputs = inputs.Slice(1, inputs.Len())
	}
	if inputs.Len() < steps {
		err = fmt.Errorf("%s has inputs for %s, and --steps is %d", d.path, words.Count(inputs.Len(), "step"), steps)
	}
	return first, inputs, err
}

// spacing is the usual time between rows, or 0 for fewer than two.
func spacing(times []float64) float64 {
	return dataset.Set{Runs: []dataset.Run{{Times: times}}}.Interval()
}

// timesFor says when each row takes effect in a forecast at the wanted times. A drive with no
// times, or with the wanted ones counted from some earlier start, has a row for each.
func (d drive) timesFor(c *console, wanted []float64, origin, slack float64) ([]float64, error) {
	own := slices.Clone(d.times)
	if own == nil && d.inputs.Len() != len(wanted) {
		return nil, fmt.Errorf("%s has %s and --at has %s: give a row for each, or a time column",
			d.path, words.Count(d.inputs.Len(), "row"), words.Count(len(wanted), "time"))
	}
	if own == nil || slices.EqualFunc(own, wanted, func(a, b float64) bool {
		return math.Abs(a-b) <= slack || own[0] < origin-slack && math.Abs(a-own[0]-b+wanted[0]) <= slack
	}) {
		return wanted, nil
	}
	last, end := own[len(own)-1], wanted[len(wanted)-1]
	if last+spacing(own)+slack < end {
		return nil, fmt.Errorf("%s ends %.6g s before the last time of --at: give inputs up to then, on the recording's clock", d.path, end-last)
	}
	if own[0] > end {
		return nil, fmt.Errorf("%s begins %.6g s after the last time of --at: give its times on the recording's clock", d.path, own[0]-end)
	}
	c.say("%s has other times than --at, so each of its rows is held from its own time until the next", d.path)
	// The row that is in force at the recording's end takes over there.
	if next, _ := slices.BinarySearch(own, origin+slack); next > 0 {
		own[next-1] = origin
	}
	return own, nil
}

// checkInputs refuses an input that is far outside training, among the recording's last and those
// of a schedule.
func (cmd *predictCmd) checkInputs(info learned.Info, past dataset.Run, d drive, s schedule) error {
	const advice = "the model cannot know its effect, so train on such values, or give --extrapolate"
	if len(info.Inputs) == 0 {
		return nil
	}
	for stop := range s.stops {
		if column, stray := score.FarInput(info, stop.input); column >= 0 && !slices.Contains(d.borrowed, stray.Column) {
			row := 0
			for d.inputs.Row(row)[column] != stray.Value {
				row++
			}
			return fmt.Errorf("%s, row %d: %v; %s", d.path, row+1, stray, advice)
		}
	}
	if column, stray := score.FarInput(info, past.Inputs.Row(past.Len()-1)); column >= 0 {
		return fmt.Errorf("%s, last row: %v; %s", cmd.Recording, stray, advice)
	}
	return nil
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
	return row, repeats(inputs, row, past) && (reaches || !steady)
}

// repeats reports whether the inputs up to a row are those at the end of past, as far back as both go.
func repeats(inputs dataset.Table, row int, past dataset.Run) bool {
	n, shared := past.Len(), min(row+1, past.Len())
	return slices.Equal(past.Inputs.Slice(n-shared, n).Values, inputs.Slice(row+1-shared, row+1).Values)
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
