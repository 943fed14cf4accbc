package sheet

import (
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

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
	return &Field{name, rowShape(a, axis), func(indices []int) iter.Seq2[[]float64, error] {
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
	return !hasTimes(arrays, hints) && slices.ContainsFunc(arrays, func(a array.Array) bool {
		return (a.Name == "" || hints.IsWanted(leaf(a.Name))) && a.IsNumeric() && len(a.Shape) > 0 && (a.Shape[0] > 1 || a.ColumnMajor) && hints.expects(a.Shape)
	})
}

// expects reports whether a row of some shape is that of an expected field.
func (h Hints) expects(shape []int) bool {
	return slices.ContainsFunc(h.Shapes, func(grid []int) bool { return slices.Equal(grid, squeezed(shape)) })
}

// temperature is the name of a field more often than that of the time.
const temperature = "T"

// hasTimes reports whether a file has a list of times, and so is a whole recording. A list called T is one
// only if nothing else is named for time and some other array is as long, and not if it is an expected field.
func hasTimes(arrays []array.Array, hints Hints) bool {
	return slices.ContainsFunc(arrays, func(a array.Array) bool {
		name := leaf(a.Name)
		if !hints.IsTime(name) || len(squeezed(a.Shape)) != 1 {
			return false
		}
		other := func(has func(array.Array) bool) bool {
			return slices.ContainsFunc(arrays, func(b array.Array) bool { return b.Name != a.Name && has(b) })
		}
		return name != temperature || !(hints.IsWanted(name) && hints.expects(a.Shape)) &&
			!other(func(b array.Array) bool { return hints.IsTime(leaf(b.Name)) }) &&
			other(func(b array.Array) bool { return slices.Contains(b.Shape, a.Len()) })
	})
}

// fieldAxis is that along which a field's rows lie, of those that are as long as the table. It is one that leaves an
// expected shape. Otherwise it is the first, but the last in a stack of matrices from MATLAB, and a middle one only if no other will do.
func (f arrayForm) fieldAxis(a array.Array, rows int, hints Hints) int {
	first, last := rowAxis(a, rows), len(a.Shape)-1
	leavesExpected := func(axis int) bool { return hints.expects(rowShape(a, axis)) }
	switch {
	case a.Shape[last] != rows:
		return first
	case leavesExpected(first) != leavesExpected(last):
		if leavesExpected(first) {
			return first
		}
	case first == 0 && !(f.anyAxis && len(squeezed(a.Shape)) > 2):
		return first
	}
	return last
}

func rowShape(a array.Array, axis int) []int {
	return slices.Delete(slices.Clone(a.Shape), axis, axis+1)
}

// isMesh reports whether an array belongs to one of some grids, and is as long as the table only by chance: it
// has the shape of a whole grid, or is the rising x, y or z along one of its axes.
func isMesh(a array.Array, file io.ReaderAt, grids [][]int) bool {
	shape := squeezed(a.Shape)
	if len(shape) != 1 {
		return slices.ContainsFunc(grids, func(grid []int) bool { return slices.Equal(grid, shape) })
	}
	if !a.IsNumeric() || !slices.Contains([]string{"x", "y", "z"}, strings.ToLower(leaf(a.Name))) || !slices.Contains(slices.Concat(grids...), a.Len()) {
		return false
	}
	for values, err := range a.Rows(file, -1, []int{0}) {
		return err == nil && slices.IsSorted(values) && values[0] < values[len(values)-1] // Any fault is met again in the column.
	}
	return false
}
