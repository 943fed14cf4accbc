// Package format reads and writes the model file, which docs/model-file.md describes. A file is
// untrusted: [Read] returns only models whose header and tapes agree in every shape.
package format

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Model is all that a model file holds.
//
// An observation is one row of scaled outputs, or one picture with values from 0 to 1. Its
// code is what the encoder makes of that observation alone: a latent point, or the
// scaled row itself. A state is a code followed by what one observation cannot show, such as
// velocities and hidden quantities. With feed-through, the code that is seen is the state's code
// plus what [Tapes.Direct] makes of the present input.
type Model struct {
	Header
	Tapes Tapes
	// Notes are named attachments that the runtime carries but never reads, such as the
	// scenario that made the model and its held-out scores.
	Notes map[string][]byte
}

// Header describes what a model's tapes take and give.
type Header struct {
	// Encoder, Dynamics and Manifold name the model's parts, for people to read.
	Encoder  string `json:"encoder"`
	Dynamics string `json:"dynamics"`
	Manifold string `json:"manifold,omitempty"`

	TimeName string `json:"time_name,omitempty"`
	TimeForm string `json:"time_form,omitempty"`
	// Interval is the seconds between the rows or frames of the training recordings, and of
	// the history that Encode takes. It is 0 for a model with no dynamics.
	Interval float64 `json:"interval"`
	// MaxStep is the longest dt, in seconds, that one run of Step may take.
	MaxStep float64 `json:"max_step"`
	// Discrete says that Step ignores its dt and always advances by MaxStep.
	Discrete bool `json:"discrete,omitempty"`
	// Clocked says that Step keeps a clock and shift registers inside the state, or has impacts or fast
	// transients. It takes any dt up to 1.1·MaxStep, but is not smooth in dt, so a short step is never interpolated.
	Clocked bool `json:"clocked,omitempty"`
	// FeedThrough says that there is a Direct tape.
	FeedThrough bool `json:"feed_through,omitempty"`

	// Outputs is empty for a model of frames, and Framing is nil for any other.
	Outputs []Channel `json:"outputs,omitempty"`
	Inputs  []Channel `json:"inputs,omitempty"`
	// Bases turn the last outputs, which are components, into the cells of fields.
	Bases   field.Bases    `json:"fields,omitempty"`
	Framing *frame.Framing `json:"framing,omitempty"`
	// Keypoints is how many (x, y) pairs the Keypoints tape gives. They are measured from the
	// picture's centre, y downwards, in units of half its longer side.
	Keypoints int `json:"keypoints,omitempty"`

	// Code and State are the lengths of a code and of a state.
	Code  int `json:"code"`
	State int `json:"state"`
	// Parts names the state's coordinates, in order. It may be empty: see [Header.StateParts].
	Parts []Part `json:"parts,omitempty"`
	// MinHistory is how many rows Encode takes. History is how many make the best start.
	MinHistory int `json:"min_history"`
	History    int `json:"history"`
	// Recall is how many rows the Recall tape takes, or 0 if there is none.
	Recall int `json:"recall,omitempty"`

	Filter Filter `json:"filter"`
	// Known is how many of the state's last coordinates follow from the inputs and the time alone, as
	// delays and clocks do. The filter keeps no covariance for them. A start only guesses them, and its
	// guess lasts for Guessed seconds.
	Known   int     `json:"known,omitempty"`
	Guessed float64 `json:"guessed,omitempty"`

	// Band is nil for a model that has not been calibrated for one.
	Band *Band `json:"band,omitempty"`
}

// HasDynamics reports whether the model can step.
func (h *Header) HasDynamics() bool { return h.Interval != 0 }

// Part is a named run of a state's coordinates, such as "code", "rates", "delays" or "clock".
type Part struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

// ClockPart is the name of a part that only counts time, and so is never far from training.
const ClockPart = "clock"

// StateParts is a copy of Parts, or if there are none, "code" and then any "hidden".
func (h *Header) StateParts() []Part {
	if len(h.Parts) > 0 {
		return slices.Clone(h.Parts)
	}
	parts := []Part{{"code", h.Code}}
	if h.State > h.Code {
		parts = append(parts, Part{"hidden", h.State - h.Code})
	}
	return parts
}

// ObservationShape is the shape of one observation: [outputs], or [height, width, 3].
func (h *Header) ObservationShape() []int {
	if h.Framing != nil {
		return []int{h.Framing.Picture.Y, h.Framing.Picture.X, 3}
	}
	return []int{len(h.Outputs)}
}

