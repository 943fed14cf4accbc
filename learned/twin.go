package learned

import (
	"fmt"
	"math"

	"github.com/doppel/doppel/learned/field"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Twin is one running copy of a model. Use it from one goroutine at a time.
type Twin struct {
	model  *Model
	header *format.Header

	// These share their memory: each is filled, run and read before another is touched.
	embed, encode, decode, distance, keypoints, recall *tape.Machine
	// resampler is nil unless the model is of frames.
	resampler *frame.Resampler
	// projector is nil unless it has fields.
	projector *field.Projector

	// tracker holds the state of a model with dynamics, and still that of any other.
	tracker *latent.Tracker
	still   []float64
	started bool
	// present is the scaled input that acts now.
	present []float32

	// These are scratch, as long as an input, a row of outputs and a state.
	input        []float32
	row, encoded []float64
}

// NewTwin makes a twin, and allocates all that it will ever need. It has no state until
// [Twin.Reset] or [Twin.SetState].
func (m *Model) NewTwin() *Twin {
	h := &m.file.Header
	machines := tape.NewMachines(m.embed, m.encode, m.decode, m.distance, m.keypoints, m.recall)
	t := &Twin{
		model: m, header: h,
		embed: machines[0], encode: machines[1], decode: machines[2], distance: machines[3], keypoints: machines[4], recall: machines[5],
		present: make([]float32, len(h.Inputs)),
		input:   make([]float32, len(h.Inputs)), row: make([]float64, len(h.Outputs)), encoded: make([]float64, h.State),
	}
	if h.Framing != nil {
		t.resampler = m.resampler().Clone()
	}
	if h.Bases != nil {
		t.projector = h.Bases.NewProjector()
	}
	if m.dynamics != nil {
		t.tracker = m.dynamics.NewTracker(h.Filter)
	} else {
		t.still = make([]float64, h.State)
	}
	return t
}

// Step advances the twin by dt seconds with the input held. The input is nil for a model with
// none. A dt longer than [Info.MaxStep] is split evenly, so the path does not depend on the rate
// of the calls. A discrete-time model takes only whole multiples of its step.
func (t *Twin) Step(dt float64, input []float64) error {
	if err := t.prepareStep(input); err != nil {
		return err
	}
	if err := t.tracker.Step(dt, t.input); err != nil {
		return err
	}
	t.acceptInput()
	return nil
}

// SetInput sets the present input without moving time. [Twin.Distance] counts that input, and
// with [Info.FeedThrough] the outputs follow it at once. It is otherwise the last input given to
// [Twin.Step], [Twin.Reset], [Twin.Follow] or [Twin.Observe], and at first the mean of training.
func (t *Twin) SetInput(input []float64) error {
	if err := scale(t.input, "the input", input, t.header.Inputs); err != nil {
		return err
	}
	t.acceptInput()
	return nil
}

// acceptInput makes the scratch input the present one.
func (t *Twin) acceptInput() { copy(t.present, t.input) }

// Linearize writes the Jacobians of the step that [Twin.Step] would take, and does not take it.
// They are stored row by row: a is ∂next/∂state, State × State, and b is ∂next/∂input, State ×
// inputs, in the inputs' own units. For a model with no inputs b is nil.
func (t *Twin) Linearize(a, b []float64, dt float64, input []float64) error {
	if err := t.prepareStep(input); err != nil {
		return err
	}
	n, inputs := t.header.State, t.header.Inputs
	if err := checkLength("the matrix a", a, n*n); err != nil {
		return err
	}
	if err := checkLength("the matrix b", b, n*len(inputs)); err != nil {
		return err
	}
	byState, byInput, err := t.tracker.Linearize(dt, t.input)
	if err != nil {
		return err
	}
	copy(a, byState)
	for i, v := range byInput {
		b[i] = v / inputs[i%len(inputs)].Scale
	}
	return nil
}

// prepareStep checks that the twin can step, and scales the input into t.input.
func (t *Twin) prepareStep(input []float64) error {
	switch {
	case t.tracker == nil:
		return ErrNoDynamics
	case !t.started:
		return ErrNoState
	case len(input) == 0 && len(t.input) == 0:
		return nil
	}
	return scale(t.input, "the input", input, t.header.Inputs)
}

// scale converts values to what a tape sees.
func scale(dst []float32, what string, values []float64, channels []format.Channel) error {
	if err := checkLength(what, values, len(channels)); err != nil {
		return err
	}
	for i, v := range values {
		if dst[i] = channels[i].ToTape(v); !latent.Finite(float64(dst[i])) {
			return fmt.Errorf("%q is %v, which the model cannot take", channels[i].Name, v)
		}
	}
	return nil
}

// State copies the state, of length [Info.State], into dst. With [Twin.SetState] it gives
// rollback and branching: the same state and steps give exactly the same path. The present
// input is no part of the state.
func (t *Twin) State(dst []float64) error {
	if !t.started {
		return ErrNoState
	}
	if err := checkLength("the state", dst, t.header.State); err != nil {
		return err
	}
	copy(dst, t.state())
	return nil
}

// SetState sets the state. Like [Twin.Reset], it forgets what [Twin.Observe] has learned. It
// leaves the present input as it is.
func (t *Twin) SetState(state []float64) error {
	if err := checkNumbers("the state", state, t.header.State); err != nil {
		return err
	}
	t.start(state)
	return nil
}

func (t *Twin) state() []float64 {
	if t.tracker == nil {
		return t.still
	}
	return t.tracker.State()
}

func (t *Twin) start(state []float64) {
	t.started = true
	if t.tracker == nil {
		copy(t.still, state)
		return
	}
	t.tracker.Start(state)
}

// Distance is the trust score: how far the state and the present input are from those that the
// model was trained on. Above 1 the model is extrapolating, and its forecast may be wrong. It is
// +Inf with no state.
func (t *Twin) Distance() float64 {
	if !t.started {
		return math.Inf(1)
	}
	return t.distanceOf(t.state(), t.present)
}

func (t *Twin) distanceOf(state []float64, input []float32) float64 {
	latent.Narrow(t.distance.Input(0), state)
	if len(input) > 0 {
		copy(t.distance.Input(1), input)
	}
	t.distance.Run()
	distance := float64(t.distance.Output(0)[0])
	if math.IsNaN(distance) {
		return math.Inf(1)
	}
	return distance
}
