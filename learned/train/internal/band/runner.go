package band

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/train/internal/freerun"
)

// runner is a free run, with its row and the values that it shows.
type runner struct {
	*freerun.Runner
	row, values []float64
}

func (c *calibration) newRunner(model *learned.Model) *runner {
	r := &runner{Runner: freerun.New(model), row: make([]float64, c.info.OutputLen)}
	if r.values = r.row; c.show != nil {
		r.values = make([]float64, c.Shown)
	}
	return r
}

// start follows so many rows before a trial, and reports whether it could.
func (r *runner) start(t piece, history int) bool { return r.Start(t.run, t.first, history) == nil }

// look is what a runner shows now, or nil if it is lost.
func (c *calibration) look(r *runner) []float64 {
	if r.Look(r.row); r.Lost {
		return nil
	}
	if c.show != nil {
		c.show(r.values, r.row)
	}
	return r.values
}

// perOctave is about how many rows of a forecast are compared in each octave of the horizon.
func (c *calibration) perOctave() int {
	if c.profile != nil {
		return 3
	}
	return 48
}

// run adds a model's errors on some trials to into. If there is a list of samples for each shorter
// history, it also adds how far the forecasts from those lie from that from the best.
func (c shard) run(model *learned.Model, trials []piece, into samples, short []samples) error {
	best, others := c.newRunner(model), make([]*runner, len(short))
	for k := range others {
		others[k] = c.newRunner(model)
	}
	random, frozen, shown := c.random, make([]float64, c.Shown), make([]float64, c.Shown)
	for i, t := range trials {
		if c.ctx.Err() != nil {
			return nil
		}
		if !c.takes(i) || !best.start(t, c.info.History) || copy(frozen, c.look(best)) == 0 {
			continue
		}
		state := make([]float64, model.Info().State)
		if err := best.State(state); err != nil {
			return err
		}
		c.starts = append(c.starts, state)
		// The shorter histories get half the trials, and are followed while their start can still matter.
		started := map[int]*runner{}
		for k, other := range others {
			if i%2 == 0 && other.start(t, c.histories[k]) {
				started[k] = other
			}
		}
		rows, row := t.compared(c.perOctave()), t.first-1
		for truth, err := range t.run.Rows(rows) {
			if err != nil {
				return err
			}
			for ; row < rows[0]; row++ {
				best.Reach(t.run, row+1)
				for _, other := range started {
					other.Reach(t.run, row+1)
				}
			}
			if rows = rows[1:]; c.show != nil {
				c.show(shown, truth)
				c.addRest(shown, t.run, row, random)
				truth = shown
			}
			horizon, forecast := t.horizon(row, c.info.Interval), c.look(best)
			pool := c.horizons.nearest(horizon)
			c.compare(into, pool, forecast, truth, random)
			c.compare(c.frozen, pool, frozen, truth, random)
			if forecast != nil && model == c.Model {
				c.distances = append(c.distances, best.Distance())
			}
			c.profile.add(c.calibration, forecast, frozen, truth)
			if forecast == nil || horizon > 4*c.memory || row-t.first > max(64, (trials[0].end-trials[0].first)/(1+i)) {
				clear(started)
			}
			for k := range others {
				if other := started[k]; other != nil {
					c.compare(short[k], pool, c.look(other), forecast, random)
				}
			}
		}
	}
	return nil
}

// measureMemory is the intervals in which the model forgets a nudge to its state, or +Inf if it does not
// within eight times the longest horizon, or so many steps. It goes round a trial's rows as often as that takes.
func (c *calibration) measureMemory(trials []piece, steps int) float64 {
	const nudge, forgotten = 0.03, 0.02
	plain, nudged := c.newRunner(c.Model), c.newRunner(c.Model)
	a, b := make([]float64, c.info.State), make([]float64, c.info.State)
	for _, t := range trials {
		if !plain.start(t, c.info.History) || plain.State(a) != nil {
			continue
		}
		random := rand.New(rand.NewPCG(3, 4))
		for i, spread := range c.Recorded.Filter.Spread {
			a[i] += nudge * spread * (0.5 + random.Float64()) * float64(1-2*random.IntN(2))
		}
		copy(nudged.Input, plain.Input)
		nudged.Lost = nudged.SetState(a) != nil
		var elapsed, peak, remembered float64
		for k := 0; k < steps && elapsed < 8*math.Pow(c.horizons.ratio, float64(c.horizons.count)); k++ {
			row := t.first + k%(t.end-t.first)
			plain.Reach(t.run, row)
			nudged.Reach(t.run, row)
			if plain.Lost || nudged.Lost || errors.Join(plain.State(a), nudged.State(b)) != nil {
				break
			}
			elapsed += (t.run.Times[row] - t.run.Times[row-1]) / c.info.Interval
			apart := floats.Distance(a[:c.info.Code], b[:c.info.Code], 2)
			if peak = max(peak, apart); apart > forgotten*peak || remembered == 0 {
				remembered = elapsed
			} else if elapsed > 2*remembered+float64(c.info.History+c.info.State) {
				return remembered
			}
		}
		break
	}
	return math.Inf(1)
}
