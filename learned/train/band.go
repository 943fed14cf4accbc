package train

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/band"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// buildWithBand builds an outcome's model, and the same before any last fit to the held-out rows, or else
// nil. Both get the model's band, if it can have one.
func (j *training) buildWithBand(o *outcome) (model, before *learned.Model, err error) {
	sources := []*recipe.Model{o.model}
	if o.beforeRefit != nil {
		sources = append(sources, o.beforeRefit)
	}
	var recorded [2]*format.Model
	if err = parallel.Try(len(sources), func(i int) (err error) {
		recorded[i], err = sources[i].Record()
		return err
	}); err != nil {
		return nil, nil, err
	}
	last := recorded[0]
	build := func() {
		var built [2]*learned.Model
		if earlier := recorded[1]; earlier != nil {
			earlier.Band = last.Band
		}
		err = cmp.Or(err, parallel.Try(len(sources), func(i int) (err error) {
			built[i], err = recipe.Runnable(recorded[i])
			return err
		}))
		model, before = built[0], built[1]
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
