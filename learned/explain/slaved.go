package explain

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/numeric/lsq"
)

// dimSlaved makes a mode faint if it has no motion of its own in the data, but follows from the
// swings that outweigh it. A pendulum's bob moves on an arc, so its height is a square of its swing.
// Seen as linear, that is a second mode, which the pendulum does not have.
//
// The test is a regression on the products of two and three of those swings' coordinates, over the
// half of the sample that is nearest to p.
func (s *system) dimSlaved(p point, m sampled, modes []Mode) {
	const statesForEach, unexplained = 4, 0.15
	states := slices.SortedStableFunc(slices.Values(s.sample), func(a, b []float64) int { return cmp.Compare(s.between(a, p.state), s.between(b, p.state)) })
	states = states[:(len(states)+1)/2]
	slices.SortStableFunc(modes, func(a, b Mode) int { return cmp.Compare(b.Weight, a.Weight) })
	var masters [][]float64
	for i, mode := range modes {
		own := lsq.NewColumns(2, len(states))
		for k, state := range states {
			z := mode.coordinate(m.of(s.apart(state, p.state)))
			own[0][k], own[1][k] = real(z), imag(z)
		}
		if columns := products(masters, len(states), len(states)/statesForEach); len(columns) > 1 && !mode.faint {
			spare := float64(len(states) - len(columns))
			left := residues(columns, own, lsq.Ridge(lsq.Gram(slices.Concat(columns, own)), len(columns), 1e-8))
			modes[i].faint = floats.Sum(left)/spare < unexplained*(stat.Variance(own[0], nil)+stat.Variance(own[1], nil))
		}
		if !modes[i].faint && mode.Swings() {
			masters = append(masters, own...)
		}
	}
}

// products is a column of ones, then the products of two columns and then of three, as far as they come to no more than most.
func products(columns [][]float64, rows, most int) [][]float64 {
	all := [][]float64{slices.Repeat([]float64{1}, rows)}
	var cubes [][]float64
	for i, a := range columns {
		for j, b := range columns[:i+1] {
			square := floats.MulTo(make([]float64, rows), a, b)
			all = append(all, square)
			for _, c := range columns[:j+1] {
				cubes = append(cubes, floats.MulTo(make([]float64, rows), square, c))
			}
		}
		if len(all) > most {
			return all[:max(1, most)]
		}
	}
	if len(all)+len(cubes) > most {
		return all
	}
	return append(all, cubes...)
}

// residues is the sum of the squares that the weights of a regression on x leave of each y. They may be nil.
func residues(x, y [][]float64, weights *mat.Dense) (squares []float64) {
	for i, column := range y {
		column = slices.Clone(column)
		for j := 0; j < len(x) && weights != nil; j++ {
			floats.AddScaled(column, -weights.At(j, i), x[j])
		}
		squares = append(squares, floats.Dot(column, column))
	}
	return squares
}
