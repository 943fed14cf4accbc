// Package pca codes a wide table by its principal components, the proper orthogonal decomposition
// of Holmes, Lumley and Berkooz, Turbulence, Coherent Structures, Dynamical Systems and Symmetry:
//
//	z = Vᵀ·(y − ȳ),  y ≈ ȳ + V·z.
//
// It has no dynamics of its own. The recipes for tables compete on z.
package pca

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Name is the recipe's value of the key encoder.
const Name = "pca"

var errSameRows = errors.New("the rows are all the same, so there is nothing to learn")

// Fit gives a code of the given rank, or for 0 of one that held-out rows choose.
func Fit(j *recipe.Job, rank int) (*recipe.Model, error) {
	const highestRank, mostValues, fewestRows = 48, 4 << 20, 256
	j.Announce("finding the principal components")
	t, err := reduction.Read(j, "")
	if err != nil {
		return nil, err
	}
	if !t.Moving {
		return nil, errors.New("principal components need rows with times: give their rate, or leave the encoder out")
	}
	width := t.Train.Rows.Width
	sample := func(p *sequence.Paths) *numeric.Table { return numeric.Thin(p.Rows, max(fewestRows, mostValues/width)) }
	train := sample(t.Train)
	axes := numeric.LeadingAxes(j.Rand, train, max(rank, min(highestRank, width)))
	switch {
	case len(axes) == 0:
		return nil, errSameRows
	case rank > len(axes):
		return nil, fmt.Errorf("latent is %d, but the rows have only %d principal components", rank, len(axes))
	case rank == 0:
		left := leftOver(sample(t.Validation), axes)
		rank = chooseRank(left)
		j.Note(fmt.Sprintf("%s leave %.2g of the held-out rows' spread", recipe.Counted(rank, "principal component"), left[rank]))
	}

	// The first component gets a spread of 1.
	basis := mat.NewDense(rank, width, slices.Concat(axes[:rank]...))
	unit := 0.0
	for i := range train.Len() {
		unit = math.Hypot(unit, floats.Dot(numeric.Doubles(train.Row(i)), axes[0])/math.Sqrt(float64(train.Len())))
	}
	times := func(w *nets.Weight) nets.Mapping {
		return func(s *nets.Scope, x *graph.Node) *graph.Node { return graph.MatMul(x, s.Node(w)) }
	}
	r := reduction.Reduction{
		Snapshots: t, EncoderName: Name, ManifoldName: reduction.FlatSpace(rank), Code: rank,
		Encode: times(nets.WeightOf(basis.T(), 1/unit)), Decode: times(nets.WeightOf(basis, unit)),
	}
	trainCodes, err := fit.Map(r.Encode, t.Train.Rows)
	if err != nil {
		return nil, err
	}
	validationCodes, err := fit.Map(r.Encode, t.Validation.Rows)
	if err != nil {
		return nil, err
	}
	m := r.Current()
	m.Codes = sequence.Codes(j.Data, t.Train.With(trainCodes), t.Validation.With(validationCodes))
	return m, nil
}

// leftOver is the share of the rows' size that each number of the axes, from 0 up, does not give.
func leftOver(rows *numeric.Table, axes [][]float64) []float64 {
	left := make([]float64, len(axes)+1)
	for i := range rows.Len() {
		row := numeric.Doubles(rows.Row(i))
		left[0] += floats.Dot(row, row)
		for k, axis := range axes {
			floats.AddScaled(row, -floats.Dot(row, axis), axis)
			left[k+1] += floats.Dot(row, row)
		}
	}
	whole := max(left[0], math.SmallestNonzeroFloat64)
	for k := range left {
		left[k] = math.Sqrt(left[k] / whole)
	}
	return left
}

// chooseRank is the lowest that leaves next to nothing, or after which the components are only noise:
// each of them then takes about as little as the last does.
func chooseRank(left []float64) int {
	const negligible, likeNoise = 1e-4, 3
	last := len(left) - 1
	taken := func(from int) float64 { return (left[from]*left[from] - left[last]*left[last]) / float64(last-from) }
	for rank := 1; rank < last; rank++ {
		if left[rank] < negligible || rank < last/2 && taken(rank) < likeNoise*taken(3*last/4) && left[rank]*left[rank]-left[rank+1]*left[rank+1] < likeNoise*taken(3*last/4) {
			return rank
		}
	}
	return last
}
