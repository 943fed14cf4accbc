package recording

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
)

// openSheet opens a table in any form, and reports what that took.
func (r *reader) openSheet(path string) (*sheet.Sheet, error) {
	s, err := sheet.Open(path, r.hints())
	if err != nil {
		return nil, err
	}
	for _, note := range s.Notes {
		r.note(path, "%s", note)
	}
	return s, nil
}

// hints are what the options and the model say about a table's form.
func (r *reader) hints() sheet.Hints {
	hints := sheet.Hints{Decimal: decimalMark(r.Decimal), Dates: strings.ToLower(r.Dates)}
	wanted := slices.Concat(r.Inputs, r.Outputs, slices.Collect(maps.Keys(r.Rename)), []string{r.Time})
	if r.model != nil {
		hints.UsualDecimal = decimalMark(r.model.Decimal)
		if len(r.Inputs) == 0 {
			wanted = append(wanted, namesOf(r.model.Inputs)...)
		}
		if len(r.Outputs) == 0 {
			wanted = append(wanted, namesOf(r.model.Outputs)...)
		}
	}
	hints.InColumns = r.inColumns(wanted)
	if r.model != nil {
		for _, f := range r.model.Fields {
			wanted, hints.Shapes = append(wanted, f.Name), append(hints.Shapes, f.Shape)
		}
	}
	index := indexNames(wanted)
	hints.IsWanted = func(name string) bool {
		quantity, _ := cutUnit(name)
		return index.matches(name, false) != nil || index.matches(quantity, false) != nil
	}
	hints.IsTime = func(name string) bool {
		if r.Time != "" {
			return fold(name) == fold(r.Time)
		}
		quantity, _ := splitTimeName(name)
		return timeName.MatchString(quantity) || timeHint.MatchString(quantity)
	}
	return hints
}

// axisName matches what instruments call the horizontal axis of their traces.
var axisName = regexp.MustCompile(`^x[ _-]?(axis|values?)$`)

// withFields puts an array's columns in place of its name.
func (t *table) withFields(names []string) []string {
	var all []string
	for _, name := range names {
		before := len(all)
		if t.index.matches(name, true) == nil {
			for j, column := range t.Columns {
				if column.Array != nil && strings.EqualFold(column.Array.Name, name) {
					all = append(all, t.index.names[j])
				}
			}
		}
		if len(all) == before {
			all = append(all, name)
		}
	}
	return all
}

// keepsTime reports whether column j has no name and counts the seconds, milliseconds or
// microseconds of the time column, as a board's own clock does beside a serial monitor's stamps.
func (t *table) keepsTime(j int) bool {
	p, times := t.profiles[j], t.run.Times
	if !t.Columns[j].Unnamed || len(times) < 20 || p.rises < p.numbers-1 {
		return false
	}
	pace := (p.high - p.low) / (times[len(times)-1] - times[0])
	return slices.ContainsFunc([]float64{1, 1e3, 1e6}, func(ticks float64) bool { return math.Abs(pace/ticks-1) < 0.03 })
}
