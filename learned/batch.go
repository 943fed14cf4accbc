package learned

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/latent"
)

// maxBatchValues limits the numbers in the states and inputs of a batch.
const maxBatchValues = 1 << 27

// Batch is many twins of one model that step together, each far more cheaply than alone. It suits
// sampling controllers and crowds. Use it from one goroutine at a time.
type Batch struct {
	// probe does for one member what a twin does for itself.
	probe   *Twin
	stepper *latent.Stepper
	// These have a row for each member: its state and present scaled input, and scratch for the next.
	states, next    []float64
	present, inputs []float32
	started         []bool
	unstarted       int
}

// NewBatch makes a batch of n members, and allocates all that it will ever need. They have no
// state until [Batch.Fill] or [Batch.SetState].
func (m *Model) NewBatch(n int) (*Batch, error) {
	h := &m.file.Header
	if m.dynamics == nil {
		return nil, ErrNoDynamics
	}
	if limit := maxBatchValues / (h.State + len(h.Inputs)); n < 1 || n > limit {
		return nil, fmt.Errorf("a batch of this model has 1 to %d members, not %d", limit, n)
	}
	program, err := m.batch()
	if err != nil {
		return nil, fmt.Errorf("the model cannot be run in a batch: %w", err)
	}
	return &Batch{
		probe: m.NewTwin(), stepper: m.dynamics.NewStepper(program, h.Filter.Periods),
		states: make([]float64, n*h.State), next: make([]float64, n*h.State),
		present: make([]float32, n*len(h.Inputs)), inputs: make([]float32, n*len(h.Inputs)),
		started: make([]bool, n), unstarted: n,
	}, nil
}

// Len is the number of members.
func (b *Batch) Len() int { return len(b.started) }

// Fill gives every member the state and the present input of a twin of the same model.
func (b *Batch) Fill(twin *Twin) error {
	if twin == nil || twin.model.dynamics != b.probe.model.dynamics {
		return errors.New("the twin and the batch are not of the same model")
	}
	if !twin.started {
		return ErrNoState
	}
	for i := range b.started {
		b.start(i, twin.state())
		copy(b.input(i), twin.present)
	}
	return nil
}

// SetState is [Twin.SetState] for member i.
func (b *Batch) SetState(i int, state []float64) error {
	if err := b.checkIndex(i); err != nil {
		return err
	}
	if err := checkNumbers("the state", state, b.probe.header.State); err != nil {
		return err
	}
	b.start(i, state)
	return nil
}

// SetInput is [Twin.SetInput] for member i.
func (b *Batch) SetInput(i int, input []float64) error {
	if err := b.checkIndex(i); err != nil {
		return err
	}
	if err := b.probe.SetInput(input); err != nil {
		return memberError(i, err)
	}
	copy(b.input(i), b.probe.present)
	return nil
}

func (b *Batch) start(i int, state []float64) {
	copy(b.state(i), state)
	if !b.started[i] {
		b.started[i] = true
		b.unstarted--
	}
}

// State is [Twin.State] for member i.
func (b *Batch) State(i int, dst []float64) error {
	if err := b.checkMember(i); err != nil {
		return err
	}
	if err := checkLength("the state", dst, b.probe.header.State); err != nil {
		return err
	}
	copy(dst, b.state(i))
	return nil
}

// Output is [Twin.Output] for member i.
func (b *Batch) Output(i int, dst []float64) error {
	if err := b.checkMember(i); err != nil {
		return err
	}
	return b.probe.write(dst, b.probe.show(b.probe.decode, b.state(i), b.input(i)))
}

// Distance is [Twin.Distance] for member i.
func (b *Batch) Distance(i int) float64 {
	if i < 0 || i >= b.Len() || !b.started[i] {
		return math.Inf(1)
	}
	return b.probe.distanceOf(b.state(i), b.input(i))
}

// Step is [Twin.Step] for every member. The inputs are those of member 0, then those of member 1,
// and so on. If any member would diverge, none moves.
func (b *Batch) Step(dt float64, inputs []float64) error {
	if b.unstarted > 0 {
		return b.checkMember(slices.Index(b.started, false))
	}
	split, err := b.probe.tracker.Split(dt)
	if err != nil {
		return err
	}
	if err := b.scaleInputs(inputs); err != nil {
		return err
	}
	n, u := b.probe.header.State, len(b.probe.input)
	for from := 0; from < b.Len(); {
		// A run of the batch tape costs the same however few of its places are in use.
		stepper, left := b.stepper, b.Len()-from
		if left < stepper.Len()/4 {
			stepper = b.probe.tracker.Stepper()
		}
		to := from + min(left, stepper.Len())
		copy(stepper.Input, b.inputs[from*u:to*u])
		next := b.next[from*n : to*n]
		if !stepper.Advance(next, b.states[from*n:to*n], split) {
			return memberError(from+slices.IndexFunc(next, func(v float64) bool { return !latent.Finite(v) })/n, ErrDiverged)
		}
		from = to
	}
	b.states, b.next = b.next, b.states
	b.present, b.inputs = b.inputs, b.present
	return nil
}

func (b *Batch) scaleInputs(inputs []float64) error {
	if err := checkLength("the list of inputs", inputs, len(b.inputs)); err != nil {
		return err
	}
	channels := b.probe.header.Inputs
	for i, u := 0, len(channels); i < len(inputs); i += u {
		if err := scale(b.inputs[i:], "the input", inputs[i:i+u], channels); err != nil {
			return memberError(i/u, err)
		}
	}
	return nil
}

func (b *Batch) state(i int) []float64 {
	n := b.probe.header.State
	return b.states[i*n:][:n]
}

func (b *Batch) input(i int) []float32 {
	u := len(b.probe.input)
	return b.present[i*u:][:u]
}

func (b *Batch) checkIndex(i int) error {
	if i < 0 || i >= b.Len() {
		return fmt.Errorf("there is no member %d in a batch of %d", i, b.Len())
	}
	return nil
}

func (b *Batch) checkMember(i int) error {
	if err := b.checkIndex(i); err != nil || b.started[i] {
		return err
	}
	return memberError(i, ErrNoState)
}

func memberError(i int, err error) error { return fmt.Errorf("member %d: %w", i, err) }
