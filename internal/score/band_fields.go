package score

import (
	"context"
	"errors"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// bandOfFields scores the band of a whole model with fields. That takes the cells themselves, so it is done on
// evenly spaced rows of the runs, as many as have about sampledValues in all. It is nil if there is none to score.
func (e *evaluation) bandOfFields(ctx context.Context, model *learned.Model, whole, reduced dataset.Set) (*BandScore, error) {
	const sampledValues, fewestRows = 1 << 23, 4
	info := model.Info()
	if e.band == 0 || info.BandLen == 0 || whole.Fields == nil {
		return nil, nil
	}
	tally, periods := newBandTally(info, e.band), wrapPeriods(info.Outputs)
	rows := max(fewestRows, sampledValues/info.BandLen/len(whole.Runs))
	rollout := NewRollout(model)
	for r, run := range reduced.Runs {
		seen, err := rollout.StartWithin(run, e.history)
		if errors.Is(err, learned.ErrHistory) {
			continue
		} else if err != nil {
			return nil, err
		}
		free := run.Len() - seen
		sampled := make([]int, min(rows, free))
		for k := range sampled {
			sampled[k] = seen + (2*k+1)*free/(2*len(sampled))
		}
		finite := true
		for truth, err := range whole.Runs[r].Rows(sampled) {
			if err := errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			for ; seen <= sampled[0]; seen++ {
				finite = finite && rollout.AdvanceTo(run, seen) == nil
			}
			tally.add(rollout.Twin, finite, truth, periods)
			sampled = sampled[1:]
		}
	}
	return pooledBand([]*outcome{{band: tally}}, e.quantities.names), nil
}
