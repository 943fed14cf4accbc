package score

import (
	"context"
	"errors"
	"image"
	"image/draw"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// Decoding is most of the cost, so only one frame in sampleEvery is decoded where no valid time
// depends on it: for the reconstruction, and for the linear baseline once it is lost.
const sampleEvery = 4

// PixelMSE is the mean squared difference of two frames of one size, over all pixels and their
// red, green and blue, with values from 0 to 1.
func PixelMSE(a, b *image.RGBA) float64 {
	size := a.Rect.Size()
	sum := 0
	for y := range size.Y {
		p, q := a.Pix[y*a.Stride:][:4*size.X], b.Pix[y*b.Stride:][:4*size.X]
		for i := 0; i+4 <= len(p); i += 4 {
			u, v := p[i:i+4:i+4], q[i:i+4:i+4]
			red, green, blue := int(u[0])-int(v[0]), int(u[1])-int(v[1]), int(u[2])-int(v[2])
			sum += red*red + green*green + blue*blue
		}
	}
	return float64(sum) / (3 * 255 * 255 * float64(size.X) * float64(size.Y))
}

// Steadied is set with its frames as model sees them, which is what it forecasts.
func Steadied(model *learned.Model, set dataset.Set) dataset.Set {
	runs := slices.Clone(set.Runs)
	for i, run := range runs {
		runs[i].Frames = model.Steadied(run.Frames)
	}
	return set.With(runs)
}

// frameScorer compares true frames with what states and codes decode to.
type frameScorer struct {
	twin    *learned.Twin
	state   []float64
	decoded *image.RGBA
}

func (e *evaluation) newFrameScorer() *frameScorer {
	return &frameScorer{e.model.NewTwin(), make([]float64, e.info.State), e.newFrame()}
}

func (e *evaluation) newFrame() *image.RGBA {
	return image.NewRGBA(image.Rectangle{Max: e.info.FrameSize})
}

// error is that of the frame which a code decodes to. It is +Inf for one that the model refuses as not finite.
func (s *frameScorer) error(code []float64, truth *image.RGBA) float64 {
	if copy(s.state, code); s.twin.SetState(s.state) != nil {
		return math.Inf(1)
	}
	return s.shown(s.twin, truth)
}

// shown is the error of the frame that a twin shows, under its present input.
func (s *frameScorer) shown(twin *learned.Twin, truth *image.RGBA) float64 {
	if twin.OutputFrame(s.decoded) != nil {
		return math.Inf(1)
	}
	return PixelMSE(s.decoded, truth)
}

// forecastFrames scores the forecasts of run's frames from seen onwards, in one pass over them.
func (e *evaluation) forecastFrames(ctx context.Context, o *outcome, rollout *Rollout, run dataset.Run, seen int) error {
	scorer, frozen := e.newFrameScorer(), e.newFrame()
	code, linearCode, state := make([]float64, e.info.Code), make([]float64, e.info.Code), make([]float64, e.info.State)
	history := dataset.Run{Times: run.Times[:seen], Inputs: run.Inputs.Slice(0, seen)}
	var linear *linearRun
	linearError, linearLost := 0.0, false
	var path latentPath
	o.misses = newMisses(e.info.Keypoints)
	i := -1
	for filmed, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		i++
		steady, movement, err := scorer.twin.SteadyFrame(filmed)
		if err == nil {
			err = rollout.EmbedFrame(code, steady)
		}
		if err != nil {
			return err
		}
		truth := steady.RGBA
		o.camera.Add(movement)
		path.add(run.Times[i], code)
		if i < seen {
			appendRow(&history.Outputs, code)
			if i == seen-1 {
				copyFrame(frozen, truth)
				o.misses.freeze(scorer, code)
				linear = e.startLinear(history)
			}
			continue
		}

		finite, err := o.advance(rollout, run, i)
		if fillWithGaps(state); finite {
			err = rollout.State(state)
		}
		if err != nil {
			return err
		}
		o.band.addFrame(rollout.Twin, finite, scorer, code)
		record := func(forecaster int, mse float64) { o.errors[forecaster] = append(o.errors[forecaster], float32(mse)) }
		if finite {
			record(ofModel, scorer.shown(rollout.Twin, truth))
		} else {
			record(ofModel, math.Inf(1))
		}
		record(ofMean, PixelMSE(e.baselines.meanFrame, truth))
		record(ofFrozen, PixelMSE(frozen, truth))
		if linear != nil {
			linear.forecast(linearCode, run, i)
			if !linearLost || (i-seen)%sampleEvery == 0 {
				linearError = scorer.error(linearCode, truth)
				linearLost = linearLost || linearError > e.loosest
			}
			record(ofLinear, linearError)
		} else {
			linearCode = nil
		}
		o.misses.add(scorer, code, rollout.Twin, finite, linearCode)
		if (i-seen)%sampleEvery == 0 {
			o.reconstruction.add(scorer.error(code, truth))
		}
		if o.trace.wants(i - seen) {
			o.trace.Times = append(o.trace.Times, o.lead(i-seen+1))
			o.trace.add(nil, nil, code, state[:len(code)])
		}
	}
	o.continuity = path.continuity()
	return nil
}

func copyFrame(dst *image.RGBA, src image.Image) {
	draw.Draw(dst, dst.Rect, src, src.Bounds().Min, draw.Src)
}
