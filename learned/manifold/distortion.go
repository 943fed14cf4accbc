package manifold

import "math"

// Torn is the [Distortion] above which a map is taken to be torn or folded.
const Torn = 3

// Distortion says how badly a map from rows to codes keeps neighbours together. It is 1 where the
// two have the same neighbours, and below [Torn] for a smooth one-to-one map of a thousand or so
// [Landmarks].
//
// A tear sends neighbouring rows to distant codes. A fold, or a second winding, sends distant rows
// to neighbouring codes. Each is measured as the distance between the other side's neighbours over
// that between one's own, and the result is the larger. Distances are averaged in the fourth power,
// since few links cross a tear.
func Distortion(rows, codes [][]float64) float64 { return newJudge(rows).distortion(codes) }

// judge measures the distortion of many maps of the same rows.
type judge struct {
	rows [][]float64
	near [][]int
}

func newJudge(rows [][]float64) judge { return judge{rows, nearestOthers(rows)} }

func (j judge) distortion(codes [][]float64) float64 {
	near := nearestOthers(codes)
	tear := linkLengths(codes, j.near) / linkLengths(codes, near)
	fold := linkLengths(j.rows, near) / linkLengths(j.rows, j.near)
	if math.IsNaN(tear + fold) { // All the codes are the same.
		return math.Inf(1)
	}
	return math.Pow(max(tear, fold), 0.25)
}

// nearestOthers gives the indices of each point's nearest few others.
func nearestOthers(points [][]float64) [][]int {
	const few = 8
	finder := newFinder(points)
	near := make([][]int, len(points))
	for i, point := range points {
		if found := finder.neighbours(point, few+1); len(found) > 0 {
			near[i] = found[1:]
		}
	}
	return near
}

// linkLengths is the sum of the fourth powers of the distances from each point to those that near lists for it.
func linkLengths(points [][]float64, near [][]int) float64 {
	sum := 0.0
	for i, others := range near {
		for _, j := range others {
			d := squaredDistance(points[i], points[j])
			sum += d * d
		}
	}
	return sum
}
