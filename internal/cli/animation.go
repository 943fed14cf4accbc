package cli

import (
	"errors"
	"image"
	"path/filepath"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

const (
	animatedRuns   = 4
	animatedFrames = 600 // of the recordings, over all runs
)

// animate writes the first few runs as truth, forecast and their difference side by side. For a
// model with no dynamics the reconstruction takes the forecast's place. Beside it goes a picture of what is left out, if anything is.
func animate(c *console, path string, model *learned.Model, set dataset.Set, r *score.Report) error {
	if err := drawLeftOut(filepath.Join(filepath.Dir(path), "left-out.png"), model, set.Runs[0]); err != nil {
		return err
	}
	writer, err := recording.CreateFrames(path, frameRate(model.Info(), set.Runs[0].Times))
	if err != nil {
		return err
	}
	defer writer.Discard()
	runs := set.Runs[:min(animatedRuns, len(set.Runs))]
	for _, run := range runs {
		err := animateRun(c, writer, model, run.Slice(0, min(run.Len(), r.History+animatedFrames/len(runs))), r.History)
		// The report has already named the runs that are too short, or that diverge.
		if err != nil && !errors.Is(err, learned.ErrHistory) && !errors.Is(err, learned.ErrDiverged) {
			return err
		}
	}
	return writer.Commit()
}

func animateRun(c *console, writer recording.FrameWriter, model *learned.Model, run dataset.Run, history int) (err error) {
	info, rollout := model.Info(), score.NewRollout(model)
	i, label := 0, "reconstruction"
	if info.HasDynamics() {
		label = "forecast"
		if i, err = rollout.StartWithin(run, history); err != nil {
			return err
		}
	}
	guess := image.NewRGBA(image.Rectangle{Max: info.FrameSize})
	difference := image.NewRGBA(guess.Rect)
	for truth, err := range model.Steadied(run.Frames).Read(dataset.Range(i, run.Len())) {
		if err := errors.Join(err, c.ctx.Err()); err != nil {
			return err
		}
		if info.HasDynamics() {
			err = rollout.AdvanceTo(run, i)
		} else {
			err = rollout.ObserveFrame(frame.Steady{RGBA: truth})
		}
		if err := errors.Join(err, rollout.OutputFrame(guess)); err != nil {
			return err
		}
		subtract(difference, truth, guess)
		if err := writer.Add(plots.Panes([]string{"truth", label, "difference"}, truth, guess, difference)); err != nil {
			return err
		}
		i++
	}
	return nil
}

// subtract makes dst white where a and b agree, and darker by their largest difference in any colour.
func subtract(dst, a, b *image.RGBA) {
	for y := range dst.Rect.Dy() {
		out, p, q := dst.Pix[y*dst.Stride:], a.Pix[y*a.Stride:], b.Pix[y*b.Stride:]
		for i := 0; i < 4*dst.Rect.Dx(); i += 4 {
			var apart uint8
			for c := i; c < i+3; c++ {
				apart = max(apart, max(p[c], q[c])-min(p[c], q[c]))
			}
			out[i], out[i+1], out[i+2], out[i+3] = 255-apart, 255-apart, 255-apart, 255
		}
	}
}
