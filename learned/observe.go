package learned

import (
	"fmt"
	"image"
	"math"

	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/latent"
)

// Observe corrects the state by a noisy measurement of the outputs taken now, so that a twin
// which is stepped beside a live rig tracks it. Any inputs after the outputs become the present
// input. Without them, the measurement is taken to be under the input that is present already.
//
// It is an extended Kalman filter. It learns how noisy the measurements are, drops a lone wild
// one, allows for a rig that differs from the model, and picks the rig up again within a few calls
// if the state is badly wrong. A model with no dynamics simply takes the measurement's state.
//
// A model of frames steadies the frame first, and refuses one that does not show its scene with [frame.ErrLost].
func (t *Twin) Observe(row []float64) error {
	return t.observe(func(observation []float32) error {
		if err := t.loadOutputs(observation, row); err != nil || len(row) == t.model.outputLen() {
			return err
		}
		return scale(t.input, "the input", row[t.model.outputLen():], t.header.Inputs)
	})
}

// ObserveFrame is [Twin.Observe] for a model of frames, under the present input.
func (t *Twin) ObserveFrame(frame image.Image) error {
	return t.observe(func(observation []float32) error { return t.loadFrame(observation, frame) })
}

// observe corrects the state by what load writes. That may also put a new input in t.input.
func (t *Twin) observe(load func(observation []float32) error) error {
	loadScene := func(observation []float32) error {
		err := load(observation)
		if err == nil && t.resampler != nil && t.resampler.Lost() {
			return frame.ErrLost
		}
		return err
	}
	if t.tracker == nil {
		return t.reset(1, func(_ int, observation, input []float32) error {
			clear(input)
			return loadScene(observation)
		})
	}
	if !t.started {
		return ErrNoState
	}
	copy(t.input, t.present)
	code, err := t.code(loadScene)
	if err == nil {
		t.tracker.Observe(code, t.input)
		t.acceptInput()
	}
	return err
}

// Embed writes the code of one row, of length [Info.Code]: its place in the latent space. It
// neither needs nor changes the state.
func (t *Twin) Embed(code, row []float64) error {
	return t.embedInto(code, func(observation []float32) error { return t.loadOutputs(observation, row) })
}

// EmbedFrame is [Twin.Embed] for a model of frames.
func (t *Twin) EmbedFrame(code []float64, frame image.Image) error {
	return t.embedInto(code, func(observation []float32) error { return t.loadFrame(observation, frame) })
}

func (t *Twin) embedInto(dst []float64, load func(observation []float32) error) error {
	if err := checkLength("the code", dst, t.header.Code); err != nil {
		return err
	}
	code, err := t.code(load)
	if err == nil {
		latent.Widen(dst, code)
	}
	return err
}

// code embeds the observation that load writes. The result is valid until the twin's next call.
func (t *Twin) code(load func(observation []float32) error) ([]float32, error) {
	if err := load(t.embed.Input(0)); err != nil {
		return nil, err
	}
	t.embed.Run()
	code := t.embed.Output(0)
	if !latent.Widen(t.encoded[:len(code)], code) {
		return nil, errNotFinite
	}
	return code, nil
}

// loadOutputs makes an observation of a row of outputs, which its inputs may follow.
func (t *Twin) loadOutputs(observation []float32, row []float64) error {
	n := t.model.outputLen()
	if len(row) == n+len(t.input) {
		for i, v := range row[n:] {
			if math.IsNaN(v) {
				return fmt.Errorf("%q is NaN, which the model cannot take", t.header.Inputs[i].Name)
			}
		}
		row = row[:n]
	}
	if t.resampler != nil {
		return t.resampler.ShrinkPixels(observation, row)
	}
	if t.projector != nil {
		if err := t.project(row); err != nil {
			return err
		}
		row = t.row
	}
	return scale(observation, "the row", row, t.header.Outputs)
}

func (t *Twin) loadFrame(observation []float32, frame image.Image) error {
	if err := t.checkFrame(frame); err != nil {
		return err
	}
	return t.resampler.Shrink(observation, frame)
}
