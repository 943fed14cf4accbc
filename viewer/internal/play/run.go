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
	// Columns and Fields are empty for frames, and FrameSize is zero for rows.
	Columns, InputColumns []dataset.Column
	Fields                []dataset.Field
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
	rows  dataset.Table
	known int
	// given are the truth's own inputs. They share their memory with inputs until one is pinned, and
	// pinned then marks the rows that have such an input.
	given, inputs dataset.Table
	pinned        []bool

	simulator Simulator
	// A recording has a reel of its frames or, if it has fields, of its whole rows.
	frameReel *reel[*image.RGBA]
	rowReel   *reel[[]float64]
	drawn     slot[*image.RGBA]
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
	r := &Run{Name: data.Name, times: data.Times, length: data.Len(), known: data.Len(), rows: data.Outputs, given: data.Inputs, inputs: data.Inputs}
	r.Columns, r.InputColumns = scene.Truth.Columns()
	if fielded, ok := scene.Truth.(Fielded); ok {
		r.Fields = fielded.Fields()
	}
	if data.Frames != nil {
		r.frameReel, r.FrameSize = frameReel(data.Frames), data.Frames.Size()
	} else if data.Cells != nil {
		r.rowReel = rowReel(data)
	}
	simulator, ok := scene.Truth.(Simulator)
	if !ok {
		return r, nil
	}
	r.simulator, r.Name = simulator, ""
	if r.HasFrames() {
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
	r := &Run{Alone: true, Columns: info.Outputs, InputColumns: info.Inputs, Fields: info.Fields, FrameSize: info.FrameSize, length: 1, known: 1}
	if info.HasDynamics() {
		r.length, r.known, r.times = aloneRows, aloneRows, evenTimes(aloneRows, info.Interval)
	}
	r.inputs = zeros(r.length, len(info.Inputs))
	for i := range r.length {
		copy(r.inputs.Row(i), models[0].Input)
	}
	r.given = r.inputs
	return r
}

// from is a new run of r's simulator that begins in state, with r's parameters and no other input.
func (r *Run) from(state []float64, length int, interval float64) *Run {
	run := &Run{
		Columns: r.Columns, InputColumns: r.InputColumns, Fields: r.Fields, FrameSize: r.FrameSize, simulator: r.simulator,
		times: evenTimes(length, interval), length: length, known: 1,
		rows: zeros(length, len(state)), inputs: zeros(length, len(r.InputColumns)),
	}
	copy(run.rows.Row(0), state)
	drivers, _ := dataset.SplitInputs(r.InputColumns)
	for i := range length {
		copy(run.Input(i)[len(drivers):], r.given.Row(0)[len(drivers):])
	}
	run.given = run.inputs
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
func (r *Run) HasFrames() bool { return len(r.Columns) == 0 && len(r.Fields) == 0 }

// Bulky reports whether the run has frames or fields. They are too large to keep a history of, and
// too slow to score at once, so they are decoded when they are shown.
func (r *Run) Bulky() bool { return len(r.Columns) == 0 || len(r.Fields) > 0 }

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

// Row is the true columns at row i, which is known. A simulator's are its state.
func (r *Run) Row(i int) []float64 { return r.rows.Row(i) }

// whole is Row with the cells of any fields, valid until the next call.
func (r *Run) whole(i int) ([]float64, error) {
	if r.rowReel != nil {
		return r.rowReel.at(i)
	}
	return r.Row(i), nil
}

// Input is what drives the system from row i to the next.
func (r *Run) Input(i int) []float64 { return r.inputs.Row(i) }

// Picture draws the states of a simulator. It is nil for any other truth.
func (r *Run) Picture() *render.Scene {
	if r.simulator == nil {
		return nil
	}
	return r.simulator.Picture()
}

// Amplitudes is how hard a key pushes each input but the parameters. It is empty where nothing can be driven.
func (r *Run) Amplitudes() []float64 {
	if r.simulator == nil {
		return nil
	}
	drivers, _ := dataset.SplitInputs(r.InputColumns)
	amplitudes := r.simulator.Amplitudes()
	return amplitudes[:min(len(amplitudes), len(drivers))]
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

// forgetAfter forgets a simulator's future after row i.
func (r *Run) forgetAfter(i int) {
	if r.simulator != nil {
		r.known, r.drawn.full = min(r.known, i+1), false
	}
}

// takeOver holds each of a simulator's inputs at a share of its amplitude, from row i on.
func (r *Run) takeOver(i int, shares []float64) {
	r.forgetAfter(i)
	r.Driven = true
	input := r.given.Row(i)
	clear(input[:len(r.Amplitudes())])
	for j, share := range shares {
		input[j] = share * r.Amplitudes()[j]
	}
	for later := i + 1; later < r.length; later++ {
		copy(r.given.Row(later), input)
	}
}

// frame is the true frame at row i, valid until the next call.
func (r *Run) frame(i int) (*image.RGBA, error) {
	if r.frameReel != nil {
		return r.frameReel.at(i)
	}
	if r.drawn.item == nil {
		r.drawn.item = r.Picture().NewFrame()
	}
	if !r.drawn.holds(i) {
		r.Picture().Draw(r.drawn.item, r.rows.Row(i))
		r.drawn.full, r.drawn.index = true, i
	}
	return r.drawn.item, nil
}

// atHand reports whether row i can be had without seeking in a file.
func (r *Run) atHand(i int) bool { return r.frameReel.atHand(i) && r.rowReel.atHand(i) }

// seen is the rows from from up to to, as a twin may see them, with the inputs that made them.
func (r *Run) seen(from, to int) dataset.Run {
	run := dataset.Run{Times: r.times, Inputs: r.given}
	if r.simulator != nil {
		run.Inputs = r.inputs
	}
	switch {
	case r.HasFrames():
		run.Frames = frames{r}
	case len(r.Fields) == 0:
		run.Outputs = r.rows
	default:
		run.Outputs, run.Cells = zeros(to, len(r.Columns)), cells{r}
		for i := from; i < to; i++ {
			copy(run.Outputs.Row(i), r.Row(i))
		}
	}
	return run.Slice(from, to)
}

func (r *Run) close() {
	r.frameReel.close()
	r.rowReel.close()
}

// frames is a run as [dataset.Frames], for one goroutine.
type frames struct{ *Run }

func (f frames) Size() image.Point { return f.FrameSize }

func (f frames) Read(indices []int) iter.Seq2[*image.RGBA, error] { return each(indices, f.frame) }

// cells is a run as [dataset.Cells], for one goroutine.
type cells struct{ *Run }

func (c cells) Width() int {
	last := c.Fields[len(c.Fields)-1]
	return last.Offset + last.Len() - len(c.Columns)
}

func (c cells) Read(indices []int) iter.Seq2[[]float64, error] {
	return each(indices, func(i int) ([]float64, error) {
		row, err := c.whole(i)
		return row[min(len(row), len(c.Columns)):], err
	})
}

// each yields the items at indices, up to the first error.
func each[T any](indices []int, at func(int) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, i := range indices {
			if item, err := at(i); !yield(item, err) || err != nil {
				return
			}
		}
	}
}
