package manifold

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Align lays rows of data onto m so that neighbours stay neighbours, and gives each row's point.
// An encoder that starts from these points winds round m as the data does. One that starts at
// random often cannot, and tears.
//
// It sees only the rows, which should be from some hundreds to a few thousand [Landmarks]. Its
// coordinates for them are their principal components, and if those will not do, the smoothest
// functions on their neighbour graph. From many random starts it turns these coordinates to lie on
// m by iterated closest points, and keeps the layout with the least [Distortion].
func Align(m Manifold, rows [][]float64, rng *rand.Rand) [][]float64 {
	shape := newMoments(m, rng)
	judge := newJudge(rows)
	best := slices.Repeat([][]float64{shape.mean}, len(rows))
	least := math.Inf(1)
	search := func(features *mat.Dense) {
		if features == nil {
			return
		}
		for _, candidate := range searchLayouts(m, shape, rows, features, rng) {
			points := candidate.place(m, shape, features)
			if distortion := judge.distortion(points); distortion < least {
				best, least = points, distortion
			}
		}
	}
	search(principalComponents(rows, 4*m.Ambient()))
	for try := 0; try < 4 && least > faithful; try++ {
		search(eigenmap(rows, 4*m.Ambient(), rng))
	}
	return best
}

// faithful is a distortion so low that a further search would not pay.
const faithful = 2.3

// moments are the mean of a manifold's points and the square root of their covariance.
type moments struct {
	mean []float64
	root *mat.Dense
}

func newMoments(m Manifold, rng *rand.Rand) moments {
	samples := mat.NewDense(4000, m.Ambient(), nil)
	for i := range 4000 {
		m.Sample(samples.RawRowView(i), rng)
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, samples, nil)
	var svd mat.SVD
	svd.Factorize(&covariance, mat.SVDThin)
	shape := moments{root: &mat.Dense{}}
	svd.UTo(shape.root)
	variances := svd.Values(nil)
	shape.root.Apply(func(_, j int, x float64) float64 { return x * math.Sqrt(variances[j]) }, shape.root)
	for j := range m.Ambient() {
		shape.mean = append(shape.mean, stat.Mean(mat.Col(nil, j, samples), nil))
	}
	return shape
}

// layout maps the leading features f of a row to w = mean + root Rᵀ f. R is orthonormal, so the
// rows keep the manifold's own spread and cannot gather in one spot of it.
type layout struct {
	rotation   *mat.Dense
	distortion float64
}

// searchLayouts improves many random layouts, dropping the worse half time and again. Layouts with
// few features are smooth and those with many are free, so each number of features has its own race.
func searchLayouts(m Manifold, shape moments, rows [][]float64, features *mat.Dense, rng *rand.Rand) []*layout {
	const starts, finalists, rounds, sampled = 64, 4, 6, 160
	_, available := features.Dims()
	picked := Landmarks(rows, sampled)
	judge := newJudge(pick(rows, picked))
	few := mat.NewDense(len(picked), available, nil)
	for i, row := range picked {
		few.SetRow(i, features.RawRowView(row))
	}
	var found []*layout
	for used := min(m.Ambient(), available); used <= available; used += max(1, used/3) {
		race := make([]*layout, starts)
		for i := range race {
			random := mat.NewDense(used, m.Ambient(), nil)
			Flat(0).Sample(random.RawMatrix().Data, rng)
			race[i] = &layout{rotation: orthonormal(random)}
		}
		for ; len(race) > finalists; race = race[:len(race)/2] {
			for _, l := range race {
				l.improve(m, shape, few, rounds)
				l.distortion = judge.distortion(l.place(m, shape, few))
			}
			slices.SortStableFunc(race, func(a, b *layout) int { return cmp.Compare(a.distortion, b.distortion) })
		}
		for _, l := range race {
			l.improve(m, shape, features, 2*rounds)
		}
		found = append(found, race...)
	}
	return found
}

// leading is the columns of features that l uses.
func (l *layout) leading(features *mat.Dense) mat.Matrix {
	count, _ := features.Dims()
	used, _ := l.rotation.Dims()
	return features.Slice(0, count, 0, used)
}

// place gives the point of m for each row of features.
func (l *layout) place(m Manifold, shape moments, features *mat.Dense) [][]float64 {
	var w mat.Dense
	w.Product(l.leading(features), l.rotation, shape.root.T())
	count, ambient := w.Dims()
	points := slices.Collect(slices.Chunk(make([]float64, count*ambient), ambient))
	for i, z := range points {
		row := w.RawRowView(i)
		for k := range row {
			row[k] += shape.mean[k]
		}
		m.Project(z, row)
	}
	return points
}

// improve alternates projection with the rotation that best matches the projected points (Procrustes).
func (l *layout) improve(m Manifold, shape moments, features *mat.Dense, rounds int) {
	for range rounds {
		points := l.place(m, shape, features)
		centred := mat.NewDense(len(points), m.Ambient(), nil)
		centred.Apply(func(i, k int, _ float64) float64 { return points[i][k] - shape.mean[k] }, centred)
		var match mat.Dense
		match.Product(l.leading(features).T(), centred, shape.root)
		l.rotation = orthonormal(&match)
	}
}

// orthonormal is the nearest matrix to a whose singular values are all 1.
func orthonormal(a *mat.Dense) *mat.Dense {
	var svd mat.SVD
	svd.Factorize(a, mat.SVDThin)
	var u, v, nearest mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	nearest.Mul(&u, v.T())
	return &nearest
}
