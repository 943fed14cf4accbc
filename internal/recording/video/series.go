package video

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/dataset"
)

// Series is the frames of a folder in order, with what their names say of their times.
type Series struct {
	Names []string
	Timing
	// Reading says how the names were read, as in "decimal numbers". It is empty for a plain count.
	Reading string
}

// reading is one way to take a number from each name of a series.
type reading struct {
	values []float64
	tick   float64 // the value of the last digit written
	unit   string  // of time, if the names say so
	how    string  // for Series.Reading
}

// unevenness is how far the steps of the sorted values are from their median, in all, in such steps.
func (r reading) unevenness() (sum float64) {
	sorted := slices.Sorted(slices.Values(r.values))
	step := medianStep(sorted)
	for i := 1; i < len(sorted); i++ {
		sum += math.Abs((sorted[i]-sorted[i-1])/step - 1)
	}
	return math.Round(sum*1e4) / 1e4
}

// FindSeries picks the frames out of a folder's images: the largest family whose names differ only
// in their numbers. They are in the order of those numbers, and spaced as they are.
func FindSeries(dir string, images []string) (Series, error) {
	names, err := largestFamily(dir, images)
	if err != nil || len(names) == 1 {
		return Series{Names: names, Timing: evenTiming(1, 0)}, err
	}
	fields := slices.DeleteFunc(numberFields(names), func(r reading) bool { return slices.Min(r.values) == slices.Max(r.values) })
	// A time decides the order, wherever it stands in the name. Otherwise the first number does.
	keys := fields
	if i := slices.IndexFunc(fields, func(r reading) bool { return r.unit != "" && distinct(r.values) }); i >= 0 {
		keys = fields[i : i+1]
	}
	compare := func(a, b int) int {
		for _, key := range keys {
			if c := cmp.Compare(key.values[a], key.values[b]); c != 0 {
				return c
			}
		}
		return 0
	}
	order := dataset.Range(0, len(names))
	slices.SortStableFunc(order, compare)
	for i := 1; i < len(order); i++ {
		if compare(order[i-1], order[i]) == 0 {
			return Series{}, fmt.Errorf("%s holds two images with one number, %s and %s", dir, names[order[i-1]], names[order[i]])
		}
	}
	names = inOrder(names, order)
	for i := range keys {
		keys[i].values = inOrder(keys[i].values, order)
	}

	clock := clockReading(names)
	best, ok := bestReading(keys, clock)
	if !ok {
		return nestedSeries(dir, names, keys, clock)
	}
	s := Series{Names: names, Timing: Timing{Times: best.values, Unit: best.unit}, Reading: best.how}
	if s.regularize(best.tick); !increases(s.Times) {
		return Series{}, fmt.Errorf("%s holds images whose numbers are too close to tell apart, for their span from %s to %s", dir, names[0], names[len(names)-1])
	}
	return s, nil
}

func distinct(values []float64) bool { return increases(slices.Sorted(slices.Values(values))) }

func inOrder[T any](values []T, order []int) []T {
	ordered := make([]T, len(order))
	for i, from := range order {
		ordered[i] = values[from]
	}
	return ordered
}

// bestReading is the first field that rises from each frame to the next, or the clock if its steps are more even.
func bestReading(fields []reading, clock *reading) (reading, bool) {
	i := slices.IndexFunc(fields, func(r reading) bool { return increases(r.values) })
	if clock == nil || !increases(clock.values) || endsInCount(clock) {
		return fields[max(i, 0)], i >= 0
	}
	if i < 0 {
		return *clock, true
	}
	// 20240131_000001 and the names after it are valid dates for a while, but they count.
	counts := clock.unit == "" || medianStep(fields[i].values) == 1
	if a, b := fields[i].unevenness(), clock.unevenness(); a < b || a == b && counts {
		return fields[i], true
	}
	return *clock, true
}

// endsInCount reports whether what was read as a fraction of a second counts the frames instead:
// it goes up by one, and then jumps.
func endsInCount(clock *reading) bool {
	return clock.tick < 1 && medianStep(clock.values) < 1.5*clock.tick && clock.unevenness() > float64(len(clock.values))/4
}

// nestedSeries is frames whose last number begins again whenever an earlier one changes, as in
// take1_001 and take2_001. Each stretch is a run, unless a clock shows that it follows on.
func nestedSeries(dir string, names []string, fields []reading, clock *reading) (Series, error) {
	s := Series{Names: names, Timing: evenTiming(len(names), 0)}
	outer, count := fields[:len(fields)-1], fields[len(fields)-1].values
	step := medianStep(count)
	for i := 1; i < len(names); i++ {
		s.Times[i] = s.Times[i-1] + 1
		switch {
		case !slices.ContainsFunc(outer, func(r reading) bool { return r.values[i] != r.values[i-1] }):
			s.Times[i] += (count[i]-count[i-1])/step - 1
		case clock == nil || math.Floor(clock.values[i])-math.Floor(clock.values[i-1]) > 1:
			s.Restarts = append(s.Restarts, i)
		}
	}
	// With a few frames to a stretch, the last number names a camera or a channel.
	const fewestFrames = 5
	if runs := len(s.Restarts) + 1; runs > 1 && len(names) < fewestFrames*runs {
		return Series{}, manySeries(dir, names[0], names[1])
	}
	s.regularize(0)
	return s, nil
}

// String is the first few names, which show the order.
func (s Series) String() string {
	const shown = 3
	if len(s.Names) <= shown+1 {
		return strings.Join(s.Names, ", ")
	}
	return strings.Join(s.Names[:shown], ", ") + " … " + s.Names[len(s.Names)-1]
}
