// Package latent steps, linearizes and corrects a model's state. It sees only codes and scaled
// inputs, so training can tune the filter on the very code that a twin runs.
package latent

import (
	"errors"
	"fmt"
	"math"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

const (
	// Slack is the share of MaxStep by which a step may be too long before it is split, so that
	// a jittered time stamp does not double the work.
	Slack = 0.1
	// GridSlack is how many steps from a whole number a discrete model's dt may be.
	GridSlack = 0.02
	// MaxSubsteps limits the parts into which one step is split.
	MaxSubsteps = 1 << 20
)

// ErrDiverged is the error of a step whose result would not be finite.
var ErrDiverged = errors.New("the step diverges: its result would be NaN or infinite")

// Dynamics is a model's compiled step and Jacobian. It is immutable and safe to share.
type Dynamics struct {
	step, jacobian *tape.Program
	// direct is nil without feed-through, and tangent if no coordinate is known exactly.
	direct, tangent *tape.Program
	// size and inputs are the lengths of a state and of an input. The filter keeps the covariance of a
	// state's first uncertain coordinates.
	size, inputs, uncertain    int
	interval, maxStep, guessed float64
	// history is the rows that make the best start.
	history           float64
	discrete, clocked bool
}

// Compile compiles a model that has dynamics. It uses only the header and the Step, Jacobian,
// Tangent and Direct tapes, whose shapes must agree.
func Compile(m *format.Model) (*Dynamics, error) {
	step, err := tape.Compile(m.Tapes.Step)
	if err != nil {
		return nil, fmt.Errorf("the step tape: %w", err)
	}
	jacobian, err := tape.Compile(m.Tapes.Jacobian)
	if err != nil {
		return nil, fmt.Errorf("the jacobian tape: %w", err)
	}
	var direct, tangent *tape.Program
	if m.Known > 0 {
		if tangent, err = tape.Compile(m.Tapes.Tangent); err != nil {
			return nil, fmt.Errorf("the tangent tape: %w", err)
		}
	}
	if m.FeedThrough {
		if direct, err = tape.Compile(m.Tapes.Direct); err != nil {
			return nil, fmt.Errorf("the direct tape: %w", err)
		}
	}
	d := newDynamics(m)
	d.step, d.jacobian, d.direct, d.tangent = step, jacobian, direct, tangent
	return d, nil
}

// newDynamics has a model's lengths and times, and no programs.
func newDynamics(m *format.Model) *Dynamics {
	return &Dynamics{
		size: m.State, inputs: len(m.Inputs), uncertain: m.State - m.Known,
		interval: m.Interval, maxStep: m.MaxStep, guessed: m.Guessed, history: float64(max(1, m.History)),
		discrete: m.Discrete, clocked: m.Clocked,
	}
}

// Split is a time divided into Count steps of Length seconds.
type Split struct {
	Count  int
	Length float64
}

// Split divides dt evenly into steps that the model can take.
func (d *Dynamics) Split(dt float64) (Split, error) {
	steps := dt / d.maxStep
	switch whole := math.Round(steps); {
	case !(dt > 0):
		return Split{}, fmt.Errorf("dt is %v: give a positive number of seconds", dt)
	case steps > MaxSubsteps:
		return Split{}, fmt.Errorf("dt is %v s, more than the limit of %d steps of %.6g s in one call", dt, MaxSubsteps, d.maxStep)
	case d.discrete && (whole < 1 || math.Abs(steps-whole) > GridSlack):
		return Split{}, fmt.Errorf("dt is %.6g s, but this discrete-time model takes only whole multiples of %.6g s", dt, d.maxStep)
	}
	return d.divide(dt), nil
}

// takesWhole reports whether dt is one step as it is. It is the usual case, and inlines.
func (d *Dynamics) takesWhole(dt float64) bool {
	return dt > 0 && dt <= (1+Slack)*d.maxStep && !d.discrete
}

// divide is Split for a positive dt that needs no checking.
func (d *Dynamics) divide(dt float64) Split {
	if d.discrete {
		return Split{int(math.Round(dt / d.maxStep)), d.maxStep}
	}
	count := max(1, math.Ceil(dt/d.maxStep-Slack))
	return Split{int(count), dt / count}
}

// Finite reports whether v is a number that a tape can hold.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }

// Narrow copies src to the start of dst as float32.
func Narrow(dst []float32, src []float64) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = float32(v)
	}
}

// Widen fills dst from the start of src, and reports whether every value is finite.
func Widen(dst []float64, src []float32) bool {
	// Adding 1 to an exponent of all ones, that of NaN and infinity, carries into the sign bit.
	const exponent, one, sign = 0x7f800000, 0x00800000, 0x80000000
	var carried uint32
	for i, v := range src[:len(dst)] {
		dst[i] = float64(v)
		carried |= math.Float32bits(v)&exponent + one
	}
	return carried&sign == 0
}

// Wrap brings a difference of angles within half a period of zero. A period of 0 leaves it alone.
func Wrap(difference, period float64) float64 {
	if period == 0 {
		return difference
	}
	return math.Remainder(difference, period)
}
