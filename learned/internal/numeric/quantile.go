package numeric

import (
	"math"
	"slices"
)

// LengthQuantile is the length that the given share of t's rows are shorter than. It is NaN for no rows.
func LengthQuantile(t *Table, share float64) float64 {
	if t.Len() == 0 {
		return math.NaN()
	}
	squares, origin := make([]float32, t.Len()), make([]float32, t.Width)
	for i := range squares {
		squares[i] = SquaredDistance(t.Row(i), origin)
	}
	slices.Sort(squares)
	return math.Sqrt(float64(squares[int(share*float64(len(squares)))]))
}
