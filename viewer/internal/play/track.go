package play

import (
	"cmp"
	"errors"
	"image"
	"iter"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// Track is one model's history of a run.
//
// A history is states only. Whatever else is shown of a row is decoded from its state again, so
// that scrubbing is exact and a run takes a few kilobytes.
type Track struct {
	Model
	Info learned.Info
	// States, Outputs, Errors and Trust have a row for each of the run's. They are NaN where the
	// twin has not been, and Errors also where a frame or a field has not been scored yet. Outputs
	// has only columns, and beside fields only those of the rows that have been decoded.
	States, Outputs dataset.Table
	Errors, Trust   []float64
	// Bands has for each row the half-width of the band of each column or keypoint coordinate, and
	// then its root mean square over each field. It is empty if the model has no band.
	Bands dataset.Table
	// Legs are the stretches between synchronisations, in order.
	Legs []Leg
	// Shown is what the twin makes of the row at the cursor.
	Shown Sight
	// Fault is why the twin has stopped, or nil.
	Fault error

	// live is at the last row reached. Probe decodes any other state.
	live    *score.Rollout
	probe   *learned.Twin
	scratch Sight
	// low and high are scratch for a band. High keeps its shape over the cells of fields.
	low, high []float64
}

// Sight is a state with what it decodes to.
type Sight struct {
	State []float64
	// Frame is nil for a model of rows, and Row, the columns and cells, is nil for a model of frames.
	Frame *image.RGBA
	Row   []float64
	// Keypoints are x, y pairs in the frame's pixels.
	Keypoints []float64
	// Blank says that the twin has no state at this row.
	Blank bool
}

func newSight(info learned.Info) Sight {
	s := Sight{State: make([]float64, info.State), Keypoints: make([]float64, 2*info.Keypoints)}
	if info.HasFrames() {
		s.Frame = image.NewRGBA(image.Rectangle{Max: info.FrameSize})
	} else {
		s.Row = make([]float64, info.OutputLen)
	}
	return s
}

func newTrack(m Model) *Track {
	info := m.Info()
	return &Track{
		Model: m, Info: info, live: score.NewRollout(m.Model), probe: m.NewTwin(),
		Shown: newSight(info), scratch: newSight(info),
		low: make([]float64, info.BandLen), high: make([]float64, info.BandLen),
	}
}

// begin gives the track an empty history of n rows.
func (t *Track) begin(n int) {
	t.States, t.Outputs = zeros(n, t.Info.State), zeros(n, len(t.Info.Outputs))
	t.Bands = zeros(n, bandColumns(t.Info))
	t.Errors, t.Trust = make([]float64, n), make([]float64, n)
	t.forget(0)
}

// forget empties the history from row i on.
func (t *Track) forget(i int) {
	n := len(t.Errors)
	for _, values := range [][]float64{t.States.Slice(i, n).Values, t.Outputs.Slice(i, n).Values, t.Bands.Slice(i, n).Values, t.Errors[i:], t.Trust[i:]} {
		for j := range values {
			values[j] = math.NaN()
		}
	}
	t.Legs = slices.DeleteFunc(t.Legs, func(leg Leg) bool { return leg.From >= i })
	if last := len(t.Legs) - 1; last >= 0 && t.Legs[last].Break >= i {
		t.Legs[last].Break, t.Legs[last].Cause = 0, Valid
	}
	t.Fault = nil
}

// Has reports whether the twin has a state at row i.
func (t *Track) Has(i int) bool { return !math.IsNaN(t.States.Row(i)[0]) }

// lookBack is the seconds of truth that the twin starts from: the least that it can from a
// simulator, and from a recording, which has noise, as much as it can use.
func (t *Track) lookBack(run *Run) float64 {
	rows := t.Info.History
	if run.simulator != nil {
		rows = t.Info.MinHistory
	}
	return max(float64(t.Info.MinHistory-1)*t.Info.Interval, min(float64(rows-1)*t.Info.Interval, run.Duration()/3))
}

// start sets the twin from the truth that leads up to row i.
func (t *Track) start(run *Run, i int) {
	t.forget(i)
	switch {
	case run.Alone:
		clear(t.scratch.State)
		copy(t.scratch.State, t.Start)
		t.live.Input, t.Fault = slices.Clone(run.Input(i)), place(t.live.Twin, t.scratch.State, run, i)
	case t.Info.HasDynamics():
		t.Fault = t.follow(run, i)
	default:
		t.embed(run, i)
	}
	if t.Fault == nil && t.Info.HasDynamics() {
		t.Legs = append(t.Legs, Leg{From: i})
	}
	t.keep(run, i)
}

// follow starts the live twin at row i.
func (t *Track) follow(run *Run, i int) error {
	from := min(run.At(run.Time(i)-t.lookBack(run)), max(0, i+1-t.Info.MinHistory))
	if err := t.live.Start(run.seen(from, i+1)); err != nil || !run.Supposed(i, i) {
		return err
	}
	return t.live.Advance(0, run.Input(i))
}

// advance takes the live twin from the row before to row i.
func (t *Track) advance(run *Run, i int) error {
	// The keys may have changed the last row's input since it was reached, so it is taken again.
	return cmp.Or(t.live.Advance(0, run.Input(i-1)), t.live.Advance(run.Time(i)-run.Time(i-1), run.Input(i)))
}

// step carries the twin on to row i, blind unless it is to observe the truth there.
func (t *Track) step(run *Run, i int, observe bool) {
	switch {
	case !t.Info.HasDynamics():
		t.embed(run, i)
	case errors.Is(t.Fault, learned.ErrHistory), t.Fault != nil && observe:
		t.start(run, i)
		return
	case t.Fault == nil:
		if t.Fault = t.advance(run, i); t.Fault == nil && observe {
			t.Fault = t.observe(run, i)
			t.touch(i)
		}
	}
	t.keep(run, i)
}

func (t *Track) observe(run *Run, i int) error {
	if !run.HasFrames() {
		row, err := run.whole(i)
		if err != nil || slices.ContainsFunc(row[:len(run.Columns)], math.IsNaN) {
			return err
		}
		return t.live.Observe(row)
	}
	frame, err := run.frame(i)
	if err != nil {
		return err
	}
	return t.live.ObserveFrame(frame)
}

// embed puts a twin with no dynamics at the code of row i.
func (t *Track) embed(run *Run, i int) {
	if t.Fault = t.encode(t.scratch.State, run, i); t.Fault == nil {
		t.Fault = t.live.SetState(t.scratch.State)
	}
}

// encode sets state to the code of the truth's row i alone, at rest.
func (t *Track) encode(state []float64, run *Run, i int) error {
	clear(state)
	if !run.HasFrames() {
		row, err := run.whole(i)
		if err != nil {
			return err
		}
		return t.probe.Embed(state[:t.Info.Code], row)
	}
	frame, err := run.frame(i)
	if err != nil {
		return err
	}
	return t.probe.EmbedFrame(state[:t.Info.Code], frame)
}

// keep writes the live twin into the history as row i.
func (t *Track) keep(run *Run, i int) {
	if t.Fault != nil {
		return
	}
	t.Fault, t.Trust[i] = t.live.State(t.States.Row(i)), t.live.Distance()
	if t.Fault == nil && !run.Bulky() {
		t.Fault = t.live.Output(t.Outputs.Row(i))
	}
	// A field's band costs as much as decoding it, and so waits until the row is shown.
	if len(run.Fields) == 0 {
		t.keepBand(i)
	}
}

// rewind forgets what follows row i, and puts the live twin back there.
func (t *Track) rewind(run *Run, i int) {
	if !t.Has(i) {
		t.start(run, i)
		return
	}
	t.forget(i + 1)
	// A band depends on how long the twin has run free, which its state does not say.
	if leg := t.LegAt(i); t.Info.BandLen > 0 && leg != nil && !leg.touched && !run.Alone {
		t.Fault = t.follow(run, leg.From)
		for row := leg.From + 1; row <= i && t.Fault == nil; row++ {
			if t.Fault = t.advance(run, row); len(run.Fields) == 0 {
				t.keepBand(row)
			}
		}
		return
	}
	t.Fault = place(t.live.Twin, t.States.Row(i), run, i)
}

// touch notes that the twin's state at row i is not where running free has taken it.
func (t *Track) touch(i int) {
	if leg := t.LegAt(i); leg != nil {
		leg.touched = true
	}
}

// place puts a twin in a state, under the input of row i. A gap there takes the value before it.
func place(twin *learned.Twin, state []float64, run *Run, i int) error {
	for ; i >= 0 && twin.SetInput(run.Input(i)) != nil; i-- {
	}
	return twin.SetState(state)
}

// FarOut is the trust score beyond which a state is not worth making room for in a plot.
const FarOut = 3

// Outlook yields the states that the twin would pass through from row i to the end of run, for
// as long as they are not far out. Each is valid until the next.
func (t *Track) Outlook(run *Run, i int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		state := t.scratch.State
		for err := place(t.probe, t.States.Row(i), run, i); err == nil && t.probe.State(state) == nil && yield(state); i++ {
			if i+1 == run.Len() || t.probe.Distance() > FarOut {
				return
			}
			err = t.probe.Step(run.Time(i+1)-run.Time(i), run.Input(i))
		}
	}
}

