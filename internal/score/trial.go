package score

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// A part is what gets a verdict of its own: a column of a table, a column beside fields, or the whole of a field or a frame.

// parts is how many there are.
func (j *judge) parts() int {
	if j.quantities != nil {
		return len(j.quantities.names)
	}
	if j.isTable() {
		return len(j.info.Outputs)
	}
	return 1
}

func (j *judge) isTable() bool {
	return !j.info.HasFrames() && j.quantities == nil && len(j.info.Outputs) <= WidestTable
}

// partOf is the part to which a column, or a coordinate of a frame's code, belongs.
func (j *judge) partOf(column int) int {
	if j.quantities != nil {
		return j.quantities.of[column]
	}
	return min(column, j.parts()-1)
}

// losses are sums of squared errors over so many values.
type losses struct {
	model, mean, frozen float64
	values              int
}

func (l *losses) add(other losses) {
	l.model, l.mean, l.frozen, l.values = l.model+other.model, l.mean+other.mean, l.frozen+other.frozen, l.values+other.values
}

// trial is one free run, beside the mean and the frozen row.
type trial struct {
	run string
	// octaves[k] has each part's losses over the first 2ᵏ rows, or all where there are fewer, and
	// seconds[k] is how long those last.
	octaves [][]losses
	seconds []float64
	// truth is the rows, or the frames' codes, and reach is each part's extent in the forecast.
	truth dataset.Table
	reach []extent
}

// at is the losses of a part over the first 2ᵏ rows.
func (t *trial) at(k, part int) losses { return t.octaves[min(k, len(t.octaves)-1)][part] }

// note records the sums so far, once row n of the forecast has been added to them.
func (t *trial) note(n int, sums []losses, seconds float64) {
	k := bits.Len(uint(n - 1))
	if k == len(t.octaves) {
		t.octaves, t.seconds = append(t.octaves, make([]losses, len(sums))), append(t.seconds, 0)
	}
	copy(t.octaves[k], sums)
	t.seconds[k] = seconds
}

// try runs the model free through each of runs. It leaves out those that it cannot start on.
func (j *judge) try(ctx context.Context, runs []dataset.Run) ([]*trial, error) {
	trials := make([]*trial, len(runs))
	err := inParallel(ctx, len(runs), func(ctx context.Context, i int) error {
		t, forecast := &trial{run: runs[i].Name, reach: noExtents(j.parts())}, j.tryRows
		if j.info.HasFrames() {
			forecast = j.tryFrames
		}
		err := forecast(ctx, t, runs[i])
		if errors.Is(err, learned.ErrHistory) {
			return nil
		}
		trials[i] = t
		return err
	})
	return slices.DeleteFunc(trials, func(t *trial) bool { return t == nil }), err
}

func (j *judge) tryRows(ctx context.Context, t *trial, run dataset.Run) error {
	rollout := NewRollout(j.model)
	seen, err := rollout.StartWithin(run, j.history)
	if err != nil {
		return err
	}
	t.truth = run.Outputs
	forecast, frozen, sums := make([]float64, len(j.mean)), slices.Clone(j.mean), make([]losses, j.parts())
	hold(frozen, lastKnown(run.Outputs.Slice(0, seen)))
	finite := true
	for i := seen; i < run.Len(); i++ {
		if finite = finite && rollout.AdvanceTo(run, i) == nil && rollout.Output(forecast) == nil; !finite {
			fillWithGaps(forecast)
		}
		j.widen(t.reach, forecast)
		for c, truth := range run.Outputs.Row(i) {
			if math.IsNaN(truth) {
				continue
			}
			squared := func(guess []float64) float64 {
				e := difference(guess[c], truth, j.turns[c])
				return e * e
			}
			sums[j.partOf(c)].add(losses{squared(forecast), squared(j.mean), squared(frozen), 1})
		}
		t.note(i-seen+1, sums, run.Times[i]-run.Times[seen-1])
	}
	return ctx.Err()
}

// tryFrames takes its losses from the pixels, less the noise, and its extents from the codes.
func (j *judge) tryFrames(ctx context.Context, t *trial, run dataset.Run) error {
	trace := &Trace{every: 1}
	o, err := j.forecast(ctx, run, trace)
	if err != nil {
		return err
	}
	t.truth = trace.Codes
	sums := make([]losses, 1)
	for i := range o.rows() {
		aboveNoise := func(forecaster int) float64 { return max(0, float64(o.errors[forecaster][i])-j.baselines.Noise) }
		sums[0].add(losses{aboveNoise(ofModel), aboveNoise(ofMean), aboveNoise(ofFrozen), 1})
		j.widen(t.reach, trace.ForecastCodes.Row(i))
		t.note(i+1, sums, o.lead(i+1))
	}
	return nil
}

// restarts cuts runs into about count pieces, each with its history before it. Their forecasts do not
// overlap, and have at most rows rows in all. It is nil where the runs are already so many.
func restarts(runs []dataset.Run, count, history, rows int) []dataset.Run {
	if len(runs) >= count {
		return nil
	}
	total := 0
	for _, run := range runs {
		total += max(0, run.Len()-history)
	}
	var pieces []dataset.Run
	for _, run := range runs {
		free := run.Len() - history
		n := min(free, (free*count+total/2)/max(1, total))
		for i := range n {
			from, to := i*free/n, (i+1)*free/n
			pieces = append(pieces, run.Slice(from, history+min(to, from+max(1, rows/count))))
		}
	}
	return pieces
}
