package recording

import (
	"maps"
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
