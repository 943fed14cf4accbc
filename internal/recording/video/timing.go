package video

import (
	"cmp"
	"math"
	"slices"
)

// Timing says when the frames of a clip were taken.
type Timing struct {
	// Times increase from 0.
	Times []float64
	// Unit is that of Times, such as "s" or "ms". It is empty where they give only the spacing.
	Unit string
	// Restarts are the frames at which the clock or the numbering begins again.
	Restarts []int
	// Dropped counts the frames that are missing from the usual spacing.
	Dropped int
	// Mended are the frames whose stamps were repeated or out of order, and so are interpolated.
	Mended []int
}

// evenTiming is that of n frames, rate a second. A rate of 0 is unknown.
func evenTiming(n int, rate float64) Timing {
	t := Timing{Times: make([]float64, n)}
	for i := range t.Times {
		t.Times[i] = float64(i) / cmp.Or(rate, 1)
	}
	if rate > 0 {
		t.Unit = "s"
	}
	return t
}

// stampedTiming is that of frames with stamps in seconds, which are NaN where a frame has none.
// rates are those that the file declares, of which the first stands in for stamps that are of no use.
func stampedTiming(stamps []float64, tick float64, rates ...float64) Timing {
	step := medianStep(stamps)
	// Frames may come faster than the ticks, and then only the rate tells them apart.
	last := len(stamps) - 1
	if step == 0 || rates[0]*tick > 1.01 && math.Abs(stamps[last]-stamps[0]-float64(last)/rates[0]) <= tick {
		return evenTiming(len(stamps), rates[0])
	}
	t := Timing{Times: slices.Clone(stamps), Unit: "s"}
	t.dropDisorder(step)
	interpolate(t.Times, step)
	// A stream copied out of Matroska keeps its milliseconds, however fine its new ticks are.
	t.regularize(max(tick, 1e-3), rates...)
	return t
}

// dropDisorder makes NaN of each time that does not increase. Where the next few go on from the
// earlier time the clock has restarted, and all that follow are moved to carry on one step later.
func (t *Timing) dropDisorder(step float64) {
	const few = 4
	last, lastAt, shift := math.Inf(-1), 0, 0.0
	for i, stamp := range t.Times {
		switch now := stamp + shift; {
		case math.IsNaN(stamp):
			continue
		case now > last:
			last = now
		case now < last && t.Times[min(i+few, len(t.Times)-1)]+shift < last:
			last += float64(i-lastAt) * step
			shift, t.Restarts = last-stamp, append(t.Restarts, i)
		default:
			t.Times[i] = math.NaN()
			t.Mended = append(t.Mended, i)
			continue
		}
		t.Times[i], lastAt = last, i
	}
}

// interpolate spreads NaN times evenly between their neighbours, and those at an end by step.
func interpolate(times []float64, step float64) {
	known := -1
	for i, time := range times {
		if math.IsNaN(time) {
			continue
		}
		between := step
		if known >= 0 {
			between = (time - times[known]) / float64(i-known)
		}
		for k := known + 1; k < i; k++ {
			times[k] = time - float64(i-k)*between
		}
		known = i
	}
	for k := known + 1; k < len(times); k++ {
		times[k] = times[k-1] + step
	}
}

// regularize counts increasing times from 0, and counts the dropped frames. Times that are an even
// grid but for being rounded to tick are put back on it, at one of rates if it fits.
func (t *Timing) regularize(tick float64, rates ...float64) {
	times, last, first := t.Times, len(t.Times)-1, t.Times[0]
	for i := range times {
		times[i] -= first
	}
	if last == 0 {
		return
	}
	step := medianStep(times)
	counted, nearest := make([]float64, len(times)), make([]float64, len(times))
	for i := range last {
		counted[i+1] = counted[i] + max(1, math.Round((times[i+1]-times[i])/step))
	}
	// snap moves the times to slots/rate, if none is further from there than rounding explains.
	snap := func(slots []float64, rate, rounding float64) bool {
		for i := range times {
			if !(math.Abs(slots[i]/rate-times[i]) <= rounding) || i > 0 && slots[i] <= slots[i-1] {
				return false
			}
		}
		for i := range times {
			times[i] = slots[i] / rate
		}
		t.Dropped = int(slots[last]) - last
		return true
	}
	for _, rate := range rates {
		for i := range times {
			nearest[i] = math.Round(times[i] * rate)
		}
		if medianStep(nearest) == 1 && snap(nearest, rate, min(1.01*tick, 0.51/rate)) {
			return
		}
	}
	if !snap(counted, counted[last]/times[last], min(1.01*tick, 0.34*step)) {
		t.Dropped = loneGaps(times, step)
	}
}

// loneGaps counts the frames missing from uneven times: those in a step of whole usual steps, between two usual ones.
func loneGaps(times []float64, usual float64) (missing int) {
	steps := func(i int) float64 { return (times[i+1] - times[i]) / usual }
	for i := 1; i+2 < len(times); i++ {
		if whole := math.Round(steps(i)); whole > 1 && max(math.Abs(steps(i-1)-1), math.Abs(steps(i)-whole), math.Abs(steps(i+1)-1)) < 0.25 {
			missing += int(min(whole, MaxFrames)) - 1
		}
	}
	return missing
}

// medianStep is the lower median of the rises from one value to the next, or 0 if there are none.
func medianStep(values []float64) float64 {
	var steps []float64
	for i := 1; i < len(values); i++ {
		if step := values[i] - values[i-1]; step > 0 {
			steps = append(steps, step)
		}
	}
	if steps == nil {
		return 0
	}
	slices.Sort(steps)
	return steps[(len(steps)-1)/2]
}

func increases[T int64 | float64](values []T) bool {
	for i := 1; i < len(values); i++ {
		if !(values[i] > values[i-1]) {
			return false
		}
	}
	return true
}
