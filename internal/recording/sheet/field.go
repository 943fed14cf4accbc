package sheet

import (
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/doppel/doppel/internal/recording/array"
	"github.com/doppel/doppel/learned/dataset"
)

// Field is an array with too many numbers in each row to be columns. It stays in its file.
type Field struct {
	Name string
	// Shape is that of one row, as the file has it.
	Shape []int
	// Read yields the rows at some increasing indices, with the last axis running fastest. A row is valid until the next.
	Read func(indices []int) iter.Seq2[[]float64, error]
}

// Grid is the field's shape without its axes of length 1.
func (f *Field) Grid() []int { return squeezed(f.Shape) }

// Len is the number of cells.
func (f *Field) Len() int { return array.Array{Shape: f.Shape}.Len() }

func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}

// unnamedField is what an array is called if its file gives no name.
const unnamedField = "u"

// widestColumns is the most numbers in a row of an array that are each a column, with a unit and a role of its own.
const widestColumns = 16

// isField reports whether an array with so many numbers in each row is a field.
func isField(name string, a array.Array, width int, hints Hints) bool {
	return width > widestColumns && a.IsNumeric() && !hints.InColumns(name)
}

// fieldIn is the field of an array whose rows lie along an axis.
func fieldIn(path, name string, a array.Array, axis int) *Field {
	return &Field{name, slices.Delete(slices.Clone(a.Shape), axis, axis+1), func(indices []int) iter.Seq2[[]float64, error] {
		return func(yield func([]float64, error) bool) {
			file, err := os.Open(path)
			if err != nil {
				yield(nil, err)
				return
			}
			defer file.Close()
			for row, err := range a.Rows(file, axis, indices) {
				if err != nil {
					err = fmt.Errorf("%s %w", path, err)
				}
				if !yield(row, err) {
					return
				}
			}
		}
	}}
}

func (s *Sheet) addField(f *Field) error {
	s.Fields, s.HasHeader = append(s.Fields, f), true
	if f.Len() > dataset.MaxCells {
		return fmt.Errorf("%s: %s is %s in each row, and the limit is %d values: save it on a coarser grid", s.Path, quote(f.Name), ShapeText(f.Shape), dataset.MaxCells)
	}
	return nil
}

// isOneRow reports whether a file's arrays are an expected field at one time, with no axis for the rows.
func isOneRow(arrays []array.Array, hints Hints) bool {
	return !slices.ContainsFunc(arrays, func(a array.Array) bool { return a.Len() > 1 && hints.IsTime(leaf(a.Name)) }) &&
		slices.ContainsFunc(arrays, func(a array.Array) bool {
			return (a.Name == "" || hints.IsWanted(leaf(a.Name))) && a.IsNumeric() && len(a.Shape) > 0 && (a.Shape[0] > 1 || a.ColumnMajor) &&
				slices.ContainsFunc(hints.Shapes, func(shape []int) bool { return slices.Equal(shape, squeezed(a.Shape)) })
		})
}
