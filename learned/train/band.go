package train

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/band"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// buildWithBand builds an outcome's model, and the same before any last fit to the held-out rows, or else
// nil. Both get the model's band, if it can have one.
func (j *training) buildWithBand(o *outcome) (model, before *learned.Model, err error) {
	var last, earlier *format.Model
	if last, err = o.model.Record(); err == nil && o.beforeRefit != nil {
		earlier, err = o.beforeRefit.Record()
	}
	build := func() {
		if err == nil {
			model, err = recipe.Runnable(last)
		}
		if err == nil && earlier != nil {
			earlier.Band = last.Band
			before, err = recipe.Runnable(earlier)
		}
	}
	if build(); err != nil || !last.HasDynamics() || last.BandLen() == 0 || j.Context.Err() != nil {
		return model, before, err
	}
	j.Announce("calibrating the band")
	subject := band.Subject{Model: model, Unfitted: cmp.Or(before, model), Data: j.Data, Recorded: last, Bases: j.options.fields.bases}
	if last.Framing != nil {
		err = onKeypoints(&subject, o)
	}
	if err == nil {
		last.Band, err = band.Calibrate(j.Context, subject)
	}
	build()
	return model, before, err
}

// onKeypoints turns a subject of frames into one of their codes, which show as keypoints. No frame is then read again.
func onKeypoints(s *band.Subject, o *outcome) (err error) {
	ofFrames, info := s.Model, s.Model.Info()
	if s.Model, err = o.model.OfCodes().Build(); err != nil {
		return err
	}
	if s.Unfitted = s.Model; o.beforeRefit != nil {
		if s.Unfitted, err = o.beforeRefit.OfCodes().Build(); err != nil {
			return err
		}
	}
	s.Data, s.Shown = *o.model.Codes, 2*info.Keypoints
	s.NewShow = func() func(points, row []float64) {
		coder, whole, state := s.Model.NewTwin(), ofFrames.NewTwin(), make([]float64, info.State)
		return func(points, row []float64) {
			if errors.Join(coder.Embed(state[:info.Code], row), whole.SetState(state), whole.Keypoints(points)) != nil {
				copy(points, slices.Repeat([]float64{math.NaN()}, len(points)))
			}
		}
	}
	return nil
}
