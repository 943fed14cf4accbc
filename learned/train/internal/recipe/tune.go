package recipe

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/region"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// tuning is how a model is started from a history.
type tuning struct {
	// rows is the fewest that a start takes, and history the number that make the best.
	rows, history int
	// drift multiplies the filter's process noise.
	drift float64
}

func (u tuning) apply(m *Model) *Model {
	tuned := *m
	tuned.Dynamics, tuned.Header.History = m.StartFrom(u.rows), u.history
	tuned.Header.Filter.Process = numeric.Scaled(m.Header.Filter.Process, u.drift)
	return &tuned
}

// Tune chooses the start and the filter of an entry that asks for that, by the judge's forecasts.
// It gives the entry so tuned, which passes its tuning on to any refit. If ctx is cancelled, it soon
// gives the entry as it was.
func (t *Table) Tune(ctx context.Context, e *Entry) *Entry {
	if e.StartFrom == nil || e.Built == nil || ctx.Err() != nil {
		return e
	}
	// A start must take a second row if one leaves a large error, and two halve it. A longer history must gain a little.
	const large, worthwhile, longestHistory = 0.1, 0.995, 1024
	loss := func(u tuning, rows int) float64 {
		built, err := u.apply(e.Model).Build()
		if err != nil || ctx.Err() != nil {
			return math.Inf(1)
		}
		return t.Judge.Error(built, rows)
	}
	best := tuning{1, e.Header.History, 1}
	if one := t.Judge.Error(e.Built, 1); one > large && e.Header.State > e.Header.Code && loss(tuning{2, 2, 1}, 2) < one/2 {
		best.rows = 2
	}
	recalled := max(best.rows, e.Header.Recall)
	if e.Header.Recall > 0 {
		// Such a model filters only if that beats taking its rows as they are, which is far quicker.
		const filtered = 16
		best.history = recalled
		if tried := (tuning{best.rows, recalled + filtered, slices.Max(e.Header.Filter.Measurement)}); e.Header.State <= filtered && loss(tried, tried.history) < 0.95*e.Warm {
			best = tried
		}
	} else {
		// What the model asks for is not cut short, since a long dead time needs it all.
		best.history = max(recalled, min(max(64, 2*best.history), max(longestHistory, best.history), t.All.Longest()/2))
	}
	if best.history > recalled {
		least := loss(best, best.history)
		for _, factor := range []float64{0.1, 10} {
			for tried, steps := best, 0; steps < 4; steps++ {
				tried.drift *= factor
				l := loss(tried, tried.history)
				if !(l < worthwhile*least) {
					break
				}
				best, least = tried, l
			}
		}
		if built, err := best.apply(e.Model).Build(); err == nil {
			for more := (best.history - recalled) / 2; best.history > recalled && ctx.Err() == nil; more /= 2 {
				l := t.Judge.Error(built, recalled+more)
				if !(worthwhile*l < least) {
					break
				}
				best.history, least = recalled+more, min(least, l)
			}
		}
	}
	if ctx.Err() != nil {
		return e
	}

	tuned := best.apply(e.Model)
	if refit := e.Refit; refit != nil {
		tuned.Refit = func(series *sequence.Series) *Model {
			if m := refit(series); m != nil {
				return best.apply(m)
			}
			return nil
		}
	}
	return t.Enter(tuned)
}

// followed is the states of a twin that observes a sample of the recordings, from the end of its
// best history on.
func (t *Table) followed(model *learned.Model) region.States {
	const pieceRows = 512
	info := model.Info()
	var pieces []sequence.Recording
	rows := 0
	for _, r := range t.recordings {
		for from := 0; from < r.Len(); from += pieceRows {
			first := max(0, from-info.History)
			pieces = append(pieces, sequence.Recording{Run: r.Slice(first, min(from+pieceRows, r.Len())), HeldFrom: r.HeldFrom - first, HeldTo: r.HeldTo - first})
		}
		rows += r.Len()
	}
	pieces = sequence.Sample(pieces, rows, region.Samples)
	all, heldOut, rest := make([][]float32, len(pieces)), make([][]float32, len(pieces)), make([][]float32, len(pieces))
	parallel.For(len(pieces), func(i int) {
		piece, twin, state := pieces[i], model.NewTwin(), make([]float64, info.State)
		err := learned.ErrHistory
		for k := info.MinHistory - 1; k < piece.Len(); k++ {
			if err != nil {
				err = twin.Follow(piece.Slice(max(0, k+1-info.MinHistory), k+1))
			} else if err = twin.Step(piece.Times[k]-piece.Times[k-1], piece.Inputs.Row(k-1)); err == nil {
				// A row with gaps is refused, and the twin runs on.
				_ = twin.Observe(slices.Concat(piece.Outputs.Row(k), piece.Inputs.Row(k)))
			}
			if errors.Join(err, twin.State(state)) == nil && (piece.First == 0 || k >= info.History) {
				own, part := numeric.Singles(state), rest
				if piece.HeldFrom <= k && k < piece.HeldTo {
					part = heldOut
				}
				all[i], part[i] = append(all[i], own...), append(part[i], own...)
			}
		}
	})
	joined := func(states [][]float32) *numeric.Table {
		return &numeric.Table{Width: info.State, Floats: slices.Concat(states...)}
	}
	return region.States{Train: joined(all), HeldOut: joined(heldOut), Rest: joined(rest)}
}

// Finish is a tuned entry's model, with the region that it has seen.
func (t *Table) Finish(e *Entry) *Model {
	if e.StartFrom == nil {
		return e.Model
	}
	m := *e.Model
	m.Region = t.followed(e.Built)
	return &m
}
