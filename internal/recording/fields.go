package recording

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/learned/dataset"
)

// hasOutputs tells a recording from a drive or a clip's table.
func (t *table) hasOutputs() bool { return len(t.outputs)+len(t.fields) > 0 }

// inColumns says whether an array is an input, or has elements among the wanted names.
func (r *reader) inColumns(wanted []string) func(name string) bool {
	arrays := map[string]bool{}
	for _, name := range r.Inputs {
		arrays[fold(name)] = true
	}
	for _, name := range wanted {
		const digits = len("00000")
		if bare := strings.TrimRight(name, "0123456789"); len(name)-len(bare) >= digits {
			arrays[fold(name[:len(name)-digits])] = true
		} else if bare == "column" && bare != name {
			arrays["u"] = true
		}
	}
	return func(name string) bool { return arrays[fold(name)] }
}

// fieldIndex is of the names of a table's fields, after renaming.
func (r *reader) fieldIndex(fields []*sheet.Field) nameIndex {
	names := make([]string, len(fields))
	for k, f := range fields {
		names[k] = f.Name
	}
	return indexNames(r.rename(names))
}

// findFields chooses the fields to learn: a model's, those among the outputs that the user named, or else
// all. It returns the names that are left, which are of columns.
func (r *reader) findFields(t *table) (typed []string, err error) {
	index, named := r.fieldIndex(t.Fields), map[int]bool{}
	for _, name := range r.Outputs {
		if found := index.matches(name, true); len(found) == 1 {
			named[found[0]] = true
		} else {
			typed = append(typed, name)
		}
	}
	switch {
	case r.model != nil:
		t.fields, err = r.matchFields(t, t.Fields, r.model.Fields, "the model")
	case len(r.Outputs) == 0:
		t.fields = t.Fields
	default:
		for _, k := range slices.Sorted(maps.Keys(named)) {
			t.fields = append(t.fields, t.Fields[k])
		}
	}
	return typed, err
}

// matchFields finds among some of a table's fields those that other has. A lone field stands for a
// lone one of any name if its file is a .npy, which has no names.
func (r *reader) matchFields(t *table, among []*sheet.Field, wanted []dataset.Field, other string) (fields []*sheet.Field, err error) {
	index := r.fieldIndex(among)
	for _, want := range wanted {
		found := index.matches(want.Name, false)
		if len(wanted) == 1 && len(among) == 1 && hasExtension(t.Path, ".npy") {
			found = []int{0}
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("%s has no field %q, which %s has: give an array of that name that is %s in each row, or map one with --rename", t.Path, want.Name, other, sheet.ShapeText(want.Shape))
		}
		f := among[found[0]]
		if !slices.Equal(f.Grid(), want.Shape) {
			return nil, fmt.Errorf("%s: the field %q is %s in each row, and in %s it is %s", t.Path, f.Name, sheet.ShapeText(f.Grid()), other, sheet.ShapeText(want.Shape))
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// alignFields gives all tables the first one's fields, which follow so many columns in a row.
func (r *reader) alignFields(tables []*table, columns int) (fields []dataset.Field, err error) {
	first, offset := tables[0], columns
	for k, name := range r.fieldIndex(first.fields).names {
		fields = append(fields, dataset.Field{Name: name, Shape: first.fields[k].Grid(), Offset: offset})
		if offset += first.fields[k].Len(); offset-columns > dataset.MaxCells {
			return nil, fmt.Errorf("%s: its fields are past the limit of %d values in a row: choose some with --outputs", first.Path, dataset.MaxCells)
		}
	}
	for _, t := range tables {
		if len(t.fields) > len(fields) {
			return nil, fmt.Errorf("%s has the fields %s, and %s has fewer: choose some with --outputs", t.Path, listNames(r.fieldIndex(t.fields).names), first.Path)
		}
		if t.fields, err = r.matchFields(t, t.fields, fields, first.Path); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// storedFields are the fields that are learned, with the file's own names and shapes.
func (t *table) storedFields() (fields []dataset.Field) {
	offset := len(t.outputs)
	for _, f := range t.fields {
		fields, offset = append(fields, dataset.Field{Name: f.Name, Shape: f.Shape, Offset: offset}), offset+f.Len()
	}
	return fields
}

// cells is nil for a table with no fields.
func (t *table) cells() dataset.Cells {
	if t.fields == nil {
		return nil
	}
	return fileCells{t.fields, t.fileRows}
}

// fileCells are some rows of a file's fields.
type fileCells struct {
	fields []*sheet.Field
	rows   []int
}

func (c fileCells) Len() int { return len(c.rows) }

func (c fileCells) Width() (cells int) {
	for _, f := range c.fields {
		cells += f.Len()
	}
	return cells
}

func (c fileCells) Read(indices []int) iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		// Rows that were sorted by time are read in stretches that go forwards in the file.
		var stretch []int
		for k, i := range indices {
			if stretch = append(stretch, c.rows[i]); k+1 < len(indices) && c.rows[indices[k+1]] > c.rows[i] {
				continue
			}
			for row, err := range sideBySide(c.fields, stretch) {
				if !yield(row, err) || err != nil {
					return
				}
			}
			stretch = nil
		}
	}
}

// sideBySide joins each row of some fields.
func sideBySide(fields []*sheet.Field, rows []int) iter.Seq2[[]float64, error] {
	if len(fields) == 1 {
		return fields[0].Read(rows)
	}
	return func(yield func([]float64, error) bool) {
		nexts := make([]func() ([]float64, error, bool), len(fields))
		for k, f := range fields {
			next, stop := iter.Pull2(f.Read(rows))
			defer stop()
			nexts[k] = next
		}
		var joined []float64
		for range rows {
			joined = joined[:0]
			for _, next := range nexts {
				cells, err, _ := next()
				if err != nil {
					yield(nil, err)
					return
				}
				joined = append(joined, cells...)
			}
			if !yield(joined, nil) {
				return
			}
		}
	}
}
