package cli

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// mostSteps limits the model's steps between the times of --at, all told.
const mostSteps = 100_000_000

// schedule is when a forecast writes its rows, and when its inputs change.
type schedule struct {
	// rows is how many rows it writes, and rate how many a second on average.
	rows  int
	rate  float64
	stops iter.Seq[stop]
}

// stop is a moment at which a forecast takes a new input, writes a row, or does both.
type stop struct {
	// time is on the recording's clock, and dt is the seconds since the stop before.
	time, dt float64
	// input is nil where it stays as it was.
	input   []float64
	written bool
}

// evenSchedule has a row every interval after origin. first is any input at origin itself.
func evenSchedule(origin, interval float64, steps int, first []float64, inputs dataset.Table) schedule {
	return schedule{steps, 1 / interval, func(yield func(stop) bool) {
		if first != nil && !yield(stop{time: origin, input: first}) {
			return
		}
		for k := 0; k < steps && yield(stop{origin + float64(k+1)*interval, interval, inputs.Row(k), true}); k++ {
		}
	}}
}

// timedSchedule has a row at each of times. Each row of inputs is held from its own time in changes.
func timedSchedule(info learned.Info, origin float64, times, changes []float64, inputs dataset.Table) schedule {
	return schedule{len(times), frameRate(info, times), func(yield func(stop) bool) {
		now, slack := origin, sameTime(info, times)
		moveTo := func(time float64, input []float64, written bool) bool {
			dt := max(0, time-now)
			now += dt
			return yield(stop{time, dt, input, written})
		}
		next, _ := slices.BinarySearch(changes, origin-slack)
		for _, time := range times {
			for ; next < len(changes) && changes[next] <= time+slack; next++ {
				if !moveTo(min(changes[next], time), inputs.Row(next), false) {
					return
				}
			}
			if !moveTo(time, nil, true) {
				return
			}
		}
	}}
}

// sameTime is how many seconds apart two stamps of one moment may be, from rounding.
func sameTime(info learned.Info, times []float64) float64 {
	least := info.Interval
	for i := 1; i < len(times); i++ {
		least = min(least, times[i]-times[i-1])
	}
	return least / 1000
}

// scheduleAt makes the schedule of --at.
func (cmd *predictCmd) scheduleAt(c *console, model *learned.Model, end recording.End, d drive) (schedule, error) {
	info, origin := model.Info(), end.Time
	times, err := recording.ReadTimes(cmd.At, cmd.optionsFor(model, cmd.At), expectedBy(model), end)
	if err != nil {
		return schedule{}, err
	}
	if len(times) == 0 {
		return schedule{}, fmt.Errorf("%s has no time column: head it %q", cmd.At, cmp.Or(info.TimeName, "time"))
	}
	slack, last := sameTime(info, times), times[len(times)-1]
	if times[0] < origin-slack {
		return schedule{}, fmt.Errorf("%s, row 1: the time is %.6g s before the end of %s; give later times on its clock, or end it sooner with --to",
			cmd.At, origin-times[0], cmd.Recording)
	}
	if steps := (last - origin) / info.MaxStep; steps > mostSteps {
		return schedule{}, fmt.Errorf("%s ends %.6g s after %s, which takes %.3g of the model's steps of %.6g s, and the limit is %d million",
			cmd.At, last-origin, cmd.Recording, steps, info.MaxStep, mostSteps/1_000_000)
	}
	if info.Discrete && slices.ContainsFunc(times, func(t float64) bool { return math.Abs(math.Remainder(t-origin, info.MaxStep)) > info.MaxStep/50 }) {
		c.say("warning: this model moves in whole steps of %.6g s, so each time in %s gets the nearest step's values", info.MaxStep, cmd.At)
	}
	var changes []float64
	if cmd.Drive != "" {
		if changes, err = d.timesFor(c, times, origin, slack); err != nil {
			return schedule{}, err
		}
	}
	return timedSchedule(info, origin, times, changes, d.inputs), nil
}
