package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/dataset"
)

// A run's extent over that of its first half is about 1 if it stays in a range, and 2 in a steady drift.
const driftGrowth, speedingGrowth = 1.1, 2.2

// course is how the recordings leave a system.
type course int

const (
	inRange  course = iota
	drifting        // still on its way, steadily or ever more slowly
	speeding        // still on its way, ever faster
)

// course is that of the part which goes farthest. Runs vote by their rows.
func (j *judge) course(whole []*trial) course {
	votes, total := make([][speeding + 1]int, j.parts()), 0
	for _, t := range whole {
		total += t.truth.Len()
		for part, c := range j.coursesOf(t.truth) {
			for ; c > inRange && !j.goesRound(part); c-- {
				votes[part][c] += t.truth.Len()
			}
		}
	}
	farthest := inRange
	for _, v := range votes {
		for c, rows := range v {
			if 2*rows > total {
				farthest = max(farthest, course(c))
			}
		}
	}
	return farthest
}

// coursesOf has each part's in one run, by how much the second half adds to the extent of the first.
// A column that has turned only once and is still moving fast, as a thrown ball's height, is drifting too.
func (j *judge) coursesOf(run dataset.Table) []course {
	rows, courses := run.Len(), make([]course, j.parts())
	first, last := j.extents(run.Slice(0, rows/2+1)), j.extents(run.Slice(3*rows/4, rows))
	for part, all := range j.extents(run) {
		switch width := all.width(); {
		case width > speedingGrowth*first[part].width():
			courses[part] = speeding
		case width > driftGrowth*first[part].width(),
			j.isTable() && last[part].width() > width/2 && swings(run, part, width/4) <= 2:
			courses[part] = drifting
		}
	}
	return courses
}

// swings counts a column's rises and falls, in turn, of more than least.
func swings(run dataset.Table, column int, least float64) (count int) {
	since, direction := noExtents(1)[0], 0
	for i := range run.Len() {
		v := run.Row(i)[column]
		since.include(v)
		switch {
		case direction <= 0 && v > since.low+least:
			count, direction, since = count+1, 1, extent{v, v}
		case direction >= 0 && v < since.high-least:
			count, direction, since = count+1, -1, extent{v, v}
		}
	}
	return count
}

// isOneWay reports whether a table's column moves one way in the recordings, as a battery runs down,
// and so has no phase to lose: its mean in each quarter of a run is beyond that in the one before,
// and the steps between those means carry most of its variance.
func (j *judge) isOneWay(whole []*trial, part int) bool {
	if !j.isTable() || j.goesRound(part) {
		return false
	}
	votes := 0
	for _, t := range whole {
		var quarters [4]average
		var values []float64
		rows := t.truth.Len()
		for i := range rows {
			if v := t.truth.Row(i)[part]; !math.IsNaN(v) {
				quarters[4*i/rows].add(v)
				values = append(values, v)
			}
		}
		means := make([]float64, len(quarters))
		for i, quarter := range quarters {
			means[i] = quarter.value()
		}
		rises := slices.IsSorted(means)
		slices.Reverse(means)
		if (rises || slices.IsSorted(means)) && stat.PopVariance(means, nil) > stat.PopVariance(values, nil)/2 {
			votes += rows
		} else {
			votes -= rows
		}
	}
	return votes > 0
}
