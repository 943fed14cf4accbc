package lsq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Subset is a regression on some of the columns.
type Subset struct {
	// Columns rise, and have a weight each.
	Columns []int
	Weights []float64
	// Squares is the sum of the squared residuals.
	Squares float64
}

// Stepwise gives the best regression of y that it finds on each number of x's columns, from 0 up
// to most or until the fit is exact. It adds the column that explains most of what is left, as
// orthogonal least squares does (Chen, Billings and Luo, 1989), and then takes out again the one
// that is missed least, since an early choice may only have stood in for later ones.
func Stepwise(x [][]float64, y []float64, most int) []Subset {
	f := newFactors(x, y)
	f.grow(min(most, len(y)), 0)
	best := make([]Subset, len(f.chosen)+1)
	for size := range best {
		best[size] = f.subset(f.chosen[:size])
	}
	for kept := f.chosen; len(kept) > 1; {
		least := Subset{Squares: math.Inf(1)}
		for i := range kept {
			if s := f.subset(slices.Delete(slices.Clone(kept), i, i+1)); !(s.Squares >= least.Squares) {
				least = s
			}
		}
		if kept = least.Columns; least.Squares < best[len(kept)].Squares {
			best[len(kept)] = least
		}
	}
	return best
}

// factors is a QR factorization by modified Gram–Schmidt, which unlike a Gram matrix keeps every
// digit of an exact fit. The last column is the target.
type factors struct {
	// left is what the chosen columns leave of each column, and along its part along each of them.
	left, along [][]float64
	sizes       []float64
	chosen      []int
}

func newFactors(x [][]float64, y []float64) *factors {
	f := &factors{left: NewColumns(len(x)+1, len(y)), along: make([][]float64, len(x)+1)}
	for j, column := range append(slices.Clip(x), y) {
		copy(f.left[j], column)
		f.sizes = append(f.sizes, floats.Dot(column, column))
	}
	return f
}

// independent reports whether column j has more left than rounding.
func (f *factors) independent(j int) bool { return floats.Dot(f.left[j], f.left[j]) > 1e-18*f.sizes[j] }

// grow chooses columns until there are most, or none takes that share off the squared error.
func (f *factors) grow(most int, share float64) {
	const exact = 1e-26
	target := len(f.left) - 1
	for y := f.left[target]; len(f.chosen) < most && floats.Dot(y, y) > exact*f.sizes[target]; {
		best, gain := -1, share*floats.Dot(y, y)
		for j, column := range f.left[:target] {
			// Of columns that do equally well, the first is taken.
			if size, shared := floats.Dot(column, column), floats.Dot(column, y); shared*shared/size > gain*(1+1e-9) && f.independent(j) {
				best, gain = j, shared*shared/size
			}
		}
		if best < 0 {
			return
		}
		f.choose(best)
	}
}

func (f *factors) choose(j int) {
	f.chosen = append(f.chosen, j)
	direction := slices.Clone(f.left[j])
	if norm := math.Sqrt(floats.Dot(direction, direction)); norm > 0 {
		floats.Scale(1/norm, direction)
	}
	for k, column := range f.left {
		part := floats.Dot(direction, column)
		f.along[k] = append(f.along[k], part)
		floats.AddScaled(column, -part, direction)
	}
}

// subset regresses on some of the chosen columns, in the few coordinates that those span.
func (f *factors) subset(columns []int) Subset {
	n, target := len(columns), len(f.left)-1
	s := Subset{Columns: slices.Sorted(slices.Values(columns)), Weights: make([]float64, n)}
	var x [][]float64
	for _, j := range s.Columns {
		x = append(x, f.along[j])
	}
	small := newFactors(x, f.along[target])
	for j := range n {
		small.choose(j)
	}
	for i := n - 1; i >= 0; i-- {
		rest := small.along[n][i]
		for j := i + 1; j < n; j++ {
			rest -= small.along[j][i] * s.Weights[j]
		}
		s.Weights[i] = rest / small.along[i][i]
	}
	s.Squares = floats.Dot(small.left[n], small.left[n]) + floats.Dot(f.left[target], f.left[target])
	return s
}

// Significant regresses y on the fixed columns, and then adds up to most of the candidates, the best
// first, while each takes at least the given share off the squared error. It lists those that it added.
func Significant(fixed, candidates [][]float64, y []float64, share float64, most int) (added []int) {
	f := newFactors(slices.Concat(candidates, fixed), y)
	for j := range fixed {
		if own := len(candidates) + j; f.independent(own) {
			f.choose(own)
		}
	}
	before := len(f.chosen)
	f.grow(before+most, share)
	return f.chosen[before:]
}
