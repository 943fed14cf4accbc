package play

import (
	"cmp"
	"errors"
	"image"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/render"
)

// Run is the stretch of truth on the timeline.
type Run struct {
	Name string
	// Columns is empty for frames, and FrameSize is zero for rows.
	Columns, InputColumns []dataset.Column
	FrameSize             image.Point
	// Alone says that there is no truth, only a clock for the twins to play on.
	Alone bool
	// ByHand says that the run began where the user put the system, and Driven that its inputs
	// have come from the keyboard.
	ByHand, Driven bool

	times  []float64 // nil for samples in no order
	length int
	// rows are the measurements or, of a simulator, its states. Those of a simulator are worked
	// out as they are needed, and the first known of them are up to date.
	rows, inputs dataset.Table
	known        int
	simulator    Simulator
	reel         *reel
	drawn        slot
}

const (
	// smoothRate is the rows a second at which motion looks continuous. A simulator whose runs
	// have under half as many is stepped more finely.
	smoothRate = 30
	// aloneRows is the length of a run that has no truth.
	aloneRows = 600
)

// openRun begins run n of the scene's truth.
func openRun(scene Scene, n int) (*Run, error) {
	if scene.Truth == nil {
		return aloneRun(scene.Models), nil
	}
	data, err := scene.Truth.Run(n)
	if err != nil {
		return nil, err
	}
	if data.Len() == 0 {
		return nil, errors.New("the truth has an empty run")
	}
	r := &Run{Name: data.Name, times: data.Times, length: data.Len(), known: data.Len(), rows: data.Outputs, inputs: data.Inputs}
	r.Columns, r.InputColumns = scene.Truth.Columns()
	if data.Frames != nil {
		r.reel, r.FrameSize = newReel(data.Frames), data.Frames.Size()
	}
	simulator, ok := scene.Truth.(Simulator)
	if !ok {
		return r, nil
	}
	r.simulator, r.Name = simulator, ""
	if len(r.Columns) == 0 {
		r.FrameSize = simulator.Picture().Size()
	}
	parts := 1
	discrete := slices.ContainsFunc(scene.Models, func(m Model) bool { return m.Info().Discrete })
	if !discrete && r.Interval()*smoothRate > 2 {
		parts = max(1, min(int(math.Ceil(r.Interval()*smoothRate)), maxRows/r.length))
	}
	fine := r.from(r.rows.Row(0), (r.length-1)*parts+1, r.Interval()/float64(parts))
	for i := range fine.length {
		copy(fine.inputs.Row(i), r.inputs.Row(i/parts))
	}
	return fine, nil
}

func aloneRun(models []Model) *Run {
	if len(models) == 0 {
		return &Run{Alone: true}
	}
	info := models[0].Info()
	r := &Run{Alone: true, Columns: info.Outputs, InputColumns: info.Inputs, FrameSize: info.FrameSize, length: 1, known: 1}
	if info.HasDynamics() {
		r.length, r.known, r.times = aloneRows, aloneRows, evenTimes(aloneRows, info.Interval)
	}
	r.inputs = zeros(r.length, len(info.Inputs))
	for i := range r.length {
		copy(r.inputs.Row(i), models[0].Input)
	}
	return r
}

// from is a new run of r's simulator that begins in state, with no input.
func (r *Run) from(state []float64, length int, interval float64) *Run {
	run := &Run{
		Columns: r.Columns, InputColumns: r.InputColumns, FrameSize: r.FrameSize, simulator: r.simulator,
		times: evenTimes(length, interval), length: length, known: 1,
		rows: zeros(length, len(state)), inputs: zeros(length, len(r.InputColumns)),
	}
	copy(run.rows.Row(0), state)
	return run
}

func evenTimes(n int, interval float64) []float64 {
	times := make([]float64, n)
	for i := range times {
		times[i] = float64(i) * interval
	}
	return times
}

func zeros(rows, columns int) dataset.Table {
	return dataset.Table{Columns: columns, Values: make([]float64, rows*columns)}
}

