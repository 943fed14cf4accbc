package recording

import (
	"math"
	"slices"
	"time"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// pauseFactor is how many times longer than nine in ten steps, and than all but one of the nearby
// steps, a step must be to end a run. nearby is how many are compared on each side.
const pauseFactor, nearby = 20, 4

// splitAtPauses cuts a run wherever the recording was paused.
func (r *reader) splitAtPauses(run dataset.Run) []dataset.Run {
	return r.withoutLoneRows(r.cutAtPauses(run.Name, []dataset.Run{run}))
}

func (r *reader) cutAtPauses(path string, runs []dataset.Run) []dataset.Run {
	var pieces []dataset.Run
	paused := 0.0
	for _, run := range runs {
		from := 0
		for _, i := range pauses(run.Times) {
			pieces, from = append(pieces, run.Slice(from, i)), i
			paused += run.Times[i] - run.Times[i-1]
		}
		if from > 0 {
			run = run.Slice(from, run.Len())
		}
		pieces = append(pieces, run)
	}
	if count := len(pieces) - len(runs); count > 0 {
		r.note(path, "split at %s, of %.4g s in all", words.Count(count, "pause"), paused)
	}
	return pieces
}

// pauses lists the rows that follow a pause. Long steps in a row are none, but a slower pace.
func pauses(times []float64) []int {
	if len(times) < 4 {
		return nil
	}
	var steps []float64
	for i, stride := 1, len(times)/10_000|1; i < len(times); i += stride {
		steps = append(steps, times[i]-times[i-1])
	}
	slices.Sort(steps)
	usual := steps[(len(steps)-1)*9/10]
	var rows []int
	for i := 1; i < len(times); i++ {
		step := times[i] - times[i-1]
		if step <= pauseFactor*usual {
			continue
		}
		// The longest of these is the step itself, or one still longer.
		around := sortedSteps(times[max(0, i-1-nearby):min(len(times), i+1+nearby)])
		if step > pauseFactor*around[len(around)-3] {
			rows = append(rows, i)
		}
	}
	return rows
}

// withoutLoneRows leaves out the runs of one row, which hold no motion. A forecast must still start
// from the last, and a recording that has nothing else keeps them, to be refused as too short.
func (r *reader) withoutLoneRows(runs []dataset.Run) []dataset.Run {
	var kept []dataset.Run
	for i, run := range runs {
		if run.Len() > 1 || i+1 == len(runs) && (r.model != nil || kept == nil) {
			kept = append(kept, run)
		}
	}
	if lone := len(runs) - len(kept); lone > 0 {
		r.note(runs[0].Name, "left out %s with no other near it in time", words.Count(lone, "row"))
	}
	return kept
}

// breakAtSummerTime begins a new run where dates with no zone skip an hour in the small hours of a
// Sunday in spring. That is how summer time begins, but it may also be an hour that was not logged.
func (r *reader) breakAtSummerTime(t *table) {
	if t.calendar == nil && t.Columns[t.time].Kind != sheet.Date {
		return
	}
	times, origin := t.run.Times, t.origin()
	for i := 2; i < len(times); i++ {
		before := times[i-1] - times[i-2]
		if math.Abs(times[i]-times[i-1]-3600-before) > before/2 {
			continue
		}
		at := time.Unix(int64(origin+times[i-1]), 0).UTC()
		if at.Weekday() == time.Sunday && at.Hour() < 3 && slices.Contains([]time.Month{time.March, time.April, time.September, time.October}, at.Month()) {
			t.breakAt(i)
			r.note(t.Path, "skips an hour on %s, perhaps for summer time, so a new run begins there", at.Format(time.DateOnly))
		}
	}
}
