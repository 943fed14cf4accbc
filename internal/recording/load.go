package recording

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/words"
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
		headers, empty int
		values         = make([]float64, len(t.Columns))
		used           = make([]bool, len(t.Columns))
	)
	for _, j := range slices.Concat(t.inputs, t.outputs) {
		used[j] = true
	}
	r.watchColumns(t, used)
	rows, countedInOrder := t.Rows(), t.time < 0 && t.numbering < 0 && t.labels.seen == nil && !t.anyOrder
	if countedInOrder {
		// Only its place tells a row's time, so to skip one would shift all that follow.
		rows = t.RowsWithEmpty()
	}
	for row, err := range rows {
		if err != nil {
			return err
		}
		if count++; count <= from {
			continue
		}
		if countedInOrder {
			empty += min(row.EmptyAbove, count-from-1)
		}
		if row.UnderHeader && lastLine > 0 {
			// With no clock, nothing says that the rows follow on.
			if headers++; t.time < 0 && !t.anyOrder && t.hasOutputs() {
				t.breaks = append(t.breaks, t.rows())
			}
		}
		if err := t.parse(values, row, used); err != nil {
			return err
		}
		for _, clock := range t.ownClocks {
			clock.add(t, values, row)
		}
		if t.time >= 0 && sheet.IsGap(row.Cell(t.time)) && !t.complete && !t.stampsBlocks() {
			untimed++
		} else if err := t.add(values, row, lastLine); err != nil {
			return err
		} else {
			lastLine = row.Line
			if t.fields != nil {
				t.fileRows = append(t.fileRows, count-1)
			}
		}
		if r.values += len(t.inputs) + len(t.outputs); count-from > maxRows || r.values > maxValues {
			return t.tooLarge()
		}
		if count == to {
			break
		}
	}
	if t.CutLine != 0 && count != to {
		r.note(t.Path, "left out its last line, %d, which is cut short", t.CutLine)
	}
	if len(t.breaks) > 0 {
		r.note(t.Path, "repeats its header %s, and a new run begins there", howOften(headers))
	} else if headers > 0 {
		r.note(t.Path, "repeats its header %s", howOften(headers))
	}
	if empty > 0 {
		r.note(t.Path, "has %s, read as missing measurements: delete any that only space the table out", words.Count(empty, "empty row"))
	}
	if untimed > 0 {
		r.note(t.Path, "left out %s with no time", words.Count(untimed, "row"))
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
	if t.anyOrder {
		return nil
	}
	return r.mendClock(t)
}

// watchColumns finds the columns that say, beside the time column, where each row belongs.
func (r *reader) watchColumns(t *table, used []bool) {
	t.numbering = -1
	switch {
	case t.anyOrder:
		return
	case t.time >= 0:
		t.ownClocks = r.findOwnClocks(t, used)
	default:
		t.numbering = t.findNamed(indexName, used)
	}
	if j := t.findNamed(labelName, used); j >= 0 && t.hasOutputs() {
		t.labels = labels{column: j, seen: map[string]bool{}}
	}
}

// stampsBlocks reports whether a row with no time shares that of the row above, as it does where most have none.
func (t *table) stampsBlocks() bool {
	return !t.Columns[t.time].Dense && len(t.run.Times) > 0 && t.ownClocks == nil && !t.anyOrder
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
		if t.clock, t.unitGuessed, err = r.openClock(t, t.time); err == nil {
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
	t.labels.add(row, t.rows())
	if t.numbering >= 0 {
		t.rowNumbers = append(t.rowNumbers, values[t.numbering])
	}
	if t.time >= 0 {
		seconds, err := t.seconds(row)
		switch n := len(t.run.Times); {
		case err != nil:
			return err
		case n == 0 || t.anyOrder:
		case seconds == t.run.Times[n-1] && t.repeat == nil:
			t.repeat = t.CellError(row, t.time, fmt.Sprintf("repeats the time on line %d, and too few stamps differ to show the rate: space the rows evenly with --time none --rate HZ", lastLine))
		case seconds < t.run.Times[n-1] && t.setback == nil:
			t.setback = t.CellError(row, t.time, fmt.Sprintf("is before the time on line %d: give each run its own file, or name the true time column with --time", lastLine))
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

// seconds reads a row's time.
func (t *table) seconds(row sheet.Row) (float64, error) {
	if sheet.IsGap(row.Cell(t.time)) && t.stampsBlocks() {
		return t.run.Times[len(t.run.Times)-1], nil
	}
	seconds, ok := t.clock.Seconds(row.Cell(t.time))
	if !ok {
		return 0, t.CellError(row, t.time, "cannot be read as a time")
	}
	if t.calendar == nil {
		return seconds, nil
	}
	midnight, ok := t.calendar.Seconds(row.Cell(t.date))
	if !ok {
		return 0, t.CellError(row, t.date, "cannot be read as a date")
	}
	return midnight + math.Mod(seconds, sheet.Day), nil
}
