// Package kernel holds the inner loops that tapes run on, for each instruction set.
//
// Kernels check nothing. Their caller proves that each element of a [Nest] is in bounds, and
// that [Slack] more elements can be read after it.
package kernel

//go:generate go run ./gen

import (
	"fmt"
	"os"
	"strings"
	"unsafe"
)

// Slack is how many elements past the end of a row a kernel may read. It never uses them, and
// never writes there.
const Slack = 16

// The operands of a kernel: it writes Y, and reads those of A, B and C that it needs.
const (
	Y = iota
	A
	B
	C
	Operands
)

// Axis is one loop: its length, and how many bytes each operand moves on each turn.
type Axis struct {
	N    int
	Step [Operands]int
}

// Nest is the loops that one call of a kernel runs. Each has a length of at least 1.
type Nest struct{ Rows, Cols, Depth, Passes Axis }

// Func is a kernel. Y may share its memory with an operand that has the same steps.
type Func func(n *Nest, y, a, b, c unsafe.Pointer)

// Op names a kernel. Each element-wise kind of tape op has one of its own name, which loops over
// Rows and Cols. Along Cols, its Y is contiguous and each other operand is contiguous or constant.
type Op string

// These are element-wise too.
const (
	Copy   Op = "Copy"
	MulAdd Op = "MulAdd" // y = c + a·b
	MulSub Op = "MulSub" // y = c − a·b
)

// These reduce each of Rows along Cols, on which A and B are contiguous. NaN propagates.
const (
	RowSum Op = "RowSum"
	RowDot Op = "RowDot" // y = Σ a·b
	RowMax Op = "RowMax"
	RowMin Op = "RowMin"
	// RowArgMin takes in B, along Depth, the least element of each whole block of ArgMinBlock
	// columns. It ignores B when there is no whole block.
	RowArgMin Op = "RowArgMin"
)

// ArgMinBlock is the length of the blocks of [RowArgMin].
const ArgMinBlock = 256

// These move elements.
const (
	// Move copies A over Rows and Cols, with any steps.
	Move Op = "Move"
	// CopyNarrow is Move where both are contiguous along Cols, whose length is at most NarrowCols.
	CopyNarrow Op = "CopyNarrow"
	// Transpose is Move where A is contiguous along Rows, Y is along Cols, and both lengths are
	// multiples of TransposeBlock.
	Transpose Op = "Transpose"
	// Gather copies to each of Rows the row of A, along Depth, that B indexes.
	Gather Op = "Gather"
)

// NarrowCols is the longest row of [CopyNarrow].
const NarrowCols = 6

// TransposeBlock is the side of the squares that [Transpose] works in.
const TransposeBlock = 4

// Tile is a kernel for y = c + Σ a·b, summed over Passes and Depth. The length of Rows is a
// multiple of the tile's, and Cols fills the tile's Vectors, the last perhaps in part. Along
// Cols, Y and B are contiguous, A is constant, and C is either. B is constant along Rows.
type Tile struct {
	Rows, Vectors int
	Func          Func
}

// Dot is a kernel for the same sum as a [Tile], whose vectors run along Depth. That is at least a vector long,
// and A and B are contiguous along it. The length of Rows is a multiple of the dot's, and that of Cols is the dot's.
// Y is contiguous along Cols.
type Dot struct {
	Rows, Cols int
	Func       Func
}

// Set is the kernels for one instruction set.
type Set struct {
	Name string
	// Lanes is the number of elements in a vector.
	Lanes int
	// Tiles is ordered by falling Rows. It has a tile of one row for each number of Vectors up to
	// the greatest.
	Tiles []Tile
	// Dots is ordered by falling Rows, down to one for each number of Cols up to the greatest. It may be empty.
	Dots []Dot

	funcs    map[Op]Func
	narrower *Set
}

// For returns the set that suits rows of the given length: s, or one with shorter vectors that
// still hold a row.
func (s *Set) For(cols int) *Set {
	if s.narrower != nil && cols <= s.narrower.Lanes {
		return s.narrower
	}
	return s
}

// Func returns the set's kernel for op, which is the portable one if it has none of its own.
func (s *Set) Func(op Op) Func {
	if f, ok := s.funcs[op]; ok {
		return f
	}
	return portable.funcs[op]
}

// Sets returns the sets that this processor can run, fastest first. The last is the portable one.
func Sets() []*Set { return append(nativeSets(), &portable) }

// Default returns the set that the environment variable DOPPEL_KERNELS names, or else the fastest.
func Default() (*Set, error) {
	want := os.Getenv("DOPPEL_KERNELS")
	var names []string
	for _, set := range Sets() {
		if want == "" || want == set.Name {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return nil, fmt.Errorf("DOPPEL_KERNELS is %q, but this processor runs only %s", want, strings.Join(names, ", "))
}
