package learned

import (
	"image"

	"github.com/doppel/doppel/learned/internal/latent"
)

// Output writes what the state looks like into dst, of length [Info.OutputLen]: the recording's
// columns, or the pixels of a frame. An angle that was recorded wrapped is wrapped the same way.
func (t *Twin) Output(dst []float64) error {
	if !t.started {
		return ErrNoState
	}
	return t.outputOf(dst, t.state())
}

func (t *Twin) outputOf(dst, state []float64) error {
	if err := checkLength("the output", dst, t.model.outputLen()); err != nil {
		return err
	}
	observation := evaluate(t.decode, state)
	if t.resampler != nil {
		return t.resampler.PastePixels(dst, observation)
	}
	if !latent.Widen(t.row, observation) {
		return errNotFinite
	}
	for i := range dst {
		dst[i] = t.header.Outputs[i].FromTape(observation[i])
	}
	return nil
}

// OutputFrame is [Twin.Output] for a model of frames, into an image of size [Info.FrameSize].
func (t *Twin) OutputFrame(dst *image.RGBA) error {
	switch {
	case t.resampler == nil:
		return errNoFrames
	case dst == nil:
		return errNoImage
	case !t.started:
		return ErrNoState
	}
	return t.resampler.Paste(dst, evaluate(t.decode, t.state()))
}

// Keypoints writes x and y for each of the [Info.Keypoints] points that a model of frames
// follows, in pixels from the top left corner of a frame.
func (t *Twin) Keypoints(dst []float64) error {
	if !t.started {
		return ErrNoState
	}
	if err := checkLength("the list of keypoints", dst, 2*t.header.Keypoints); err != nil || len(dst) == 0 {
		return err
	}
	if !latent.Widen(dst, evaluate(t.keypoints, t.state())) {
		return errNotFinite
	}
	for i := 0; i < len(dst); i += 2 {
		dst[i], dst[i+1] = t.header.Framing.Locate(dst[i], dst[i+1])
	}
	return nil
}
