// Package testmodel builds small models by hand, of a system with a closed form, for the tests of
// the packages that run and export models.
package testmodel

import (
	"bytes"
	"math"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// The oscillator is ẍ = −Omega²·(x − Rest) + Gain·u. Its state is (x − Rest)/Amplitude and
// ẋ/(Omega·Amplitude), which turn on a circle, and it counts as trained within the unit circle
// and for inputs within ±InputRange.
const (
	Omega, Rest, Gain, Amplitude = 3.0, 10.0, 1.5, 2.0
	Interval, MaxStep            = 0.02, 0.04
	// BatchLen is how many states the Batch tape steps.
	BatchLen = 8

	InputRange = 4.0

	inputScale = InputRange
	// pull is how far a scaled input of 1 moves the centre of the circle.
	pull = Gain * inputScale / (Omega * Omega * Amplitude)
)

// Solve is the oscillator's position and velocity after dt seconds with the input u held.
func Solve(x, v, u, dt float64) (float64, float64) {
	centre := Rest + Gain*u/(Omega*Omega)
	sin, cos := math.Sincos(Omega * dt)
	return centre + (x-centre)*cos + v/Omega*sin, v*cos - (x-centre)*Omega*sin
}

// Sight is what a model sees of the oscillator.
type Sight int

const (
	// States are the columns x and v.
	States Sight = iota
	// Positions are the column x alone, so a start needs two rows.
	Positions
	// Frames are those that [Draw] makes, with one keypoint on the spot.
	Frames
)

// Oscillator describes a model of the oscillator, whose tapes are exact.
type Oscillator struct {
	Sight Sight
	// Driven gives it the input u.
	Driven bool
	// Discrete makes it step by Interval only.
	Discrete bool
	// Still leaves its dynamics out. It needs the sight of States.
	Still bool
	// FeedThrough makes what is seen of x be x + Leak·u. It needs Driven, and columns.
	FeedThrough bool
	// Clocked ends the state with a clock: the share of an Interval since its last tick.
	Clocked bool
}

// Model builds the model.
func (o Oscillator) Model() *format.Model {
	m := &format.Model{Header: o.header()}
	m.Tapes = format.Tapes{Embed: o.embed(m), Encode: o.encode(m), Decode: o.decode(), Distance: o.distance()}
	if o.Sight == Frames {
		var b assemble.Builder
		m.Tapes.Keypoints = b.Tape(b.Times(b.Input(1, 2), reach, 0, 0, 0))
	}
	if !o.Still {
		m.Tapes.Step, m.Tapes.Batch, m.Tapes.Jacobian = o.step(1), o.step(BatchLen), o.jacobian()
	}
	if o.FeedThrough {
		addFeedThrough(m)
	}
	if o.Clocked {
		addClock(m)
	}
	return m
}

// File is a model as a file, for learned.Read. It panics if the model is inconsistent.
func File(m *format.Model) *bytes.Buffer {
	var file bytes.Buffer
	if err := format.Write(&file, m); err != nil {
		panic(err)
	}
	return &file
}

func (o Oscillator) header() format.Header {
	x := format.Channel{Column: dataset.Column{Name: "x"}, Offset: Rest, Scale: Amplitude, Low: Rest - Amplitude, High: Rest + Amplitude}
	v := format.Channel{Column: dataset.Column{Name: "v", RateOf: "x", RateGain: 1}, Scale: Omega * Amplitude}
	v.SetRange(-v.Scale, v.Scale)
	h := format.Header{
		Encoder: "none", Dynamics: "linear", TimeName: "t", Interval: Interval, MaxStep: MaxStep,
		Outputs: []format.Channel{x}, Code: 1, State: 2, MinHistory: 2, History: 8,
		Filter: format.Filter{
			Measurement: []float64{1e-3}, Process: []float64{1e-5, 1e-5},
			Start: []float64{1e-3, 1e-3 * math.Sqrt2 / (Omega * Interval)}, Spread: []float64{0.5, 0.5},
		},
	}
	switch o.Sight {
	case States:
		h.Outputs, h.Code, h.MinHistory = []format.Channel{x, v}, 2, 1
		h.Filter.Measurement, h.Filter.Start = []float64{1e-3, 1e-3}, []float64{1e-3, 1e-3}
	case Frames:
		h.Encoder, h.Outputs, h.Keypoints = "centroid", nil, 1
		h.Framing = &frame.Framing{Size: FrameSize, Crop: crop, Picture: picture}
		h.Framing.Background = make([]uint8, h.Framing.FrameLen())
	}
	if o.Driven {
		h.Inputs = []format.Channel{{Column: dataset.Column{Name: "u"}, Scale: inputScale, Low: -InputRange, High: InputRange}}
	}
	if o.Discrete {
		h.Discrete, h.MaxStep = true, Interval
	}
	if o.Still {
		h.Dynamics, h.Interval, h.MaxStep, h.History, h.Filter = "none", 0, 0, 1, format.Filter{}
	}
	return h
}

// codes adds count observations as an argument, and returns their codes [count, Code].
func (o Oscillator) codes(b *assemble.Builder, m *format.Model, count int) int {
	observations := b.Input(append([]int{count}, m.ObservationShape()...)...)
	if o.Sight == Frames {
		return centroids(b, observations)
	}
	return observations
}

func (o Oscillator) embed(m *format.Model) *tape.Tape {
	var b assemble.Builder
	return b.Tape(o.codes(&b, m, 1))
}

// encode solves p₀ − c = (p₁ − c)·cos θ − q₁·sin θ for q₁, with c the centre and θ one interval's turn.
func (o Oscillator) encode(m *format.Model) *tape.Tape {
	var b assemble.Builder
	codes := o.codes(&b, m, m.MinHistory)
	var inputs int
	if o.Driven {
		inputs = b.Input(m.MinHistory, 1)
	}
	if o.Sight == States {
		return b.Tape(codes)
	}
	sin, cos := math.Sincos(Omega * Interval)
	state := b.Times(b.Reshape(codes, 1, 2), 0, -1/sin, 1, cos/sin)
	if o.Driven {
		state = b.Map(tape.Add, state, b.Times(b.Reshape(inputs, 1, 2), 0, pull*(1-cos)/sin, 0, 0))
	}
	return b.Tape(state)
}

func (o Oscillator) decode() *tape.Tape {
	var b assemble.Builder
	state := b.Input(1, 2)
	switch o.Sight {
	case Positions:
		return b.Tape(b.Times(state, 1, 0))
	case Frames:
		return b.Tape(paint(&b, b.Times(state, 1, 0)))
	}
	return b.Tape(state)
}

func (o Oscillator) distance() *tape.Tape {
	var b assemble.Builder
	state := b.Input(1, 2)
	distance := b.Map(tape.Sqrt, b.Sum(1, b.Map(tape.Mul, state, state)))
	if o.Driven {
		distance = b.Map(tape.Max, distance, b.Map(tape.Abs, b.Input(1, 1)))
	}
	return b.Tape(b.Reshape(distance, 1))
}

// turn adds the arguments of a step. It returns them, and a function that turns rows by the step's angle.
func (o Oscillator) turn(b *assemble.Builder, count int) (state, input int, turn func(rows int) int) {
	state = b.Input(count, 2)
	angle := b.Scale(Omega, b.Reshape(b.Input(1), 1, 1))
	if o.Driven {
		input = b.Input(count, 1)
	}
	if o.Discrete {
		angle = b.Const([]int{1, 1}, Omega*Interval)
	}
	sin, cos := b.Map(tape.Sin, angle), b.Map(tape.Cos, angle)
	return state, input, func(rows int) int {
		return b.Map(tape.Add, b.Map(tape.Mul, cos, rows), b.Map(tape.Mul, sin, b.Times(rows, 0, -1, 1, 0)))
	}
}

func (o Oscillator) step(count int) *tape.Tape {
	var b assemble.Builder
	state, input, turn := o.turn(&b, count)
	if !o.Driven {
		return b.Tape(turn(state))
	}
	centre := b.Times(input, pull, 0)
	return b.Tape(b.Map(tape.Add, centre, turn(b.Map(tape.Sub, state, centre))))
}

func (o Oscillator) jacobian() *tape.Tape {
	var b assemble.Builder
	_, _, turn := o.turn(&b, 1)
	byState := b.Op(tape.Transpose, []int{2, 2}, []int{1, 0}, turn(b.Const([]int{2, 2}, 1, 0, 0, 1)))
	if !o.Driven {
		return b.Tape(byState)
	}
	centre := b.Const([]int{1, 2}, pull, 0)
	return b.Tape(byState, b.Reshape(b.Map(tape.Sub, centre, turn(centre)), 2, 1))
}
