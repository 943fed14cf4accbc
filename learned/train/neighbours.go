package train

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/train/internal/fit"
)

// These study how the rows of a table lie among each other, by brute force on a sample of them.

func squaredDistance(a, b []float32) float32 {
	var sum float32
	for i, x := range a {
		sum += (x - b[i]) * (x - b[i])
	}
	return sum
}

// nearest is the row of t that is closest to point, and its distance.
func nearest(t *fit.Table, point []float32) (int, float64) {
	best, least := 0, float32(math.Inf(1))
	for i := range t.Len() {
		if d := squaredDistance(t.Row(i), point); d < least {
			best, least = i, d
		}
	}
	return best, math.Sqrt(float64(least))
}

// cluster runs a few rounds of k-means, and gives the centres and each point's distance to its own.
func cluster(points *fit.Table, count int) (*fit.Table, []float64) {
	const rounds = 4
	centres := thin(points, count)
	distances := make([]float64, points.Len())
	for round := 0; ; round++ {
		sums, members := make([]float32, len(centres.Floats)), make([]float32, centres.Len())
		for i := range distances {
			var own int
			own, distances[i] = nearest(centres, points.Row(i))
			members[own]++
			for j, x := range points.Row(i) {
				sums[own*points.Width+j] += x
			}
		}
		if round == rounds {
			return centres, distances
		}
		for i, sum := range sums {
			if n := members[i/points.Width]; n > 0 {
				centres.Floats[i] = sum / n
			}
		}
	}
}

// scattered picks up to count rows of t that lie far apart, so that rare poses count as much as
// common ones. Each is the farthest from all those before it.
func scattered(t *fit.Table, count int) []int {
	const leading = 24
	gaps := slices.Repeat([]float32{math.MaxFloat32}, t.Len())
	picked := []int{0}
	for len(picked) < min(count, t.Len()) {
		last, farthest := t.Row(picked[len(picked)-1]), 0
		for i := range gaps {
			if gaps[i] = min(gaps[i], squaredDistance(last[:min(leading, t.Width)], t.Row(i))); gaps[i] > gaps[farthest] {
				farthest = i
			}
		}
		picked = append(picked, farthest)
	}
	return picked
}

// folds reports whether the first kept columns of codes bring together poses that are far apart
// in the rest. It is the test of false nearest neighbours.
func folds(codes *fit.Table, kept int) bool {
	const steepest, noise, tolerated = 2, 0.05, 0.003
	folded := 0
	for i := range codes.Len() {
		point := codes.Row(i)
		neighbour, least := point, float32(math.Inf(1))
		for k := range codes.Len() {
			if d := squaredDistance(point[:kept], codes.Row(k)); d < least && k != i {
				neighbour, least = codes.Row(k), d
			}
		}
		if math.Sqrt(float64(squaredDistance(point[kept:], neighbour[kept:]))) > steepest*math.Sqrt(float64(least))+noise {
			folded++
		}
	}
	return float64(folded) > tolerated*float64(codes.Len())
}

// alongCurve reports whether the rows of t lie along a curve. There, a ball must be four times as
// wide to hold four times as many rows; on a surface, only twice as wide.
func alongCurve(t *fit.Table) bool {
	sample := thin(t, 2000)
	centres, few := thin(sample, 100), 2+sample.Len()/100
	growths, distances := make([]float64, centres.Len()), make([]float32, sample.Len())
	for i := range growths {
		for k := range distances {
			distances[k] = squaredDistance(centres.Row(i), sample.Row(k))
		}
		slices.Sort(distances)
		growths[i] = math.Sqrt(float64(distances[min(4*few, len(distances)-1)] / distances[few]))
	}
	slices.Sort(growths)
	return growths[len(growths)/2] > 3
}
