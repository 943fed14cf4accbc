package score

import (
	"errors"
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// Rollout is a twin running free on a recording's clock and inputs.
type Rollout struct {
	*learned.Twin
	// Input is the present input, which drives the next step.
	Input []float64
	// quantum is a discrete model's step, and owed the time that it has yet to take.
	quantum, owed float64
}

// NewRollout is a rollout of model that has not yet started.
func NewRollout(model *learned.Model) *Rollout {
	r := &Rollout{Twin: model.NewTwin()}
	if info := model.Info(); info.Discrete {
		r.quantum = info.MaxStep
	}
	return r
}

// Start puts the twin at the end of history, driven by its last known inputs.
func (r *Rollout) Start(history dataset.Run) error {
	r.Input, r.owed = lastKnown(history.Inputs), 0
	return r.Follow(history)
}

// StartWithin starts from run's first history rows, or from more where gaps or a faster rate make
// those too few. It returns how many it took, or an error wrapping [learned.ErrHistory] if
// that would leave no row to forecast.
func (r *Rollout) StartWithin(run dataset.Run, history int) (int, error) {
	for rows := history; rows < run.Len(); rows += max(1, (rows-history)/4) {
		if err := r.Start(run.Slice(0, rows)); !errors.Is(err, learned.ErrHistory) {
			return rows, err
		}
	}
	return 0, learned.ErrHistory
}

// Advance moves on by dt seconds under the held input, and then holds next, except where that
// has gaps. The outputs are then those under next. A discrete model keeps within half of its own
// step of the clock.
func (r *Rollout) Advance(dt float64, next []float64) error {
	if r.quantum > 0 {
		r.owed += dt
		dt = max(0, math.Round(r.owed/r.quantum)) * r.quantum
		r.owed -= dt
	}
	if dt > 0 {
		if err := r.Step(dt, r.Input); err != nil {
			return err
		}
	}
	hold(r.Input, next)
	return r.SetInput(r.Input)
}

// AdvanceTo moves on from row i−1 of run to row i.
func (r *Rollout) AdvanceTo(run dataset.Run, i int) error {
	return r.Advance(run.Times[i]-run.Times[i-1], run.Inputs.Row(i))
}
