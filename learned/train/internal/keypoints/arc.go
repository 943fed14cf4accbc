package keypoints

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// arc is an open curve of poses, as polynomials in the distance s along it. A pendulum's s is its
// angle, in which its law is short. Any straight coordinate would bend that law.
type arc struct {
	// powers [arcDegree+1, 2·keypoints] has the coefficient of each power of s, from 0 up.
	powers *nets.Weight
	// guess maps keypoints to about their s.
	guess nets.Dense
	// Beyond low and high, the curve goes straight on.
	low, high float64
}

const arcDegree = 5

// at gives the keypoints at s [B, 1], and their derivative.
func (a arc) at(scope *nets.Scope, s *graph.Node) (keypoints, tangent *graph.Node) {
	within := graph.ClipScalar(s, a.low, a.high)
	powers, slopes := []*graph.Node{graph.OnesLike(s)}, []*graph.Node{graph.ZerosLike(s)}
	for n := 1; n <= arcDegree; n++ {
		powers, slopes = append(powers, graph.Mul(powers[n-1], within)), append(slopes, graph.MulScalar(powers[n-1], n))
	}
	tangent = graph.MatMul(nets.Join(slopes...), scope.Node(a.powers))
	return nets.Advance(graph.MatMul(nets.Join(powers...), scope.Node(a.powers)), graph.Sub(s, within), tangent), tangent
}

// nearest is the s of the point of the curve that is nearest to keypoints, by Gauss–Newton steps.
func (a arc) nearest(scope *nets.Scope, keypoints *graph.Node) *graph.Node {
	const steps = 3
	s := a.guess.Apply(scope, keypoints)
	for range steps {
		on, tangent := a.at(scope, s)
		s = graph.Add(s, graph.Div(nets.RowDot(graph.Sub(keypoints, on), tangent), graph.AddScalar(nets.RowDot(tangent, tangent), 1e-9)))
	}
	return s
}

// fitArc is the curve through keypoints that have about the given s. It also gives the share of their
// variance that lies off it, which is not below 1 if there is no such curve.
func fitArc(keypoints *numeric.Table, s []float64) (a arc, off float64) {
	const ridge, margin = 1e-12, 0.1
	columns := lsq.NewColumns(arcDegree+1+keypoints.Width, len(s))
	for i := range s {
		for n := range arcDegree + 1 {
			columns[n][i] = math.Pow(s[i], float64(n))
		}
		for c, x := range keypoints.Row(i) {
			columns[arcDegree+1+c][i] = float64(x)
		}
	}
	powers := lsq.Ridge(lsq.Gram(columns), arcDegree+1, ridge)
	if powers == nil {
		return a, math.Inf(1)
	}
	room := margin * (slices.Max(s) - slices.Min(s))
	a = arc{nets.WeightOf(powers, 1), linearMap(keypoints, &numeric.Table{Width: 1, Floats: numeric.Singles(s)}), slices.Min(s) - room, slices.Max(s) + room}

	mean, _ := numeric.Moments(keypoints)
	variance := math.SmallestNonzeroFloat64
	for i := range s {
		variance += float64(numeric.SquaredDistance(mean, keypoints.Row(i)))
		for c, x := range keypoints.Row(i) {
			miss := float64(x)
			for n := range arcDegree + 1 {
				miss -= columns[n][i] * powers.At(n, c)
			}
			off += miss * miss
		}
	}
	return a, off / variance
}

// lengths measures the curve from 0 to each s, by the midpoint rule, and gives them a mean of 0 and a spread of 1.
func (a arc) lengths(s []float32) []float64 {
	const parts = 16
	lengths, width := &numeric.Table{Width: 1, Floats: make([]float32, len(s))}, a.powers.Shape[1]
	for i, end := range s {
		for part := range parts {
			at, speed := float64(end)*(float64(part)+0.5)/parts, 0.0
			for c := range width {
				slope := 0.0
				for n := arcDegree; n > 0; n-- {
					slope = slope*at + float64(n)*float64(a.powers.Values[n*width+c])
				}
				speed += slope * slope
			}
			lengths.Floats[i] += float32(math.Sqrt(speed)) * end / parts
		}
	}
	mean, spread := numeric.Moments(lengths)
	for i, length := range lengths.Floats {
		lengths.Floats[i] = (length - mean[0]) / spread[0]
	}
	return numeric.Doubles(lengths.Floats)
}

// arcCoordinates describes keypoints by the distance along a curve, if they keep to one that does not
// turn back along their first principal component. Otherwise it gives the principal coordinates.
func arcCoordinates(keypoints *numeric.Table, principal coordinates) (coordinates, error) {
	const rounds, thin = 3, 0.002
	sample := numeric.Thin(keypoints, 3000)
	s, err := fit.Map(func(scope *nets.Scope, x *graph.Node) *graph.Node {
		return nets.Columns(principal.project(scope, x), 0, 1)
	}, sample)
	if err != nil {
		return principal, err
	}
	a, off := fitArc(sample, numeric.Doubles(s.Floats))
	for round := 0; round < rounds && off < 1; round++ {
		if s, err = fit.Map(a.nearest, sample); err != nil {
			return principal, err
		}
		a, off = fitArc(sample, a.lengths(s.Floats))
	}
	if !(off < thin) {
		return principal, nil
	}
	return coordinates{dimension: 1, project: a.nearest, unproject: func(scope *nets.Scope, s *graph.Node) *graph.Node {
		on, _ := a.at(scope, s)
		return on
	}}, nil
}
