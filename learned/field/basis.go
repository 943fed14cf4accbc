// Package field turns the cells of a recording's fields into the few components that a model works on,
// and a model's components back into cells:
//
//	cells = mean + modes·z        z = modesᵀ·(cells − mean) / n
//
// The modes are orthogonal, and each has a mean square of 1 over the n cells that are not masked. So z is
// in the field's own unit, and a squared distance between components is the mean one between cells.
package field

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Basis is a field's mean and modes.
type Basis struct {
	dataset.Field
	// Rank is the number of modes, and Live that of the cells that are not masked.
	Rank int `json:"rank"`
	Live int `json:"live"`
	// Scale is the root mean square of a cell about its mean in training, or 1 if that is 0. Rest is that
	// of what the modes leave out. Low and High are the least and greatest value of any cell.
	Scale float64 `json:"scale"`
	Rest  float64 `json:"rest"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Mean is NaN at a masked cell. Modes has Rank numbers for each cell, and comes from [NewModes].
	Mean  []float64 `json:"-"`
	Modes []float32 `json:"-"`
}

// NewModes is the memory for so many modes of so many cells.
func NewModes(cells, rank int) []float32 { return tape.NewFloats(cells * rank) }

// MaxRank limits the modes of one field.
const MaxRank = 1 << 10

// Check reports whether the basis's sizes agree with each other and are within the limits.
func (b *Basis) Check() error {
	const tiny, huge = 1e-150, 1e150
	cells := 1.0
	for _, n := range b.Shape {
		cells *= float64(max(0, n))
	}
	if len(b.Shape) == 0 || cells < 1 || cells > dataset.MaxCells || b.Rank < 0 || b.Rank > MaxRank || len(b.Mean) != b.Len() || len(b.Modes) != b.Len()*b.Rank {
		return fmt.Errorf("the field %.40q has a shape, a mean and modes that do not agree, or are past the limits", b.Name)
	}
	live, sound := 0, b.Scale >= tiny && b.Scale <= huge && b.Rest >= 0 && b.Rest <= huge && -huge <= b.Low && b.Low <= b.High && b.High <= huge
	for _, v := range b.Mean {
		if !math.IsNaN(v) {
			live, sound = live+1, sound && math.Abs(v) <= huge
		}
	}
	// A mode has a mean square of 1, so no number in it is above the root of the number of cells.
	limit := float32(2 * math.Sqrt(cells))
	if !sound || live == 0 || live != b.Live || slices.ContainsFunc(b.Modes, func(v float32) bool { return !(-limit <= v && v <= limit) }) {
		return fmt.Errorf("the field %.40q has a scale, a mean or modes that are out of range", b.Name)
	}
	return nil
}

// At is the modes' values at one cell.
func (b *Basis) At(cell int) []float32 { return b.Modes[cell*b.Rank:][:b.Rank] }

func (b *Basis) modes(from, to int) tape.Matrix {
	return tape.MatrixOf(b.Modes, len(b.Mean), b.Rank).Slice(from, to)
}

// Centre writes the cells from first on, less their mean and over the scale. A masked cell and a gap become 0.
// It returns the number of gaps, and is an error if a value is too large to use.
func (b *Basis) Centre(dst []float32, cells []float64, first int) (gaps int, err error) {
	const huge = 1e15
	gain, means := 1/b.Scale, b.Mean[first:][:len(dst)]
	for i, v := range cells[first:][:len(dst)] {
		x := (v - means[i]) * gain
		if !(math.Abs(x) <= huge) {
			if !math.IsNaN(x) {
				return 0, fmt.Errorf("the field %q is %v at %v, which the model cannot take", b.Name, v, b.Index(first+i))
			}
			if x = 0; !math.IsNaN(means[i]) {
				gaps++
			}
		}
		dst[i] = float32(x)
	}
	return gaps, nil
}

// Bases are those of all of a model's fields, in the order of a row.
type Bases []*Basis

// Rank is the number of components of all the fields, and Cells that of their cells.
func (all Bases) Rank() (n int) {
	for _, b := range all {
		n += b.Rank
	}
	return n
}

// Cells is the number of cells in all the fields.
func (all Bases) Cells() (n int) {
	for _, b := range all {
		n += len(b.Mean)
	}
	return n
}

// Fields describes the fields. The result is the caller's own.
func (all Bases) Fields() (fields []dataset.Field) {
	for _, b := range all {
		fields = append(fields, dataset.Field{Name: b.Name, Shape: slices.Clone(b.Shape), Offset: b.Offset})
	}
	return fields
}

// Columns describes the components as a table's columns.
func (all Bases) Columns() (columns []dataset.Column) {
	for _, b := range all {
		for k := range b.Rank {
			columns = append(columns, dataset.Column{Name: fmt.Sprintf("%s#%d", b.Name, k), ComponentOf: b.Name})
		}
	}
	return columns
}
