package keypoints

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// A mark is a point that a model reports, as an affine map of the painter's keypoints. The painter
// may keep keypoints of its own in the air, since they only shape what it draws.

// keypoint is the mark that is keypoint k of width/2.
func keypoint(k, width int) nets.Dense {
	d := nets.Dense{Matrix: nets.Zeros(width, 2), Bias: nets.Zeros(2)}
	d.Matrix.Values[4*k], d.Matrix.Values[4*k+3] = 1, 1
	return d
}

// beside gives the points of all the marks, in order.
func beside(marks ...nets.Dense) nets.Dense {
	width := len(marks[0].Matrix.Values) / 2
	d := nets.Dense{Matrix: nets.Zeros(width, 2*len(marks)), Bias: nets.Zeros(2 * len(marks))}
	for i, mark := range marks {
		copy(d.Bias.Values[2*i:], mark.Bias.Values)
		for row := range width {
			copy(d.Matrix.Values[2*(row*len(marks)+i):], mark.Matrix.Values[2*row:][:2])
		}
	}
	return d
}

// affine is [nets.Dense.Apply] on the host.
func affine(d nets.Dense, x []float32) []float32 {
	y := slices.Clone(d.Bias.Values)
	for i, w := range d.Matrix.Values {
		y[i%len(y)] += w * x[i/len(y)]
	}
	return y
}

// tabulate applies d to each row of x.
func tabulate(d nets.Dense, x *numeric.Table) *numeric.Table {
	y := &numeric.Table{Width: len(d.Bias.Values)}
	for i := range x.Len() {
		y.Floats = append(y.Floats, affine(d, x.Row(i))...)
	}
	return y
}

// linearMap is the regression of y on x.
func linearMap(x, y *numeric.Table) nets.Dense {
	d := nets.Dense{Matrix: nets.Zeros(x.Width, y.Width), Bias: nets.Zeros(y.Width)}
	numeric.Regress(d.Matrix.Values, d.Bias.Values, x, y)
	return d
}

// untold is the typical distance of a path from its regression on known points.
func untold(known, path *numeric.Table) float64 {
	return floats.Norm(numeric.Regress(make([]float32, known.Width*path.Width), make([]float32, path.Width), known, path), 2)
}

// findMarks gives as few marks as show all the motion, each of them on what moves. Both tables have a
// row for each frame: of its keypoints, and of its moving pixels.
//
// Each keypoint climbs to the thick of the moving pixels by mean shift, and a mark is fitted to where
// it ends. Of the marks that then lie on those pixels, it takes the one whose path the earlier ones
// tell least of, until they tell all the paths. A body that is joined to none of them is never told.
func findMarks(keypoints, moving *numeric.Table) (marks []nets.Dense) {
	// These are in the units of keypoints, of which a picture is 6.4 across.
	const onObject, told, frames = 0.2, 0.05, 1000
	rows := numeric.Spaced(dataset.Range(0, keypoints.Len()), frames)
	keypoints, moving = numeric.PickRows(keypoints, rows), numeric.PickRows(moving, rows)
	// gap is the mean distance from the moving pixels to the point midway between two marks.
	gap := func(a, b nets.Dense) (mean float64) {
		for i := range rows {
			from, to := affine(a, keypoints.Row(i)), affine(b, keypoints.Row(i))
			mean += math.Sqrt(slices.Min(squaredDistances([]float32{(from[0] + to[0]) / 2, (from[1] + to[1]) / 2}, moving.Row(i)))) / float64(len(rows))
		}
		return mean
	}
	var candidates []nets.Dense
	var gaps, climbs []float64
	for k := range keypoints.Width / 2 {
		modes := tabulate(keypoint(k, keypoints.Width), keypoints)
		climb := 0.0
		for i := range rows {
			meanShift(modes.Row(i), moving.Row(i))
			climb += math.Sqrt(float64(numeric.SquaredDistance(modes.Row(i), keypoints.Row(i)[2*k:]))) / float64(len(rows))
		}
		mark := linearMap(keypoints, modes)
		candidates, gaps, climbs = append(candidates, mark), append(gaps, gap(mark, mark)), append(climbs, climb)
	}
	nothing := &numeric.Table{Width: 1, Floats: make([]float32, len(rows))}
	for {
		most, best := 0.0, slices.Index(gaps, slices.Min(gaps))
		for i, mark := range candidates {
			known := nothing
			if slices.ContainsFunc(marks, func(other nets.Dense) bool { return gap(mark, other) < onObject }) {
				known = tabulate(beside(marks...), keypoints)
			}
			// A keypoint that came from afar stops at the near side of a large part.
			if news := untold(known, tabulate(mark, keypoints)) / (1 + climbs[i]); gaps[i] < onObject && news > most {
				most, best = news, i
			}
		}
		if marks != nil && most < told || len(marks) == len(candidates) {
			return marks
		}
		marks = append(marks, candidates[max(0, best)])
	}
}

// squaredDistances are from a point to each of a frame's moving pixels.
func squaredDistances(point, pixels []float32) []float64 {
	squares := make([]float64, movingPixels)
	for i := range squares {
		squares[i] = float64(numeric.SquaredDistance(point, []float32{pixels[i], pixels[movingPixels+i]}))
	}
	return squares
}

// meanShift moves a point, a few times over, to the mean of the moving pixels under a Gaussian round it.
func meanShift(point, pixels []float32) {
	const steps, deviation = 6, 0.3
	for range steps {
		squares := squaredDistances(point, pixels)
		var x, y, total float64
		nearest := slices.Min(squares)
		for i, square := range squares {
			weight := math.Exp((nearest - square) / (2 * deviation * deviation))
			x, y, total = x+weight*float64(pixels[i]), y+weight*float64(pixels[movingPixels+i]), total+weight
		}
		point[0], point[1] = float32(x/total), float32(y/total)
	}
}
