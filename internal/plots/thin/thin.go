// Package thin chooses the few points of a long curve that draw the same picture as all of them.
//
// Taking every n'th point will not do: it misses peaks, and misses other ones for each curve that
// starts its count elsewhere. Within one column of pixels, a curve is known by where it enters,
// its least and greatest value, and where it leaves.
package thin

import "math"

// Each calls keep, in order, for those of the points from from up to to that are worth drawing: at
// most four of each run of points that share a column of pixels. Point gives x in pixels and y in
// any unit. A y that is NaN is kept only at an end of its run, so a gap shows if it reaches the
// edge of a pixel.
func Each(from, to int, point func(i int) (x, y float64), keep func(i int)) {
	var c column
	for i := from; i < to; i++ {
		x, y := point(i)
		if x = math.Floor(x); i == from || x != c.x {
			if i > from {
				c.finish(i-1, keep)
			}
			c = column{x: x, first: i, lowest: i, highest: i, low: math.Inf(1), high: math.Inf(-1)}
		}
		if y < c.low {
			c.lowest, c.low = i, y
		}
		if y > c.high {
			c.highest, c.high = i, y
		}
	}
	if from < to {
		c.finish(to-1, keep)
	}
}

// column is a run of points in one column of pixels.
type column struct {
	x, low, high           float64
	first, lowest, highest int
}

func (c column) finish(last int, keep func(int)) {
	kept := -1
	for _, i := range [...]int{c.first, min(c.lowest, c.highest), max(c.lowest, c.highest), last} {
		if i != kept {
			keep(i)
			kept = i
		}
	}
}
