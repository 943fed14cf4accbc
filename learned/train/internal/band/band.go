// Package band calibrates a model's band: how far measurements lie from its forecasts, by the horizon
// and by the history of the start. docs/bands.md gives the method.
//
// It runs a finished model through the calls that a host makes, so it suits whatever has won.
package band

import (
	"context"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Subject is a model of rows, with the data that it was trained on.
type Subject struct {
	// Model is the one that users get. Unfitted is the same before any fit to Data.Validation.
	Model, Unfitted *learned.Model
	Data            dataset.Split
	// Recorded is read only to tell what a step and a start cost.
	Recorded *format.Model
	// NewShow, if set, gives each goroutine a function that writes the Shown values that the band is on, given a
	// row. Otherwise the band is on the row.
	NewShow func() func(dst, row []float64)
	Shown   int
	// Bases are set where the model and its data are reduced, and the band is to be on the fields' cells.
	Bases field.Bases
}

// ownCurves is the most values that each have curves of their own.
const ownCurves = 16

// calibration is the work on one subject.
type calibration struct {
	Subject
	ctx  context.Context
	info learned.Info
	show func(dst, row []float64)
	// sizes are those of the groups of values, and periods those of the first values, where they wrap.
	sizes   []int
	periods []float64
	// histories are the rows of each start that is tried, the best last.
	histories []int
	horizons  horizons
	// memory is in intervals, and +Inf for a model that never forgets an error in its state.
	memory float64

	// The errors are of forecasts of held-out rows and of whole recordings, and of a frozen row. Those of
	// each shorter history are from the forecast that has the best.
	heldOut, whole, frozen samples
	// fits are from the final model's forecast to the unfitted one's, under new inputs.
	fits samples
	// starts are the states from which the forecasts so far began.
	starts [][]float64
	// distances are the trust scores along the forecasts.
	distances []float64
	short     []samples
	profile   profile
}

// Calibrate gives the subject's band, or nil if no row can be forecast or ctx is cancelled.
func Calibrate(ctx context.Context, s Subject) (*format.Band, error) {
	c := newCalibration(ctx, s)
	var whole, heldOut []piece
	rows, heldRows := 0, 0
	for _, r := range sequence.Recordings(s.Data) {
		first := max(c.info.MinHistory, min(c.info.History, r.Len()/2))
		if first < r.Len() {
			whole, rows = append(whole, piece{r.Run, first, r.Len()}), rows+r.Len()
		}
		if first = max(first, r.HeldFrom); first < r.HeldTo {
			heldOut, heldRows = append(heldOut, piece{r.Run, first, r.HeldTo}), heldRows+r.HeldTo-first
		}
	}
	if len(whole) == 0 {
		return nil, nil
	}
	count, steps := c.budget(rows)
	wholeTrials, heldTrials := plan(whole, count, steps), plan(heldOut, count, steps)
	c.horizons = newHorizons(slices.Concat(wholeTrials, heldTrials), c.info.Interval)
	c.memory = c.measureMemory(wholeTrials, steps/4)

	err := c.inShards(func(own shard) error {
		if err := own.run(s.Unfitted, heldTrials, own.heldOut, nil); err != nil {
			return err
		}
		own.compareFits(wholeTrials[:(len(wholeTrials)+1)/2])
		return own.run(s.Model, wholeTrials, own.whole, own.short)
	})
	if err != nil || ctx.Err() != nil {
		return nil, err
	}
	return c.band(float64(heldRows)), nil
}

func newCalibration(ctx context.Context, s Subject) *calibration {
	c := &calibration{Subject: s, ctx: ctx, info: s.Model.Info()}
	single := c.Shown
	if s.NewShow == nil {
		c.Shown, single = c.info.OutputLen, len(c.info.Outputs)
		for _, column := range c.info.Outputs {
			if c.periods = append(c.periods, 0); column.Wraps {
				c.periods[len(c.periods)-1] = column.Period
			}
		}
	}
	if s.Bases != nil {
		single -= s.Bases.Rank()
		c.periods = c.periods[:single]
		c.showCells(single)
	}
	if c.sizes = []int{single}; single <= ownCurves {
		c.sizes = slices.Repeat([]int{1}, single)
	}
	for _, b := range s.Bases {
		c.sizes = append(c.sizes, b.Len())
	}

	const mostHistories = 5
	least, best := float64(c.info.MinHistory), float64(c.info.History)
	ratio := max(2, math.Pow(best/least, 1.0/(mostHistories-1)))
	for rows := best; rows > 1.3*least; rows /= ratio {
		c.histories = append(c.histories, int(math.Round(rows)))
	}
	c.histories = append(c.histories, c.info.MinHistory, c.info.History)
	slices.Sort(c.histories)
	c.histories = slices.Compact(c.histories)
	return c
}

// budget is how many forecasts to make of the held-out rows, and how many steps they may take together.
// As many again are of whole recordings. It follows the tapes and not a clock, so that a seed gives one model.
func (c *calibration) budget(rows int) (count, steps int) {
	const (
		nanoseconds              = 8e8
		fewestTrials, mostTrials = 12, 96
		fewestSteps, stepsPerRow = 8000, 32
		// A wide forecast is decoded and compared at about so many of its rows.
		compared = 24
	)
	cost := func(t *tape.Tape) float64 { return 300 + 20*float64(len(t.Ops)) + t.Work()/4 }
	m := c.Recorded
	substeps, n := math.Ceil(m.Interval/m.MaxStep), float64(m.State)
	step := substeps * cost(m.Tapes.Step)
	start := float64(m.History-max(m.Recall, m.MinHistory)) * (step + substeps*(cost(m.Tapes.Jacobian)+20*n*n))
	count = int(min(max(nanoseconds/(start+compared*10*float64(c.Shown)), fewestTrials), mostTrials))
	return min(count, max(fewestTrials, rows/4)), int(min(max(nanoseconds/step, fewestSteps), stepsPerRow*float64(rows)))
}
