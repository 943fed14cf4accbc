package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/parallel"
)

// These study how the rows of a table lie among each other, by brute force on a sample of them.

// SquaredDistance is from a to the first len(a) values of b.
func SquaredDistance(a, b []float32) float32 {
	var sum float32
	for i, x := range a {
		sum += (x - b[i]) * (x - b[i])
	}
	return sum
}

// nearest is the row of t that is closest to point, and its distance.
func nearest(t *Table, point []float32) (int, float64) {
	best, least := 0, float32(math.Inf(1))
	for i := range t.Len() {
		if d := SquaredDistance(t.Row(i), point); d < least {
			best, least = i, d
		}
	}
	return best, math.Sqrt(float64(least))
}

// Farthest picks up to count of n points: the first, and then each time the one that is farthest from all those
// before. It never picks the same place twice. from gives the squared distance of every point from one of them.
func Farthest(n, count int, from func(point int) []float64) (picked []int) {
	gaps := slices.Repeat([]float64{math.Inf(1)}, n)
	for next := 0; len(picked) < min(count, n) && gaps[next] > 0; next = floats.MaxIdx(gaps) {
		picked = append(picked, next)
		for i, gap := range from(next) {
			if gap < gaps[i] {
				gaps[i] = gap
			}
		}
	}
	return picked
}

// pointsAJob is how many points a core finds the nearest rows for at a time.
const pointsAJob = 256

// Cluster runs a few rounds of k-means, and gives the centres and each point's distance to its own.
func Cluster(points *Table, count int) (*Table, []float64) {
	const rounds = 4
	centres := Thin(points, count)
	owners, distances := make([]int, points.Len()), make([]float64, points.Len())
	for round := 0; ; round++ {
		parallel.Spans(points.Len(), pointsAJob, func(from, to int) {
			for i := from; i < to; i++ {
				owners[i], distances[i] = nearest(centres, points.Row(i))
			}
		})
		sums, members := make([]float32, len(centres.Floats)), make([]float32, centres.Len())
		for i, own := range owners {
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

// Folds reports whether the first kept columns of codes bring together poses that are far apart
// in the rest. It is the test of false nearest neighbours.
func Folds(codes *Table, kept int) bool {
	const steepest, noise, tolerated = 2, 0.05, 0.003
	folded := 0
	for i := range codes.Len() {
		point := codes.Row(i)
		neighbour, least := point, float32(math.Inf(1))
		for k := range codes.Len() {
			if d := SquaredDistance(point[:kept], codes.Row(k)); d < least && k != i {
				neighbour, least = codes.Row(k), d
			}
		}
		if math.Sqrt(float64(SquaredDistance(point[kept:], neighbour[kept:]))) > steepest*math.Sqrt(float64(least))+noise {
			folded++
		}
	}
	return float64(folded) > tolerated*float64(codes.Len())
}

// Dimension estimates that of the surface on which the rows of t lie, from 1 to their width. In d
// dimensions a ball must be 4^(1/d) times as wide to hold four times as many rows. The balls hold a
// hundredth of the rows or more, so that a little noise does not count as a dimension.
func Dimension(t *Table) float64 {
	sample := Thin(t, 2000)
	centres, few := Thin(sample, 100), min(2+sample.Len()/100, sample.Len()-1)
	growths, distances := make([]float64, centres.Len()), make([]float32, sample.Len())
	for i := range growths {
		for k := range distances {
			distances[k] = SquaredDistance(centres.Row(i), sample.Row(k))
		}
		slices.Sort(distances)
		growths[i] = math.Sqrt(float64(distances[min(4*few, len(distances)-1)] / distances[few]))
	}
	slices.Sort(growths)
	if d := math.Log(4) / math.Log(growths[len(growths)/2]); d > 1 {
		return min(d, float64(t.Width))
	}
	return 1
}