// Len is the number of rows or frames.
func (r *Run) Len() int { return r.length }

// Ordered reports whether the rows follow each other in time, or are only samples.
func (r *Run) Ordered() bool { return r.times != nil }

// HasFrames reports whether the run is pictures rather than rows.
func (r *Run) HasFrames() bool { return len(r.Columns) == 0 }

// Time is the seconds from the first row to row i. For samples it is i.
func (r *Run) Time(i int) float64 {
	if r.times == nil {
		return float64(i)
	}
	return r.times[i] - r.times[0]
}

// Duration is the time of the last row.
func (r *Run) Duration() float64 { return r.Time(r.length - 1) }

// Interval is the mean time between rows.
func (r *Run) Interval() float64 { return cmp.Or(r.Duration()/float64(max(1, r.length-1)), 1) }

// At is the row nearest to time t.
func (r *Run) At(t float64) int {
	return sort.Search(r.length-1, func(i int) bool { return (r.Time(i)+r.Time(i+1))/2 > t })
}

// Known is the number of rows that the truth has so far.
func (r *Run) Known() int { return r.known }

// Row is the true outputs at row i, which is known. A simulator's are its state.
func (r *Run) Row(i int) []float64 { return r.rows.Row(i) }

// Input is what drives the system from row i to the next.
func (r *Run) Input(i int) []float64 { return r.inputs.Row(i) }

// Picture draws the states of a simulator. It is nil for any other truth.
func (r *Run) Picture() *render.Scene {
	if r.simulator == nil {
		return nil
	}
	return r.simulator.Picture()
}

// Amplitudes is how hard a key pushes each input. It is empty where nothing can be driven.
func (r *Run) Amplitudes() []float64 {
	if r.simulator == nil {
		return nil
	}
	return r.simulator.Amplitudes()
}

// reach simulates as far as row i.
func (r *Run) reach(i int) error {
	for ; r.known <= i; r.known++ {
		state := r.rows.Row(r.known)
		copy(state, r.rows.Row(r.known-1))
		if err := r.simulator.Step(state, r.Input(r.known-1), r.times[r.known]-r.times[r.known-1]); err != nil {
			return err
		}
	}
	return nil
}

// takeOver forgets the simulator's future after row i, and from there on holds each input at a
// share of its amplitude.
func (r *Run) takeOver(i int, shares []float64) {
	r.known, r.Driven, r.drawn.index = min(r.known, i+1), true, -1
	input := r.Input(i)
	clear(input)
	for j, share := range shares {
		input[j] = share * r.Amplitudes()[j]
	}
	for later := i + 1; later < r.length; later++ {
		copy(r.Input(later), input)
	}
}

// frame is the true frame at row i, valid until the next call.
func (r *Run) frame(i int) (*image.RGBA, error) {
	if r.reel != nil {
		return r.reel.frame(i)
	}
	if r.drawn.frame == nil {
		r.drawn = slot{-1, r.Picture().NewFrame()}
	}
	if r.drawn.index != i {
		r.Picture().Draw(r.drawn.frame, r.rows.Row(i))
		r.drawn.index = i
	}
	return r.drawn.frame, nil
}

// atHand reports whether row i can be had without seeking in a video.
func (r *Run) atHand(i int) bool { return r.reel == nil || r.reel.holds(i) }

// seen is the rows from from up to to, as a twin may see them.
func (r *Run) seen(from, to int) dataset.Run {
	run := dataset.Run{Times: r.times, Inputs: r.inputs}
	if r.HasFrames() {
		run.Frames = frames{r}
	} else {
		run.Outputs = r.rows
	}
	return run.Slice(from, to)
}

func (r *Run) close() {
	if r.reel != nil {
		r.reel.close()
	}
}

// frames is a run as [dataset.Frames], for one goroutine.
type frames struct{ *Run }

func (f frames) Size() image.Point { return f.FrameSize }

func (f frames) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for _, i := range indices {
			if frame, err := f.frame(i); !yield(frame, err) || err != nil {
				return
			}
		}
	}
}
