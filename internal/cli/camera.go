package cli

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"iter"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

// sayMovement says what steadying undid in some frames, if anything.
func sayMovement(c *console, m frame.Movement) {
	if undone := m.String(); undone != "" {
		c.say("steadied the frames: %s", undone)
	}
	warnOfLost(c, m)
}

func warnOfLost(c *console, m frame.Movement) {
	if m.Lost > 0 {
		c.say("warning: %d of %s do not show the scene that the model knows", m.Lost, words.Count(m.Frames, "frame"))
	}
}

// findVantage puts a forecast's camera where that of past was at its end, unless that shows another scene.
func (cmd *predictCmd) findVantage(f *forecast, model *learned.Model, past dataset.Run) (err error) {
	if past.Frames == nil {
		return nil
	}
	if f.vantage, err = model.Vantage(past); err != nil {
		return err
	}
	if err := f.vantage.Seen.Check(); err != nil && !cmd.Extrapolate {
		return fmt.Errorf("at its end, %w; film as in training, train on these frames, or give --extrapolate", err)
	}
	sayMovement(f.console, f.vantage.Seen)
	return nil
}

// shownFrom is steady frames as seen from a vantage.
func shownFrom(v *frame.Vantage, frames iter.Seq2[*image.RGBA, error]) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for img, err := range frames {
			if err == nil {
				img = v.Show(img)
			}
			if !yield(img, err) {
				return
			}
		}
	}
}

// drawLeftOut writes a run's last frame as it was filmed, beside that frame as the model sees it, if the model leaves anything
// out. The second is dim where the background stands in, and has a box round each bystander.
func drawLeftOut(path string, model *learned.Model, run dataset.Run) error {
	f := model.Framing()
	if f.Bystanders == nil && f.Region.Empty() {
		return nil
	}
	for filmed, err := range run.Frames.Read([]int{run.Len() - 1}) {
		if err != nil {
			return err
		}
		steady, _, err := model.NewTwin().SteadyFrame(filmed)
		if err != nil {
			return err
		}
		seen := heldFrames(nil).push(steady.RGBA, 1)[0]
		for _, strip := range f.Blank.Strips(f.Size) {
			draw.Draw(seen, strip.Add(seen.Rect.Min), image.NewUniform(color.RGBA{A: 140}), image.Point{}, draw.Over)
		}
		for _, b := range f.Bystanders {
			drawBox(seen, b.Box.Inset(1).Add(seen.Rect.Min))
		}
		sheet := plots.Panes([]string{"filmed", "seen; dim is left out"}, filmed, seen)
		return atomicfile.Write(path, func(w io.Writer) error { return png.Encode(w, sheet) })
	}
	return nil
}
