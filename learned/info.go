package learned

import (
	"image"
	"math"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
)

// Info describes a model.
type Info struct {
	// Encoder, Dynamics and Manifold name the model's parts.
	Encoder, Dynamics, Manifold string

	// TimeName is the header of the recordings' time column, if they had one.
	TimeName string
	// TimeForm says how it was written where each date or time of day was one number, as in hhmmss.
	TimeForm string
	// Outputs and Inputs are the recordings' columns. A model of frames has no Outputs.
	Outputs, Inputs []dataset.Column
	// Fields are the recordings' arrays. Their cells follow the Outputs in a row, and one that never
	// had a value, as inside a wall, is NaN there.
	Fields []Field
	// FieldRanges say what values the cells of each took in training.
	FieldRanges []Range
	// OutputRanges and InputRanges say what values each column took in training.
	OutputRanges, InputRanges []Range
	// FeedThrough says that the outputs follow the present input at once: see [Twin.SetInput].
	FeedThrough bool
	// OutputScales is the size of each output's motion in training, in its own unit: about its
	// standard deviation.
	OutputScales []float64
	// OutputLen is how many numbers [Twin.Output] writes: the columns and any cells, or three for each pixel.
	OutputLen int
	// BandLen is the length of each bound that [Twin.Band] writes: OutputLen, or for frames twice
	// Keypoints. It is 0 if the model has no band.
	BandLen int

	// FrameSize is the size of the recordings' frames, Crop the part that the model follows, and
	// Picture the size at which it sees that part. They are zero unless the model is of frames.
	FrameSize, Picture image.Point
	Crop               image.Rectangle
	// Keypoints is how many points [Twin.Keypoints] gives.
	Keypoints int

	// Interval is the seconds between the rows of the recordings, and of a history. It is 0 for
	// a model with no dynamics.
	Interval float64
	// MaxStep is the longest dt that [Twin.Step] takes without splitting it.
	MaxStep float64
	// Discrete says that the model steps only by whole multiples of MaxStep.
	Discrete bool

	// Code is the length of what [Twin.Embed] makes of one row or frame. State is the length of
	// a state: a code, then what one row cannot show, such as velocities.
	Code, State int
	// Parts names the coordinates of a state, in order.
	Parts []Part
	// MinHistory is how many rows [Twin.Reset] needs, and History how many make the best start.
	MinHistory, History int
}

// Field is the name and shape of an array, and its place in a row of outputs.
type Field = dataset.Field

// Part is a named run of a state's coordinates, such as "code", "rates", "delays" or "clock".
type Part struct {
	Name string
	Size int
}

// Range is the least and greatest value of a column in training. They are equal if it never
// varied, and infinite if the model's file does not say.
type Range struct{ Low, High float64 }

// HasFrames reports whether the model is of frames rather than of columns.
func (i Info) HasFrames() bool { return i.FrameSize != image.Point{} }

// HasDynamics reports whether the model can step.
func (i Info) HasDynamics() bool { return i.Interval != 0 }

// Info describes the model. Its slices are the caller's own.
func (m *Model) Info() Info {
	h := &m.file.Header
	outputs := h.Outputs[:h.Columns()]
	info := Info{
		Encoder: h.Encoder, Dynamics: h.Dynamics, Manifold: h.Manifold,
		TimeName: h.TimeName, TimeForm: h.TimeForm, Outputs: columns(outputs), Fields: h.Bases.Fields(), Inputs: columns(h.Inputs), OutputLen: m.outputLen(),
		Keypoints: h.Keypoints, Interval: h.Interval, MaxStep: h.MaxStep, Discrete: h.Discrete,
		Code: h.Code, State: h.State, MinHistory: h.MinHistory, History: h.History,
		OutputRanges: ranges(outputs), InputRanges: ranges(h.Inputs), FeedThrough: h.FeedThrough,
	}
	if h.Band != nil && !h.IsReduced() {
		info.BandLen = h.Band.Len()
	}
	for _, part := range h.StateParts() {
		info.Parts = append(info.Parts, Part(part))
	}
	for _, c := range outputs {
		info.OutputScales = append(info.OutputScales, math.Abs(c.Scale))
	}
	for _, b := range h.Bases {
		info.FieldRanges = append(info.FieldRanges, Range{b.Low, b.High})
	}
	if f := h.Framing; f != nil {
		info.FrameSize, info.Picture, info.Crop = f.Size, f.Picture, f.Crop
	}
	return info
}

func (m *Model) outputLen() int {
	if m.file.Framing != nil {
		return m.file.Framing.FrameLen()
	}
	return m.file.Columns() + m.file.Bases.Cells()
}

func columns(channels []format.Channel) []dataset.Column {
	var all []dataset.Column
	for _, c := range channels {
		all = append(all, c.Column)
	}
	return all
}

func ranges(channels []format.Channel) []Range {
	var all []Range
	for _, c := range channels {
		if c.HasRange() {
			all = append(all, Range{c.Low, c.High})
		} else {
			all = append(all, Range{math.Inf(-1), math.Inf(1)})
		}
	}
	return all
}
