package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/dataset"
)

// space is the coordinates in which a linear model works: rows less their mean, and for wide
// rows, projected on their leading principal components.
type space struct {
	Centre []float64 `json:"centre"`
	// Periods is one turn for each column that wraps, and 0 for others.
	Periods []float64 `json:"periods"`
	// Basis has an orthonormal row for each coordinate. If it is empty, each column is one.
	Basis [][]float32 `json:"basis,omitempty"`
}

func (s space) rank() int {
	if len(s.Basis) > 0 {
		return len(s.Basis)
	}
	return len(s.Centre)
}

func (s space) fits(columns int) bool {
	return len(s.Centre) == columns && len(s.Periods) == columns && allOfLength(s.Basis, columns)
}

// path is run's complete rows as coordinates. Angles are unwrapped, so it is continuous.
func (s space) path(run dataset.Run) signal {
	var p signal
	offset, z := make([]float64, len(s.Centre)), make([]float64, s.rank())
	for i, t := range run.Times {
		row := run.Outputs.Row(i)
		if !complete(row) {
			continue
		}
		for j, v := range row {
			offset[j] += difference(v-s.Centre[j], offset[j], s.Periods[j])
		}
		copy(z, offset)
		for k, direction := range s.Basis {
			z[k] = 0
			for j, d := range direction {
				z[k] += float64(d) * offset[j]
			}
		}
		p.times = append(p.times, t)
		appendRow(&p.values, z)
	}
	return p
}

// wrap copies z, with its angles within half a turn of their mean.
func (s space) wrap(dst, z []float64) {
	copy(dst, z)
	if len(s.Basis) == 0 {
		for j, period := range s.Periods {
			dst[j] = difference(z[j], 0, period)
		}
	}
}

// row writes the row at coordinates z.
func (s space) row(dst, z []float64) {
	copy(dst, s.Centre)
	if len(s.Basis) == 0 {
		for j := range dst {
			dst[j] += z[j]
		}
	}
	for k, direction := range s.Basis {
		for j, d := range direction {
			dst[j] += z[k] * float64(d)
		}
	}
}

// spaces lists the coordinates to try for runs: their columns, or if those are many, principal
// components of several ranks.
func spaces(runs []dataset.Run, periods []float64) []space {
	whole := space{Centre: meanRow(runs, periods), Periods: periods}
	if len(periods) <= WidestTable {
		return []space{whole}
	}
	const snapshots = 300
	var sample dataset.Table
	for r, indices := range stretches(dataset.Set{Runs: runs}, snapshots, 1) {
		sample.Values = append(sample.Values, whole.path(pick(runs[r], indices)).values.Values...)
	}
	sample.Columns = len(periods)
	var svd mat.SVD
	if sample.Len() == 0 || !svd.Factorize(mat.NewDense(sample.Len(), sample.Columns, sample.Values), mat.SVDThinV) {
		return nil
	}
	var directions mat.Dense
	svd.VTo(&directions)
	var list []space
	reduced := whole
	for k := range min(WidestTable, svd.Rank(1e-7)) {
		direction := make([]float32, len(periods))
		for j := range direction {
			direction[j] = float32(directions.At(j, k))
		}
		reduced.Basis = append(slices.Clip(reduced.Basis), direction)
		list = append(list, reduced)
	}
	// Even ranks hold whole oscillations, and halve the search.
	return slices.DeleteFunc(list, func(s space) bool { return s.rank()%2 == 1 && s.rank() > 3 })
}

// meanRow is the mean of each column, which for one that wraps is the circular mean.
func meanRow(runs []dataset.Run, periods []float64) []float64 {
	along, across := make([]average, len(periods)), make([]average, len(periods))
	for _, run := range runs {
		for i := range run.Outputs.Len() {
			for j, v := range run.Outputs.Row(i) {
				if periods[j] == 0 {
					along[j].add(v)
					continue
				}
				sin, cos := math.Sincos(2 * math.Pi * v / periods[j])
				along[j].add(cos)
				across[j].add(sin)
			}
		}
	}
	mean := make([]float64, len(periods))
	for j, period := range periods {
		switch {
		case along[j].count == 0:
		case period == 0:
			mean[j] = along[j].value()
		default:
			mean[j] = math.Atan2(across[j].sum, along[j].sum) * period / (2 * math.Pi)
		}
	}
	return mean
}
