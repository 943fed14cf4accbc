package learned

import (
	"image"
	"iter"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

// SteadyFrame gives a frame as the model sees it: from the camera of [Model.Background], under that light, and with
// the background in place of what is left out. That is what [Twin.OutputFrame] forecasts. It also says how far the
// frame's camera and light were from those.
//
// The result is valid until the twin is given another frame. Any twin of the model takes it as a frame, and
// does not steady it again. So [Twin.ObserveFrame] cannot tell that it was lost: see [frame.Movement.Check].
func (t *Twin) SteadyFrame(img *image.RGBA) (frame.Steady, frame.Movement, error) {
	if err := t.checkFrame(img); err != nil {
		return frame.Steady{}, frame.Movement{}, err
	}
	return t.resampler.Steady(img)
}

// Vantage is a camera that stands still where that of a run of frames was at its end. It shows the model's frames from there.
func (m *Model) Vantage(run dataset.Run) (*frame.Vantage, error) {
	if m.file.Framing == nil {
		return nil, errNoFrames
	}
	if run.Frames == nil {
		return nil, errNoImage
	}
	twin, code, drawn := m.NewTwin(), make([]float64, m.file.Code), m.file.Framing.BackgroundImage()
	return m.file.Framing.NewVantage(run, func(steady frame.Steady) (*image.RGBA, error) {
		if err := twin.EmbedFrame(code, steady); err != nil {
			return nil, err
		}
		return drawn, twin.DecodeFrame(drawn, code)
	})
}

// Framing says how a model of frames steadies and crops them, and what it leaves out. It is nil for any other model.
// Do not change it.
func (m *Model) Framing() *frame.Framing { return m.file.Framing }

// Steadied is frames as [Twin.SteadyFrame] gives them. For a model that is not of frames, it is the frames themselves.
func (m *Model) Steadied(frames dataset.Frames) dataset.Frames {
	if m.file.Framing == nil {
		return frames
	}
	return steadied{frames, m}
}

type steadied struct {
	dataset.Frames
	model *Model
}

func (s steadied) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		resampler := s.model.resampler().Clone()
		for img, err := range s.Frames.Read(indices) {
			var steady frame.Steady
			if err == nil {
				steady, _, err = resampler.Steady(img)
			}
			if !yield(steady.RGBA, err) || err != nil {
				return
			}
		}
	}
}
