package learned

import (
	"image"

	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Output writes what the state looks like under the present input into dst, of length
// [Info.OutputLen]: the recording's columns and the cells of any fields, or the pixels of a frame. An angle that was recorded
// wrapped is wrapped the same way.
func (t *Twin) Output(dst []float64) error {
	if !t.started {
		return ErrNoState
	}
	return t.write(dst, t.show(t.decode, t.state(), t.present))
}

// Decode is the inverse of [Twin.Embed]: it writes what a code looks like, as [Twin.Output] does.
// It neither needs nor changes the state, and adds no feed-through.
func (t *Twin) Decode(dst, code []float64) error {
	observation, err := t.decodeCode(code)
	if err != nil {
		return err
	}
	return t.write(dst, observation)
}

func (t *Twin) decodeCode(code []float64) ([]float32, error) {
	if err := checkNumbers("the code", code, t.header.Code); err != nil {
		return nil, err
	}
	clear(t.decode.Input(0))
	latent.Narrow(t.decode.Input(0), code)
	t.decode.Run()
	return t.decode.Output(0), nil
}

// write converts an observation to the recording's units, or to its size of frame.
func (t *Twin) write(dst []float64, observation []float32) error {
	if err := checkLength("the output", dst, t.model.outputLen()); err != nil {
		return err
	}
	if t.resampler != nil {
		return t.resampler.PastePixels(dst, observation)
	}
	if !latent.Widen(t.row, observation) {
		return errNotFinite
	}
	row := dst
	if t.projector != nil {
		row = t.row
	}
	for i := range row {
		row[i] = t.header.Outputs[i].FromTape(observation[i])
	}
	if t.projector != nil {
		t.expand(dst)
	}
	return nil
}

// OutputFrame is [Twin.Output] for a model of frames, into an image of size [Info.FrameSize].
func (t *Twin) OutputFrame(dst *image.RGBA) error {
	if err := t.checkFrame(dst); err != nil {
		return err
	}
	if !t.started {
		return ErrNoState
	}
	return t.resampler.Paste(dst, t.show(t.decode, t.state(), t.present))
}

// DecodeFrame is [Twin.Decode] for a model of frames.
func (t *Twin) DecodeFrame(dst *image.RGBA, code []float64) error {
	if err := t.checkFrame(dst); err != nil {
		return err
	}
	observation, err := t.decodeCode(code)
	if err != nil {
		return err
	}
	return t.resampler.Paste(dst, observation)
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
	if !latent.Widen(dst, t.show(t.keypoints, t.state(), t.present)) {
		return errNotFinite
	}
	for i := 0; i < len(dst); i += 2 {
		dst[i], dst[i+1] = t.header.Framing.Locate(dst[i], dst[i+1])
	}
	return nil
}

// show runs a tape that reads a state's code, with any feed-through added to that code.
func (t *Twin) show(m *tape.Machine, state []float64, input []float32) []float32 {
	seen := m.Input(0)
	latent.Narrow(seen, state)
	if t.header.FeedThrough {
		for i, v := range t.tracker.Direct(state, input) {
			seen[i] += v
		}
	}
	m.Run()
	return m.Output(0)
}

func (t *Twin) checkFrame(img image.Image) error {
	if t.resampler == nil {
		return errNoFrames
	}
	switch img {
	case nil, (*image.RGBA)(nil), frame.Steady{}:
		return errNoImage
	}
	return nil
}
