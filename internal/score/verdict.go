package score

import (
	"context"
	"errors"
	"fmt"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

const (
	// meanMargin is the share of the mean's squared error that a model must get under. Any
	// model that answers the mean is a little under or over it by chance.
	meanMargin = 0.95
	// validMargin is how many times as long as the trivial baselines a model must stay valid.
	validMargin = 1.5
	restarts    = 8
)

// ErrNotLearned says that a model is of no use on held-out data.
var ErrNotLearned = errors.New("training failed")

// Judge returns an error wrapping [ErrNotLearned] if model, whose report on set this is, is not
// finite or is no better than the mean.
//
// A good model of a chaotic system, or of a long recording, loses phase in the end and then has
// up to twice the mean's error. So one that does not beat the mean over whole runs still passes
// if, from several starts, it stays valid for longer than both the mean and the frozen row do.
func Judge(ctx context.Context, model *learned.Model, set dataset.Set, report *Report) error {
	if len(report.Stopped) > 0 {
		return fmt.Errorf("%w: %s", ErrNotLearned, report.Stopped[0])
	}
	if report.beatsMean() {
		return nil
	}
	if report.Kind != Reconstruction {
		if report.outlastsBaselines() && report.Runs >= restarts {
			return nil
		}
		short := pieces(set, restarts, report.History+max(60, 2*report.History))
		again, err := Evaluate(ctx, model, short, Options{History: report.History})
		if err != nil {
			return err
		}
		if again.beatsMean() || again.outlastsBaselines() {
			return nil
		}
	}
	return fmt.Errorf("%w: on held-out data the model is no better than the mean", ErrNotLearned)
}

func (r *Report) beatsMean() bool {
	return float64(r.Model.MSE)-r.Noise < meanMargin*(float64(r.Mean.MSE)-r.Noise)
}

func (r *Report) outlastsBaselines() bool {
	return r.Model.Valid.Time > validMargin*max(r.Mean.Valid.Time, r.Frozen.Valid.Time)
}