// predict fills sight with the twin's own account of row i.
func (t *Track) predict(sight *Sight, run *Run, i int) {
	copy(sight.State, t.States.Row(i))
	sight.Blank = !t.Has(i) || t.decode(sight, run, i) != nil
	if run.Bulky() && !sight.Blank {
		copy(t.Outputs.Row(i), sight.Row)
	}
}

// reconstruct fills sight with the truth's row i, encoded and decoded with no dynamics between.
func (t *Track) reconstruct(sight *Sight, run *Run, i int) {
	sight.Blank = t.encode(sight.State, run, i) != nil || t.decode(sight, run, i) != nil
	if sight.Blank || !t.Info.FeedThrough {
		return
	}
	// The code of a row has the feed-through in it already.
	if code := sight.State[:t.Info.Code]; sight.Frame == nil {
		sight.Blank = t.probe.Decode(sight.Row, code) != nil
	} else {
		sight.Blank = t.probe.DecodeFrame(sight.Frame, code) != nil
	}
}

func (t *Track) decode(sight *Sight, run *Run, i int) error {
	if err := place(t.probe, sight.State, run, i); err != nil {
		return err
	}
	if sight.Frame == nil {
		return t.probe.Output(sight.Row)
	}
	if err := t.probe.OutputFrame(sight.Frame); err != nil || len(sight.Keypoints) == 0 {
		return err
	}
	return t.probe.Keypoints(sight.Keypoints)
}
