package numeric

import (
	"math"
	"slices"
)

// IntrinsicDimension is Levina and Bickel's estimate of the dimension of the surface on which
// points lie: the inverse of the mean of log(rₖ/rᵢ), where rᵢ is the distance to a point's i'th
// nearest neighbour.
func IntrinsicDimension(points *Table) int {
	const samples, neighbours = 1000, 20
	points = Thin(points, samples)
	sum, count := 0.0, 0.0
	for i := range points.Len() {
		var squares []float64
		for k := range points.Len() {
			if d := SquaredDistance(points.Row(i), points.Row(k)); d > 0 {
				squares = append(squares, float64(d))
			}
		}
		slices.Sort(squares)
		for k, last := 0, min(neighbours, len(squares))-1; k < last; k++ {
			sum, count = sum+math.Log(squares[last]/squares[k])/2, count+1
		}
	}
	if !(sum > 0) {
		return 1
	}
	return int(max(1, min(float64(points.Width), math.Round(count/sum))))
}

// These study how the rows of a table lie among each other, by brute force on a sample of them.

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

// Cluster runs a few rounds of k-means, and gives the centres and each point's distance to its own.
func Cluster(points *Table, count int) (*Table, []float64) {
	const rounds = 4
	centres := Thin(points, count)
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

// Scattered picks up to count rows of t that lie far apart, so that rare poses count as much as
// common ones. Each is the farthest from all those before it.
func Scattered(t *Table, count int) []int {
	const leading = 24
	gaps := slices.Repeat([]float32{math.MaxFloat32}, t.Len())
	picked := []int{0}
	for len(picked) < min(count, t.Len()) {
		last, farthest := t.Row(picked[len(picked)-1]), 0
		for i := range gaps {
			if gaps[i] = min(gaps[i], SquaredDistance(last[:min(leading, t.Width)], t.Row(i))); gaps[i] > gaps[farthest] {
				farthest = i
			}
		}
		picked = append(picked, farthest)
	}
	return picked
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

// AlongCurve reports whether the rows of t lie along a curve. There, a ball must be four times as
// wide to hold four times as many rows; on a surface, only twice as wide.
func AlongCurve(t *Table) bool {
	sample := Thin(t, 2000)
	centres, few := Thin(sample, 100), 2+sample.Len()/100
	growths, distances := make([]float64, centres.Len()), make([]float32, sample.Len())
	for i := range growths {
		for k := range distances {
			distances[k] = SquaredDistance(centres.Row(i), sample.Row(k))
		}
		slices.Sort(distances)
		growths[i] = math.Sqrt(float64(distances[min(4*few, len(distances)-1)] / distances[few]))
	}
	slices.Sort(growths)
	return growths[len(growths)/2] > 3
}
