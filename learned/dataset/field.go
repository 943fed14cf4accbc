package dataset

import (
	"iter"
	"math"
	"slices"
)

// MaxCells limits the values in a row of all fields together.
const MaxCells = 1 << 24

// Field is a quantity with a value at each cell of a grid, such as a temperature. A row of outputs
// is the set's columns, and then the cells of each field, with the last axis running fastest.
type Field struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
	// Offset is the place of its first cell in a row of outputs.
	Offset int `json:"offset"`
}

// Len is the number of cells.
func (f Field) Len() int {
	n := 1
	for _, length := range f.Shape {
		n *= length
	}
	return n
}

// Equal reports whether two fields have the same name, shape and place.
func (f Field) Equal(other Field) bool {
	return f.Name == other.Name && f.Offset == other.Offset && slices.Equal(f.Shape, other.Shape)
}

// Place is that of a cell in a row of outputs, given its index along each axis. It is −1 if there is no such cell.
func (f Field) Place(index ...int) int {
	if len(index) != len(f.Shape) {
		return -1
	}
	cell := 0
	for axis, i := range index {
		if i < 0 || i >= f.Shape[axis] {
			return -1
		}
		cell = cell*f.Shape[axis] + i
	}
	return f.Offset + cell
}

// Index is that along each axis of one of the field's cells, which are counted from 0.
func (f Field) Index(cell int) []int {
	index := make([]int, len(f.Shape))
	for axis, n := range slices.Backward(f.Shape) {
		index[axis], cell = cell%n, cell/n
	}
	return index
}

// In is the field's cells in a row of outputs, not a copy.
func (f Field) In(row []float64) []float64 { return row[f.Offset:][:f.Len()] }

// Cells is the values of a run's fields, which are read as they are needed since they may not fit in
// memory. It is safe to read from several goroutines at once.
type Cells interface {
	// Len is the number of rows, and Width the number of cells in all the fields together.
	Len() int
	Width() int
	// Read yields the rows at indices, which increase. NaN marks a cell with no value. A row is valid
	// until the next is yielded. One call with many indices is far cheaper than many calls.
	Read(indices []int) iter.Seq2[[]float64, error]
}

// CellsOf is cells that are in memory, with a column for each.
func CellsOf(t Table) Cells { return heldCells{t} }

type heldCells struct{ Table }

func (c heldCells) Width() int { return c.Columns }

func (c heldCells) Read(indices []int) iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		for _, i := range indices {
			if !yield(c.Row(i), nil) {
				return
			}
		}
	}
}

type cellRange struct {
	Cells
	from, to int
}

func (c cellRange) Len() int { return c.to - c.from }

func (c cellRange) Read(indices []int) iter.Seq2[[]float64, error] {
	return c.Cells.Read(shifted(indices, c.from))
}

func shifted(indices []int, by int) []int {
	indices = slices.Clone(indices)
	for i := range indices {
		indices[i] += by
	}
	return indices
}

// Rows yields the whole rows of outputs at indices, which increase: the columns, and then the cells of
// any fields. A row is valid until the next is yielded.
func (r Run) Rows(indices []int) iter.Seq2[[]float64, error] {
	if r.Cells == nil {
		return CellsOf(r.Outputs).Read(indices)
	}
	return func(yield func([]float64, error) bool) {
		row, k := slices.Repeat([]float64{math.NaN()}, r.Outputs.Columns+r.Cells.Width()), 0
		for cells, err := range r.Cells.Read(indices) {
			if err == nil {
				copy(row[copy(row, r.Outputs.Row(indices[k])):], cells)
			}
			if k++; !yield(row, err) || err != nil {
				return
			}
		}
	}
}

// Reduced reports whether any of the columns are the components of a field.
func Reduced(columns []Column) bool {
	return len(columns) > 0 && columns[len(columns)-1].ComponentOf != ""
}
