package recording

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/learned/dataset"
)

// Limits on tables. maxRows is for each file, and maxValues for the columns in use of all files.
const (
	maxRows   = 50_000_000
	maxValues = 500_000_000
)

// load reads rows from up to to, or to the end if to is 0.
func (r *reader) load(t *table, from, to int) error {
	if err := r.prepare(t, from, to); err != nil {
		return err
	}
	var (
		count, untimed int
		lastLine       int
		values         = make([]float64, len(t.Columns))
		used           = make([]bool, len(t.Columns))
	)
	for _, j := range slices.Concat(t.inputs, t.outputs) {
		used[j] = true
	}
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		if count++; count <= from {
			continue
		}
		if err := t.parse(values, row, used); err != nil {
			return err
		}
		if t.time >= 0 && sheet.IsGap(row.Cell(t.time)) && !t.complete {
			untimed++
		} else if err := t.add(values, row, lastLine); err != nil {
			return err
		} else {
			lastLine = row.Line
		}
		if r.values += len(t.inputs) + len(t.outputs); count-from > maxRows || r.values > maxValues {
			return t.tooLarge()
		}
		if count == to {
			break
		}
	}
	if t.CutLine != 0 && count != to {
		r.note(t.Path, "left out its last line, %d, which lacks cells", t.CutLine)
	}
	if untimed > 0 {
		r.note(t.Path, "left out %s with no time", plural(untimed, "row"))
	}
	for j, p := range t.profiles {
		if p.fault != nil && p.numbers > p.words && used[j] {
			return p.fault
		}
	}
	if lastLine == 0 {
		if _, _, err := (Options{From: from}).bounds(t.Path, count); err != nil {
			return err
		}
		return fmt.Errorf("%s has no rows with a time", t.Path)
	}
	return nil
}

// prepare opens the clock, refuses a file that is plainly past the limits, and makes room.
func (r *reader) prepare(t *table, from, to int) (err error) {
	if j := slices.IndexFunc(t.inputs, func(j int) bool { return j == t.time || slices.Contains(t.outputs, j) }); j >= 0 {
		return fmt.Errorf("%s: column %q cannot be an input and also the time or an output", t.Path, t.Columns[t.inputs[j]].Name)
	}
	rows := max(0, t.RowEstimate-from)
	if to != 0 {
		rows = min(rows, to-from)
	}
	if rows > 2*maxRows || rows*(len(t.inputs)+len(t.outputs)) > 2*maxValues {
		return t.tooLarge()
	}
	// The estimate comes from the first rows, which are often the shortest.
	rows = min(rows+rows/16+16, 8_000_000)
	t.run.Outputs = dataset.Table{Columns: len(t.outputs), Values: make([]float64, 0, rows*len(t.outputs))}
	t.run.Inputs = dataset.Table{Columns: len(t.inputs), Values: make([]float64, 0, rows*len(t.inputs))}
	t.profiles = make([]profile, len(t.Columns))
	if t.time >= 0 {
		t.run.Times = make([]float64, 0, rows)
		if t.clock, err = r.openClock(t); err == nil {
			err = r.openCalendar(t)
		}
	}
	return err
}

func (t *table) tooLarge() error {
	return fmt.Errorf("%s is past the limits of %d million rows a file and %d million values in all: read a part with --to or --outputs", t.Path, maxRows/1_000_000, maxValues/1_000_000)
}

// switches are the words for a two-state input.
var switches = map[string]float64{"true": 1, "on": 1, "yes": 1, "false": 0, "off": 0, "no": 0}

// maxMagnitude keeps sums of squares finite.
const maxMagnitude = 1e100

// parse reads a row's cells into values. Only those in use must be numbers.
func (t *table) parse(values []float64, row sheet.Row, used []bool) error {
	for j := range t.Columns {
		kind, p := t.Columns[j].Kind, &t.profiles[j]
		if !used[j] && (j == t.time || kind != sheet.Numeric) {
			continue
		}
		v, ok := t.Value(row, j)
		if !ok && kind == sheet.Text {
			v, ok = switches[strings.ToLower(row.Cell(j))]
		}
		switch {
		case !ok && (!used[j] || t.guessed && kind == sheet.Empty):
			// A column that starts blank may turn out to be remarks.
			if p.words++; p.fault == nil {
				p.fault = t.CellError(row, j, "is not a number")
			}
			v = math.NaN()
		case !ok:
			return t.CellError(row, j, "is not a number")
		case used[j] && math.Abs(v) > maxMagnitude:
			return t.CellError(row, j, "is past the limit of 1e100")
		case used[j] && math.IsNaN(v) && t.complete && kind != sheet.Empty:
			return t.CellError(row, j, "is a gap, and this table cannot have any")
		}
		p.add(v)
		values[j] = v
	}
	return nil
}

// add appends a parsed row. lastLine is that of the row before.
func (t *table) add(values []float64, row sheet.Row, lastLine int) error {
	if t.time >= 0 {
		seconds, ok := t.clock.Seconds(row.Cell(t.time))
		if t.calendar != nil {
			midnight, ok := t.calendar.Seconds(row.Cell(t.date))
			if !ok {
				return t.CellError(row, t.date, "cannot be read as a date")
			}
			seconds = midnight + math.Mod(seconds, sheet.Day)
		}
		switch n := len(t.run.Times); {
		case !ok:
			return t.CellError(row, t.time, "cannot be read as a time")
		case n == 0 || t.anyOrder:
		case seconds == t.run.Times[n-1]:
			return t.CellError(row, t.time, fmt.Sprintf("repeats the time on line %d: remove one row, or space all evenly with --time none --rate HZ", lastLine))
		case seconds < t.run.Times[n-1]:
			return t.CellError(row, t.time, fmt.Sprintf("is before the time on line %d: sort the rows, and give each run its own file", lastLine))
		}
		t.run.Times = append(t.run.Times, seconds)
	}
	for _, j := range t.outputs {
		t.run.Outputs.Values = append(t.run.Outputs.Values, values[j])
	}
	for _, j := range t.inputs {
		t.run.Inputs.Values = append(t.run.Inputs.Values, values[j])
	}
	return nil
}

// pick keeps some of a table's columns, in a new order and in the same memory.
func pick(t dataset.Table, columns []int) dataset.Table {
	picked := dataset.Table{Columns: len(columns), Values: t.Values[:t.Len()*len(columns)]}
	old := make([]float64, t.Columns)
	for i := range t.Len() {
		copy(old, t.Row(i))
		for k, j := range columns {
			picked.Values[i*len(columns)+k] = old[j]
		}
	}
	return picked
}

// holdInputs fills each gap with the value before it, since an input is held until the next is
// given. It returns the first row that is then whole.
func (r *reader) holdInputs(t *table) (int, error) {
	inputs, first := t.run.Inputs, 0
	for k, j := range t.inputs {
		held, gaps := math.NaN(), 0
		for i := range inputs.Len() {
			if v := &inputs.Row(i)[k]; !math.IsNaN(*v) {
				held = *v
			} else if *v = held; math.IsNaN(held) {
				first = max(first, i+1)
			} else {
				gaps++
			}
		}
		if math.IsNaN(held) {
			return 0, fmt.Errorf("%s: the input %q has no values", t.Path, t.Columns[j].Name)
		}
		if gaps > 0 {
			r.note(t.Path, "%s in the input %s, which keeps its last value", plural(gaps, "gap"), t.Columns[j].Name)
		}
	}
	return first, nil
}
