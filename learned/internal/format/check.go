package format

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// The limits on a model. Those on a tape are tighter than package tape's, which also serves training.
const (
	// MaxChannels limits the outputs, and the length of a state in a model with no dynamics.
	MaxChannels = 1 << 16
	// MaxState limits the inputs, and the length of a state that is stepped, since a twin holds
	// matrices of that side.
	MaxState = 1 << 10
	// MaxHistory limits the rows of history, and the steps in one interval.
	MaxHistory = 1 << 16
	// MaxValues limits the elements of all the ops of a tape together.
	MaxValues = 1 << 26
	// MaxWork limits [tape.Tape.Work].
	MaxWork = 1 << 33
)

// Check reports the first way in which the model is inconsistent or past the limits.
func (m *Model) Check() error {
	for _, check := range []func() error{m.checkColumns, m.checkBases, m.checkLengths, m.checkParts, m.checkTimes, m.checkFilter, m.checkBand, m.checkTapes} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (h *Header) checkColumns() error {
	if (h.Framing == nil) == (len(h.Outputs) == 0) {
		return errors.New("a model needs either outputs or a framing")
	}
	if len(h.Outputs) > MaxChannels || len(h.Inputs) > MaxState {
		return fmt.Errorf("%d outputs and %d inputs are past the limits of %d and %d", len(h.Outputs), len(h.Inputs), MaxChannels, MaxState)
	}
	if h.FeedThrough && (len(h.Inputs) == 0 || !h.HasDynamics()) {
		return errors.New("feed-through needs inputs and dynamics")
	}
	for _, c := range slices.Concat(h.Outputs, h.Inputs) {
		if !within(c.High, c.Low, math.MaxFloat64) || math.IsInf(c.Low, 0) || c.Constant && c.Low != c.High {
			return fmt.Errorf("column %.40q has the range %v to %v", c.Name, c.Low, c.High)
		}
		// These bounds keep any float32 finite in the recording's units.
		if !within(math.Abs(c.Scale), 1e-250, 1e250) || !within(math.Abs(c.Offset), 0, 1e250) {
			return fmt.Errorf("column %.40q has offset %v and scale %v", c.Name, c.Offset, c.Scale)
		}
		if c.Period == 0 && !c.Wraps {
			continue
		}
		if !within(c.Period/math.Abs(c.Scale), tiny, huge) || !within(math.Abs(c.Offset-c.WrapLow)/c.Period, 0, huge) {
			return fmt.Errorf("column %.40q is an angle from %v with a period of %v", c.Name, c.WrapLow, c.Period)
		}
	}
	if h.Framing != nil {
		return h.Framing.Check()
	}
	return nil
}

func (h *Header) checkLengths() error {
	limit := MaxChannels
	if h.HasDynamics() {
		limit = MaxState
	}
	switch {
	case h.Code < 1 || h.Code > h.State || h.State > limit:
		return fmt.Errorf("a code of %d and a state of %d do not obey 1 ≤ code ≤ state ≤ %d", h.Code, h.State, limit)
	case h.Keypoints < 0 || h.Keypoints > MaxState || h.Keypoints > 0 && h.Framing == nil:
		return fmt.Errorf("it has %d keypoints, but only a model of frames can have any, and at most %d", h.Keypoints, MaxState)
	case h.MinHistory < 1 || h.MinHistory > h.History || h.History > MaxHistory:
		return fmt.Errorf("histories of %d and %d rows do not obey 1 ≤ least ≤ best ≤ %d", h.MinHistory, h.History, MaxHistory)
	case h.Recall != 0 && (h.Recall <= h.MinHistory || h.Recall > h.History):
		return fmt.Errorf("it recalls %d rows, which is not more than its least history and up to its best", h.Recall)
	case h.Known < 0 || h.Known > h.State-h.Code || h.Known > 0 && !h.HasDynamics() || !within(h.Guessed, 0, huge):
		return fmt.Errorf("it knows %d of %d coordinates after %v s, which does not suit a code of %d", h.Known, h.State, h.Guessed, h.Code)
	case !h.HasDynamics() && h.History != 1:
		return fmt.Errorf("a model with no dynamics has a history of 1 row, not %d", h.History)
	}
	return nil
}

func (h *Header) checkParts() error {
	left := h.State
	for _, part := range h.StateParts() {
		if part.Name == "" || part.Size < 1 || part.Size > left {
			return fmt.Errorf("the part %.40q, of size %d, does not fit a state of %d", part.Name, part.Size, h.State)
		}
		left -= part.Size
	}
	if left > 0 {
		return fmt.Errorf("the parts cover %d of the state's %d coordinates", h.State-left, h.State)
	}
	return nil
}

func (h *Header) checkTimes() error {
	if !h.HasDynamics() && h.MaxStep == 0 {
		return nil
	}
	steps := h.Interval / h.MaxStep
	if !within(h.Interval, tiny, huge) || !within(h.MaxStep, tiny, huge) || steps > MaxHistory {
		return fmt.Errorf("an interval of %v s does not suit a longest step of %v s", h.Interval, h.MaxStep)
	}
	if h.Discrete && (steps < 0.5 || math.Abs(steps-math.Round(steps)) > 1e-6) {
		return fmt.Errorf("the interval, %v s, is not a whole number of discrete steps of %v s", h.Interval, h.MaxStep)
	}
	return nil
}

func (h *Header) checkFilter() error {
	if !h.HasDynamics() {
		return nil
	}
	periods := h.Code
	if len(h.Filter.Periods) == 0 {
		periods = 0
	}
	for _, list := range []struct {
		name   string
		values []float64
		length int
		least  float64
	}{
		{"measurement", h.Filter.Measurement, h.Code, tiny},
		{"process", h.Filter.Process, h.State, 0},
		{"start", h.Filter.Start, h.State, 0},
		{"spread", h.Filter.Spread, h.State, 0},
		{"periods", h.Filter.Periods, periods, 0},
	} {
		if len(list.values) != list.length {
			return fmt.Errorf("the filter's %s has %d numbers, not %d", list.name, len(list.values), list.length)
		}
		for i, v := range list.values {
			if !within(v, list.least, huge) {
				return fmt.Errorf("number %d of the filter's %s is %v", i, list.name, v)
			}
		}
	}
	return nil
}

// tiny and huge bound magnitudes well inside the range of a float32.
const tiny, huge = 1e-30, 1e30

// within is false for NaN.
func within(v, low, high float64) bool { return low <= v && v <= high }

// signature is the shapes of a tape's arguments and results.
type signature struct{ in, out [][]int }

// signatures gives the signature of each tape that the header calls for, by name.
func (h *Header) signatures(batch int) map[string]signature {
	observations := func(n int) []int { return append([]int{n}, h.ObservationShape()...) }
	shapes := func(all ...[]int) [][]int {
		return slices.DeleteFunc(all, func(shape []int) bool { return slices.Contains(shape, 0) })
	}
	inputs, state, dt := len(h.Inputs), []int{1, h.State}, []int{1}
	all := map[string]signature{
		"embed":    {shapes(observations(1)), shapes([]int{1, h.Code})},
		"encode":   {shapes(observations(h.MinHistory), []int{h.MinHistory, inputs}), shapes(state)},
		"decode":   {shapes(state), shapes(observations(1))},
		"distance": {shapes(state, []int{1, inputs}), shapes([]int{1})},
	}
	if h.FeedThrough {
		all["direct"] = signature{shapes(state, []int{1, inputs}), shapes([]int{1, h.Code})}
	}
	if h.Recall > 0 {
		all["recall"] = signature{shapes(observations(h.Recall), []int{h.Recall, inputs}), shapes(state)}
	}
	if h.Keypoints > 0 {
		all["keypoints"] = signature{shapes(state), shapes([]int{1, 2 * h.Keypoints})}
	}
	if h.HasDynamics() {
		all["step"] = signature{shapes(state, dt, []int{1, inputs}), shapes(state)}
		all["batch"] = signature{shapes([]int{batch, h.State}, dt, []int{batch, inputs}), shapes([]int{batch, h.State})}
		all["jacobian"] = signature{all["step"].in, shapes([]int{h.State, h.State}, []int{h.State, inputs})}
	}
	if h.Known > 0 {
		all["tangent"] = signature{all["step"].in, shapes([]int{h.State - h.Known, h.State})}
	}
	return all
}

func (m *Model) checkTapes() error {
	for _, s := range m.Tapes.slots() {
		if *s.tape != nil {
			if err := checkTape(*s.tape); err != nil {
				return fmt.Errorf("the %s tape: %w", s.name, err)
			}
		}
	}
	batch := 1
	if t := m.Tapes.Batch; t != nil && len(t.Inputs) > 0 && len(t.InputShape(0)) > 0 {
		batch = t.InputShape(0)[0]
	}
	signatures := m.signatures(batch)
	for _, s := range m.Tapes.slots() {
		t := *s.tape
		want, wanted := signatures[s.name]
		switch {
		case t == nil && wanted:
			return fmt.Errorf("the %s tape is missing", s.name)
		case t != nil && !wanted:
			return fmt.Errorf("there is a %s tape, but the header calls for none", s.name)
		case t != nil && !(hasShapes(t, t.Inputs, want.in) && hasShapes(t, t.Outputs, want.out)):
			return fmt.Errorf("the %s tape maps %v to %v, but the header needs %v to %v",
				s.name, firstShapes(t, t.Inputs), firstShapes(t, t.Outputs), want.in, want.out)
		}
	}
	return nil
}

func checkTape(t *tape.Tape) error {
	if err := t.Check(); err != nil {
		return err
	}
	values := 0
	for i := range t.Ops {
		if values += tape.Size(t.Ops[i].Shape); values > MaxValues {
			return fmt.Errorf("its ops have more than the limit of %d values", MaxValues)
		}
	}
	if work := t.Work(); work > MaxWork {
		return fmt.Errorf("a run takes %.3g operations, more than the limit of %.3g", work, float64(MaxWork))
	}
	return nil
}

func hasShapes(t *tape.Tape, ops []int, want [][]int) bool {
	return slices.EqualFunc(ops, want, func(op int, shape []int) bool { return slices.Equal(t.Ops[op].Shape, shape) })
}

// firstShapes lists the shapes of as many of ops as a message needs.
func firstShapes(t *tape.Tape, ops []int) [][]int {
	var shapes [][]int
	for _, op := range ops[:min(len(ops), 4)] {
		shapes = append(shapes, t.Ops[op].Shape)
	}
	return shapes
}
