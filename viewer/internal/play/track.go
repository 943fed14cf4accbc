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
	// twin has not been, and Errors also where a frame has not been scored yet. Outputs is
	// empty for frames.
	States, Outputs dataset.Table
	Errors, Trust   []float64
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
}

// Sight is a state with what it decodes to.
type Sight struct {
	State []float64
	// Frame is nil for a model of rows, and Row is empty for a model of frames.
	Frame *image.RGBA
	Row   []float64
	// Keypoints are x, y pairs in the frame's pixels.
	Keypoints []float64
	// Blank says that the twin has no state at this row.
	Blank bool
}

func newSight(info learned.Info) Sight {
	s := Sight{State: make([]float64, info.State), Row: make([]float64, len(info.Outputs)), Keypoints: make([]float64, 2*info.Keypoints)}
	if info.HasFrames() {
		s.Frame = image.NewRGBA(image.Rectangle{Max: info.FrameSize})
	}
	return s
}

func newTrack(m Model) *Track {
	info := m.Info()
	return &Track{
		Model: m, Info: info, live: score.NewRollout(m.Model), probe: m.NewTwin(),
		Shown: newSight(info), scratch: newSight(info),
	}
}

// begin gives the track an empty history of n rows.
func (t *Track) begin(n int) {
	t.States, t.Outputs = zeros(n, t.Info.State), zeros(n, len(t.Info.Outputs))
	t.Errors, t.Trust = make([]float64, n), make([]float64, n)
	t.forget(0)
}

// forget empties the history from row i on.
func (t *Track) forget(i int) {
	n := len(t.Errors)
	for _, values := range [][]float64{t.States.Slice(i, n).Values, t.Outputs.Slice(i, n).Values, t.Errors[i:], t.Trust[i:]} {
		for j := range values {
			values[j] = math.NaN()
		}
	}
	t.Legs = slices.DeleteFunc(t.Legs, func(leg Leg) bool { return leg.From >= i })
	if last := len(t.Legs) - 1; last >= 0 && t.Legs[last].Break >= i {
		t.Legs[last] = Leg{From: t.Legs[last].From}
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
		from := min(run.At(run.Time(i)-t.lookBack(run)), max(0, i+1-t.Info.MinHistory))
		t.Fault = t.live.Start(run.seen(from, i+1))
	default:
		t.embed(run, i)
	}
	if t.Fault == nil && t.Info.HasDynamics() {
		t.Legs = append(t.Legs, Leg{From: i})
	}
	t.keep(run, i)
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
		// The keys may have changed the last row's input since it was reached, so it is taken again.
		t.Fault = cmp.Or(t.live.Advance(0, run.Input(i-1)), t.live.Advance(run.Time(i)-run.Time(i-1), run.Input(i)))
		if t.Fault == nil && observe {
			t.Fault = t.observe(run, i)
		}
	}
	t.keep(run, i)
}

func (t *Track) observe(run *Run, i int) error {
	if !run.HasFrames() {
		if slices.ContainsFunc(run.Row(i), math.IsNaN) {
			return nil
		}
		return t.live.Observe(run.Row(i))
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
		return t.probe.Embed(state[:t.Info.Code], run.Row(i))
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
	if t.Fault == nil && !run.HasFrames() {
		t.Fault = t.live.Output(t.Outputs.Row(i))
	}
}

// rewind forgets what follows row i, and puts the live twin back there.
func (t *Track) rewind(run *Run, i int) {
	if !t.Has(i) {
		t.start(run, i)
		return
	}
	t.forget(i + 1)
	t.Fault = place(t.live.Twin, t.States.Row(i), run, i)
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
