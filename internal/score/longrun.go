package score

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

const (
	// laps is how many times as long as the longest recording the long run is.
	laps = 10
	// longRuns is the most recordings that one starts from, and longRunSteps the steps that they share.
	longRuns, longRunSteps = 8, 50_000
)

// extent is the least and the greatest of some values.
type extent struct{ low, high float64 }

func noExtents(n int) []extent { return slices.Repeat([]extent{{math.Inf(1), math.Inf(-1)}}, n) }

func (e extent) width() float64 { return e.high - e.low }

func (e *extent) include(v float64) {
	if !math.IsNaN(v) {
		e.low, e.high = min(e.low, v), max(e.high, v)
	}
}

// beyond is e's value that lies farthest outside known, and by how many of known's widths it does.
func (e extent) beyond(known extent) (value, widths float64) {
	if known.low-e.low > e.high-known.high {
		return e.low, (known.low - e.low) / known.width()
	}
	return e.high, (e.high - known.high) / known.width()
}

// widen takes a forecast row or code into each part's extent. What is not finite counts as +Inf.
func (j *judge) widen(reach []extent, forecast []float64) {
	for c, v := range forecast {
		if math.IsNaN(v) {
			v = math.Inf(1)
		}
		reach[j.partOf(c)].include(v)
	}
}

// extents has each part's over tables.
func (j *judge) extents(tables ...dataset.Table) []extent {
	all := noExtents(j.parts())
	for _, table := range tables {
		for i, v := range table.Values {
			all[j.partOf(i%table.Columns)].include(v)
		}
	}
	return all
}

// runaway is a forecast that left the recorded range.
type runaway struct {
	run   string
	part  int
	value float64
}

// runawayIn is the first part of a forecast that is not finite, or is more than so many recorded
// ranges outside its own, or nil. An angle that goes round has no range.
func (j *judge) runawayIn(run string, reach []extent, widths float64) *runaway {
	for part, e := range reach {
		value, by := e.beyond(j.known[part])
		if math.IsInf(e.high, 1) || by > widths && !j.goesRound(part) && !j.isConstant(part) {
			return &runaway{run, part, value}
		}
	}
	return nil
}

// longRun runs the model for laps times the longest recording, from the starts of a few. It repeats
// each one's time steps and inputs. Nothing is known of where a system goes that is speeding up, or
// that its inputs are still driving away, as they do a battery, so those are spared.
func (j *judge) longRun(ctx context.Context, c course) (*runaway, error) {
	if c == speeding || c == drifting && j.driven {
		return nil, nil
	}
	longest := 0
	for _, run := range j.recordings.Runs {
		longest = max(longest, run.Len())
	}
	steps := min(laps*longest, max(4*longRunSteps, 2*longest))
	found := make([]*runaway, min(len(j.recordings.Runs), longRuns, max(1, longRunSteps/steps)))
	err := inParallel(ctx, len(found), func(_ context.Context, i int) (err error) {
		found[i], err = j.repeat(j.recordings.Runs[i*len(j.recordings.Runs)/len(found)], steps, c == drifting || j.driven)
		return err
	})
	if i := slices.IndexFunc(found, func(r *runaway) bool { return r != nil }); i >= 0 {
		return found[i], err
	}
	return nil, err
}

// repeat plays run for so many steps. Inputs that are played again need not cancel, so like a drift they
// let the forecast go on: a true integrator gains on each lap, and a free mass as the square of their number.
func (j *judge) repeat(run dataset.Run, steps int, goesOn bool) (*runaway, error) {
	rollout := NewRollout(j.model)
	seen, err := rollout.StartWithin(run, j.history)
	if errors.Is(err, learned.ErrHistory) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	read, values, shown := rollout.Output, make([]float64, len(j.info.Outputs)), len(j.info.Outputs)
	if j.info.HasFrames() {
		read, values, shown = rollout.State, make([]float64, j.info.State), j.info.Code
	}
	reach := noExtents(j.parts())
	for step := range steps {
		if rollout.AdvanceTo(run, 1+(seen-1+step)%(run.Len()-1)) != nil || read(values) != nil {
			fillWithGaps(values)
			j.widen(reach, values[:shown])
			break
		}
		j.widen(reach, values[:shown])
	}
	widths := 1.0
	if goesOn {
		widths = math.Pow(2+2*float64(steps)/float64(run.Len()), 2)
	}
	return j.runawayIn(run.Name, reach, widths), nil
}