// Channel is a column with its scale: a tape sees (value − Offset) / Scale.
type Channel struct {
	dataset.Column
	Offset float64 `json:"offset"`
	Scale  float64 `json:"scale"`
	// Low and High are the least and greatest values in training, in the recording's units. If
	// they are equal, the column was Constant, or else its range is not known.
	Low      float64 `json:"low,omitempty"`
	High     float64 `json:"high,omitempty"`
	Constant bool    `json:"constant,omitempty"`
}

// SetRange notes the least and greatest values in training.
func (c *Channel) SetRange(low, high float64) { c.Low, c.High, c.Constant = low, high, low == high }

// HasRange reports whether Low and High are known.
func (c *Channel) HasRange() bool { return c.Low < c.High || c.Constant }

// ToTape converts a value in the recording's units to what a tape sees.
func (c *Channel) ToTape(value float64) float32 { return float32((value - c.Offset) / c.Scale) }

// FromTape converts back to the recording's units, wrapping an angle into its recorded range.
func (c *Channel) FromTape(scaled float32) float64 {
	value := c.Offset + c.Scale*float64(scaled)
	if c.Wraps {
		value -= c.Period * math.Floor((value-c.WrapLow)/c.Period)
	}
	return value
}

// Filter tunes the Kalman filter that corrects a state by measured codes. Each number is a
// standard deviation, in the units of the code or state.
type Filter struct {
	// Measurement is the noise of each coordinate of a code.
	Measurement []float64 `json:"measurement"`
	// Process is how far each coordinate of the state drifts from the truth in one Interval.
	Process []float64 `json:"process"`
	// Start is the error of each coordinate of a state that Encode gives.
	Start []float64 `json:"start"`
	// Spread is that of each coordinate of the state over the training states: the error of a
	// state about which nothing is known. A coordinate with a Spread of 0, such as a clock, counts
	// as known exactly, whatever its Process and Start.
	Spread []float64 `json:"spread"`
	// Periods is one full turn for each coordinate of a code that is an angle, and 0 for others.
	Periods []float64 `json:"periods,omitempty"`
}

// Tapes are a model's functions. Below, O is the shape of an observation, [outputs] or
// [height, width, 3]; H is MinHistory; and U is the number of inputs. Where U is 0, the
// arguments and results that have U in their shape are left out. Inputs are scaled, and dt is
// in seconds. A model with no dynamics has no Step, Batch or Jacobian.
type Tapes struct {
	// Embed maps an observation [1, O] to its code [1, Code].
	Embed *tape.Tape
	// Encode maps observations [H, O], oldest first, and their inputs [H, U], to the state
	// [1, State] at the last of them. It takes any feed-through off the codes itself.
	Encode *tape.Tape
	// Recall is Encode for more rows, for a state that holds so many outright. It may be nil.
	Recall *tape.Tape
	// Step maps a state [1, State], dt [1] and an input [1, U] to the next state.
	Step *tape.Tape
	// Batch is Step for B states [B, State] and inputs [B, U], with one dt [1].
	Batch *tape.Tape
	// Jacobian maps the arguments of Step to ∂next/∂state [State, State] and ∂next/∂input [State, U].
	Jacobian *tape.Tape
	// Tangent is the first State − Known rows of ∂next/∂state. It is nil if Known is 0.
	Tangent *tape.Tape
	// Decode maps a state [1, State] to its observation [1, O]. It reads only the code.
	Decode *tape.Tape
	// Direct maps a state [1, State] and the present input [1, U] to the feed-through [1, Code],
	// which is added to the state's code before Decode or Keypoints reads it. The filter takes
	// its value at the predicted state, and leaves out its derivative by the state.
	Direct *tape.Tape
	// Distance maps a state [1, State] and the present input [1, U] to how far they are from
	// those of training [1], scaled so that more than 1 is outside what the model knows.
	Distance *tape.Tape
	// Keypoints maps a state [1, State] to its keypoints [1, 2·Keypoints], if the model has any.
	Keypoints *tape.Tape
}

// slot is the place of one tape in a model.
type slot struct {
	name string
	tape **tape.Tape
}

func (t *Tapes) slots() []slot {
	return []slot{
		{"embed", &t.Embed}, {"encode", &t.Encode}, {"recall", &t.Recall}, {"step", &t.Step}, {"batch", &t.Batch},
		{"jacobian", &t.Jacobian}, {"tangent", &t.Tangent}, {"decode", &t.Decode}, {"direct", &t.Direct}, {"distance", &t.Distance},
		{"keypoints", &t.Keypoints},
	}
}
