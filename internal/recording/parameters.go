package recording

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/learned/dataset"
)

// tagName is the name of a number that tells which run it was, or when, and nothing of the system.
var tagName = regexp.MustCompile(`^((.*[ _.-])?(id|seed|serial|sn|s/n|date|timestamp)|` +
	`(serial|file|unit|device|batch|lot|case|sim|simulation|rep|repeat|repetition|replicate)[ _]?(id|no|nr|num|number|index|#)?|` +
	`(start|started|begin|end|stop|recorded|created)[ _]?(time|date|at)?)\.?$`)

func namesATag(name string) bool {
	quantity, _ := splitTimeName(name)
	return slices.ContainsFunc([]*regexp.Regexp{tagName, labelName, indexName, timeName, dayName, calendarName}, func(r *regexp.Regexp) bool { return r.MatchString(quantity) })
}

// areMoments reports whether values read as dates of these decades: as in 20240131…, or in Unix time.
func areMoments(values []float64) bool {
	// Round numbers of that size are more likely moduli or frequencies.
	round := true
	for _, v := range values {
		digits := fmt.Sprintf("%.0f", v)
		if len(digits) < len("yyyymmdd") {
			return false
		}
		day, err := time.Parse("20060102", digits[:8])
		isDay, isUnix := err == nil && day.Year() >= 1990 && day.Year() < 2100, len(digits)%3 == 1 && digits[0] == '1'
		if !isDay && !isUnix {
			return false
		}
		round = round && strings.Trim(digits[5:], "0") == ""
	}
	return !round
}

// takeParameters makes inputs, after the others, of the columns that are constant in each run of
// every table and differ between runs. outputs are the first table's.
func (r *reader) takeParameters(tables []*table, outputs []int) ([]dataset.Column, error) {
	first := tables[0]
	named, err := first.findTyped(declared(r.Parameters))
	if err != nil || !r.needsTimes() {
		return nil, err
	}
	codes, _ := parseCodes(r.Codes)
	isCode := func(v float64) bool { return r.Codes == nil && sureCode(v) || slices.Contains(codes, v) }
	var parameters []dataset.Column
	for j, name := range first.index.names {
		asked := slices.Contains(named, j)
		if !asked && (r.Parameters != nil || name == "" || namesATag(name)) {
			continue
		}
		columns, values := constantsOf(tables, name)
		all := slices.Concat(values...)
		if slices.Contains(outputs, j) || all == nil || slices.Min(all) == slices.Max(all) || slices.ContainsFunc(all, isCode) {
			if asked {
				return nil, fmt.Errorf("%q cannot be a parameter: that has no other use, has one value in each run of every file, and differs between runs", name)
			}
			continue
		}
		if asked || !areMoments(all) {
			for i, t := range tables {
				t.addInput(columns[i], values[i])
			}
			parameters = append(parameters, dataset.Column{Name: name, Parameter: true})
		}
	}
	return parameters, nil
}

// constantsOf finds a column in each table, and its one value in each run. It gives nil if any has none.
func constantsOf(tables []*table, name string) (columns []int, values [][]float64) {
	for _, t := range tables {
		found := t.index.matches(name, false)
		if len(found) != 1 {
			return nil, nil
		}
		own := t.constantsIn(found[0])
		if own == nil {
			return nil, nil
		}
		columns, values = append(columns, found[0]), append(values, own)
	}
	return columns, values
}

// constantsIn is the value of column j in each run, or nil if it is no such column of numbers.
func (t *table) constantsIn(j int) (values []float64) {
	p, k := t.profiles[j], slices.Index(t.outputs, j)
	if j == t.time || slices.Contains(t.inputs, j) || t.Columns[j].Kind != sheet.Numeric || p.words > 0 || !p.constant() || max(-p.low, p.high) > maxMagnitude {
		return nil
	}
	for from, to := range t.spans() {
		low, high := p.low, p.high
		if low != high && k >= 0 {
			low, high = columnRange(t.run.Outputs.Slice(from, to), k)
		}
		if low != high {
			return nil
		}
		values = append(values, low)
	}
	return values
}

// addInput adds column j, which has one value for each run.
func (t *table) addInput(j int, values []float64) {
	old := t.run.Inputs
	wider := dataset.Table{Columns: old.Columns + 1, Values: make([]float64, 0, len(old.Values)+t.rows())}
	for from, to := range t.spans() {
		for i := from; i < to; i++ {
			wider.Values = append(append(wider.Values, old.Row(i)...), values[0])
		}
		values = values[1:]
	}
	t.inputs, t.run.Inputs = append(t.inputs, j), wider
}

// findModelInputs finds a model's inputs. Names that the user typed need not cover its parameters.
func (r *reader) findModelInputs(t *table) (err error) {
	expected := r.model.Inputs
	var present []dataset.Column
	if len(r.Inputs) > 0 {
		if present, _ = dataset.SplitInputs(expected); len(t.withFields(r.Inputs)) > len(present) {
			present = expected
		}
		if t.inputs, err = t.findExpected(present, r.Inputs, "inputs"); err != nil {
			return MissingInputsError{err}
		}
	}
	t.absent = make([]bool, len(expected))
	for k := len(present); k < len(expected); k++ {
		c := expected[k]
		switch j, err := t.index.find(t.Path, c.Name, false); {
		case err == nil:
			t.inputs, present = append(t.inputs, j), append(present, c)
		case k >= len(expected)-r.model.Optional && t.index.matches(c.Name, false) == nil:
			t.absent[k] = true
		case c.Parameter:
			return fmt.Errorf("%w; it is a parameter, so add it, or train with --parameters none", err)
		default:
			return MissingInputsError{err}
		}
	}
	return t.checkUnits(t.inputs, present, "the model")
}

// inputPlace is the place of the table's input k among a model's.
func (t *table) inputPlace(k int) int {
	for place, absent := range t.absent {
		if absent && place <= k {
			k++
		}
	}
	return k
}

// withAbsentInputs gives rows of the table's inputs a column of NaN for each that it lacks.
func (t *table) withAbsentInputs(inputs dataset.Table, rows int) dataset.Table {
	if !slices.Contains(t.absent, true) {
		return inputs
	}
	all := dataset.Table{Columns: len(t.absent), Values: slices.Repeat([]float64{math.NaN()}, rows*len(t.absent))}
	for i := range rows {
		for k, v := range inputs.Row(i) {
			all.Row(i)[t.inputPlace(k)] = v
		}
	}
	return all
}
