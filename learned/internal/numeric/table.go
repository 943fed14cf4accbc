// Package numeric is the arithmetic of training that needs no graph: tables, principal components,
// regression and neighbours.
package numeric

import (
	"math"

	"github.com/doppel/doppel/learned/dataset"
)

// Table is a matrix of either Floats or Bytes, row by row. A loss sees bytes as 0 to 255.
type Table struct {
	Width  int
	Floats []float32
	Bytes  []uint8
}

// Len is the number of rows.
func (t *Table) Len() int { return (len(t.Floats) + len(t.Bytes)) / t.Width }

// Row is row i of a table of floats, not a copy.
func (t *Table) Row(i int) []float32 { return t.Floats[i*t.Width : (i+1)*t.Width] }

// Read fills dst from the table, beginning with the given row.
func (t *Table) Read(dst []float32, row int) {
	if t.Bytes == nil {
		copy(dst, t.Floats[row*t.Width:])
		return
	}
	for i, b := range t.Bytes[row*t.Width:][:len(dst)] {
		dst[i] = float32(b)
	}
}

// Spaced is at most count of the items, evenly spaced.
func Spaced[T any](items []T, count int) []T {
	chosen := make([]T, min(count, len(items)))
	for i := range chosen {
		chosen[i] = items[i*len(items)/len(chosen)]
	}
	return chosen
}

// PickRows is a copy of the given rows of t.
func PickRows(t *Table, rows []int) *Table {
	picked := &Table{Width: t.Width}
	for _, row := range rows {
		picked.Floats = append(picked.Floats, t.Row(row)...)
	}
	return picked
}

// Thin is a copy of at most count rows of t, evenly spaced.
func Thin(t *Table, count int) *Table {
	return PickRows(t, Spaced(dataset.Range(0, t.Len()), count))
}

// SideBySide has each row of a, followed by the same row of b from a first column on.
func SideBySide(a, b *Table, first int) *Table {
	joined := &Table{Width: a.Width + b.Width - first}
	for i := range b.Len() {
		joined.Floats = append(append(joined.Floats, a.Row(i)...), b.Row(i)[first:]...)
	}
	return joined
}

// Moments gives the mean and the standard deviation of each column of t.
func Moments(t *Table) (mean, spread []float32) {
	sums, squares := make([]float64, t.Width), make([]float64, t.Width)
	for i := range t.Len() {
		for j, x := range t.Row(i) {
			sums[j] += float64(x)
			squares[j] += float64(x) * float64(x)
		}
	}
	n := float64(t.Len())
	for j, sum := range sums {
		mean = append(mean, float32(sum/n))
		spread = append(spread, float32(math.Sqrt(max(0, squares[j]/n-sum*sum/(n*n)))))
	}
	return mean, spread
}

// ScaleColumns multiplies each column of t by its factor.
func ScaleColumns(t *Table, factors []float32) {
	for i := range t.Floats {
		t.Floats[i] *= factors[i%t.Width]
	}
}

// Typical is the mean length of t's rows, over the square root of its width: the size of a
// typical value, with little weight on outliers.
func Typical(t *Table) float64 {
	sum, origin := 0.0, make([]float32, t.Width)
	for i := range t.Len() {
		sum += math.Sqrt(float64(SquaredDistance(t.Row(i), origin)) / float64(t.Width))
	}
	return sum / float64(t.Len())
}

// TypicalOfColumns is the mean absolute value of each of t's columns, scaled to equal the
// standard deviation for Gaussian noise.
func TypicalOfColumns(t *Table) []float64 {
	sizes := make([]float64, t.Width)
	for i, x := range t.Floats {
		sizes[i%t.Width] += math.Sqrt(math.Pi/2) * math.Abs(float64(x)) / float64(t.Len())
	}
	return sizes
}

// Scaled is a copy of values, times factor.
func Scaled(values []float64, factor float64) []float64 {
	product := make([]float64, len(values))
	for i, x := range values {
		product[i] = factor * x
	}
	return product
}

// Infinite reports whether x is either infinity.
func Infinite(x float64) bool { return math.IsInf(x, 0) }
