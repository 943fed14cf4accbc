package tape

import (
	"unsafe"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// Matrix is a view of some floats. Element (i, j) is Values[i·RowStep + j·ColumnStep].
type Matrix struct {
	Values                             []float32
	Rows, Columns, RowStep, ColumnStep int
}

// NewFloats is n zeros, with the room after them that a [Multiplier] may read.
func NewFloats(n int) []float32 { return make([]float32, n, n+kernel.Slack) }

// MatrixOf views values from [NewFloats] row by row.
func MatrixOf(values []float32, rows, columns int) Matrix {
	return Matrix{values, rows, columns, columns, 1}
}

// NewMatrix is a matrix of zeros.
func NewMatrix(rows, columns int) Matrix { return MatrixOf(NewFloats(rows*columns), rows, columns) }

// T is the transpose, not a copy.
func (m Matrix) T() Matrix { return Matrix{m.Values, m.Columns, m.Rows, m.ColumnStep, m.RowStep} }

// Slice is the rows from from up to to, not a copy.
func (m Matrix) Slice(from, to int) Matrix {
	m.Values, m.Rows = m.Values[from*m.RowStep:], to-from
	return m
}

// Row is row i of a matrix whose rows are contiguous.
func (m Matrix) Row(i int) []float32 { return m.Values[i*m.RowStep:][:m.Columns] }

func (m Matrix) hasRoom(slack int) bool {
	return m.RowStep >= 0 && m.ColumnStep >= 0 && (m.Rows-1)*m.RowStep+(m.Columns-1)*m.ColumnStep+slack < cap(m.Values)
}

// Multiplier runs the tapes' kernels on matrices that are too large to copy into a machine. It allocates
// nothing, and is for one goroutine at a time.
type Multiplier struct {
	set  *kernel.Set
	nest kernel.Nest
}

// NewMultiplier uses the kernels that a tape would, or the fastest if none are of the name asked for.
func NewMultiplier() *Multiplier {
	set, err := kernel.Default()
	if err != nil {
		set = kernel.Sets()[0]
	}
	return &Multiplier{set: set}
}

// Add adds a·b to y. The rows of y and b must be contiguous, in memory from [NewFloats].
func (m *Multiplier) Add(y, a, b Matrix) {
	if y.Rows == 0 || y.Columns == 0 || a.Columns == 0 {
		return
	}
	if a.Rows != y.Rows || b.Columns != y.Columns || a.Columns != b.Rows || y.ColumnStep != 1 || b.ColumnStep != 1 ||
		!y.hasRoom(kernel.Slack) || !a.hasRoom(0) || !b.hasRoom(kernel.Slack) {
		panic("tape: the matrices do not fit the product")
	}
	defer kernel.FlushDenormals().Restore()
	panel := 1
	for _, t := range m.set.Tiles {
		if t.Rows > 1 == (y.Rows > 1) {
			panel = max(panel, t.Vectors)
		}
	}
	panel *= m.set.Lanes
	for column := 0; column < y.Columns; column += panel {
		columns, row := min(panel, y.Columns-column), 0
		set := m.set.For(columns)
		for _, t := range set.Tiles {
			rows := (y.Rows - row) / t.Rows * t.Rows
			if t.Vectors != (columns+set.Lanes-1)/set.Lanes || rows == 0 {
				continue
			}
			m.nest = kernel.Nest{
				Rows:   axis{n: rows, step: [kernel.Operands]int{kernel.Y: y.RowStep, kernel.A: a.RowStep, kernel.C: y.RowStep}}.bytes(),
				Cols:   axis{n: columns, step: [kernel.Operands]int{kernel.Y: 1, kernel.B: 1, kernel.C: 1}}.bytes(),
				Depth:  axis{n: a.Columns, step: [kernel.Operands]int{kernel.A: a.ColumnStep, kernel.B: b.RowStep}}.bytes(),
				Passes: kernel.Axis{N: 1},
			}
			sum := unsafe.Pointer(&y.Values[row*y.RowStep+column])
			t.Func(&m.nest, sum, unsafe.Pointer(&a.Values[row*a.RowStep]), unsafe.Pointer(&b.Values[column]), sum)
			row += rows
		}
	}
}
