package recording

import "github.com/doppel/doppel/internal/recording/sheet"

// openSheet opens a table in any form, and reports what that took.
func (r *reader) openSheet(path string) (*sheet.Sheet, error) {
	hints := sheet.Hints{Decimal: decimalMark(r.Decimal)}
	if r.model != nil {
		hints.UsualDecimal = decimalMark(r.model.Decimal)
	}
	s, err := sheet.Open(path, hints)
	if err != nil {
		return nil, err
	}
	for _, note := range s.Notes {
		r.note(path, "%s", note)
	}
	return s, nil
}
