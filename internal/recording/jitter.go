package recording

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/words"
)

// Rows arrive in bursts if there are at least minBursts, of no more than maxBurst rows on average.
const minBursts, maxBurst = 8, 256

// spreadBursts spreads rows that were stamped as they arrived, several at a time, as over USB or a
// network. The outputs then move no further between the bursts than within them.
func (r *reader) spreadBursts(t *table) {
	spreadRows := 0
	for from, to := range t.spans() {
		times := t.run.Times[from:to]
		if !t.arriveInBursts(from, to) {
			continue
		}
		for i, last, short := 1, times[0], shortStep(times); i < len(times); i++ {
			if step := times[i] - last; step < short {
				last, times[i] = times[i], times[i-1]
			} else {
				last = times[i]
			}
		}
		spread(times, 0)
		spreadRows += len(times)
	}
	if spreadRows > 0 {
		r.note(t.Path, "its stamps come in bursts while its values move steadily, so %s are spread evenly", words.Count(spreadRows, "row"))
	}
}

// shortStep is the longest step within a burst: half the mean step.
func shortStep(times []float64) float64 {
	return (times[len(times)-1] - times[0]) / float64(2*len(times))
}

func (t *table) arriveInBursts(from, to int) bool {
	times, outputs := t.run.Times[from:to], t.run.Outputs.Slice(from, to)
	short := shortStep(times)
	inBurst := func(i int) bool { return times[i]-times[i-1] < short }
	lone := 0
	var waits []float64 // for each row of a burst
	for i, start := 1, 0; i < len(times); i++ {
		if !inBurst(i) {
			if i-start > 1 {
				waits = append(waits, (times[i]-times[start])/float64(i-start))
			} else {
				lone++
			}
			start = i
		}
	}
	// A solver that adapts its steps also moves as far in each. But its long steps come in a row, and
	// its rows do not come at a steady rate from one burst to the next.
	slices.Sort(waits)
	if n := len(waits); n < minBursts || lone > n || len(times) > maxBurst*n || waits[n/4] < short || waits[3*n/4] > 4*short {
		return false
	}
	// Only an output that moves smoothly, by more than its noise, can tell.
	shown := false
	for _, k := range t.measures[:min(len(t.measures), maxWitnesses)] {
		var inside, between, bend meanSize
		for i := 1; i+1 < len(times); i++ {
			step := outputs.Row(i)[k] - outputs.Row(i - 1)[k]
			if bend.add(bendAt(outputs, i, k)); inBurst(i) {
				inside.add(step)
			} else {
				between.add(step)
			}
		}
		if between.value() > 1.5*inside.value() {
			return false
		}
		shown = shown || bend.value() < 0.7*inside.value()
	}
	return shown
}

// evenRoundedStamps spaces rows evenly whose stamps were rounded, as 400 a second are to 0, 2, 5, 7 ms.
func (r *reader) evenRoundedStamps(t *table) {
	evened := 0
	for from, to := range t.spans() {
		times := t.run.Times[from:to]
		if onlyRounded(times) && t.smootherIfEven(from, to) {
			floats.Span(times, times[0], times[len(times)-1])
			evened += len(times)
		}
	}
	if evened > 0 {
		r.note(t.Path, "its stamps are rounded, so %s are spaced evenly", words.Count(evened, "row"))
	}
}

// onlyRounded reports whether times take steps of two lengths, a tick apart, and all lie within a tick
// of a straight line. A tick of under a fiftieth of the step does no harm, and is not looked for.
func onlyRounded(times []float64) bool {
	if len(times) < rangeRows {
		return false
	}
	mean := (times[len(times)-1] - times[0]) / float64(len(times)-1)
	short, long, stray := mean, mean, 0.0
	for i := 1; i < len(times); i++ {
		short, long = min(short, times[i]-times[i-1]), max(long, times[i]-times[i-1])
		stray = max(stray, math.Abs(times[i]-times[0]-mean*float64(i)))
	}
	tick := long - short
	for i := 1; i < len(times); i++ {
		if step := times[i] - times[i-1]; min(step-short, long-step) > tick/100 {
			return false
		}
	}
	// A lone long step is a dropped row.
	rarer := min(mean-short, long-mean) / tick
	return tick > mean/50 && tick < 1.01*short && stray < 1.01*tick && rarer > 0.05
}

// smootherIfEven reports whether the outputs bend less if their rows are evenly spaced than at their stamps.
func (t *table) smootherIfEven(from, to int) bool {
	times, outputs := t.run.Times[from:to], t.run.Outputs.Slice(from, to)
	mean, gain := (times[len(times)-1]-times[0])/float64(len(times)-1), 0.0
	for _, k := range t.measures[:min(len(t.measures), maxWitnesses)] {
		slope := func(i int) float64 { return (outputs.Row(i)[k] - outputs.Row(i - 1)[k]) / (times[i] - times[i-1]) }
		var even, stamped meanSize
		for i := 1; i+1 < len(times); i++ {
			even.add(bendAt(outputs, i, k))
			stamped.add(mean * (slope(i+1) - slope(i)))
		}
		if ratio := stamped.value() / even.value(); ratio >= 0 {
			gain += math.Log(ratio)
		}
	}
	return gain > 0
}
