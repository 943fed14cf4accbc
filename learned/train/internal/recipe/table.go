package recipe

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/judge"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Table is what the recipes for dynamics compete on: the rows of a log, or the codes of a field or
// a video. They share it, and never change it.
type Table struct {
	// Series has the training rows, and All the held-out ones too, for the last fit of the winner.
	Series, All *sequence.Series
	Judge       *judge.Judge
	// Leader is the best of the contestants that went before, ClosedForm the best of those that took no
	// gradient descent, and Linear the linear one. Any may be nil.
	Leader, ClosedForm, Linear *Entry
	// Forced says that the user has chosen the winner.
	Forced bool
	// Quick says that a rough model will do, to compare tables by.
	Quick bool
	// TryingParameters says that tables with different parameters are being compared.
	TryingParameters bool
	// Rival is an error that a later contestant is known to reach, or 0.
	Rival float64

	// seen judges the training rows round the held-out ones, and onwards, which may be nil, goes beyond the data.
	seen, onwards *judge.Judge
	data          dataset.Split
	recordings    []sequence.Recording
	header        format.Header
}

// NewTable prepares a table. With oneUnit its columns are the coordinates of a code, whose spread
// is about 1. A contestant must be able to start from coldRows.
func NewTable(data dataset.Split, oneUnit bool, coldRows int) (*Table, error) {
	t := &Table{data: data, recordings: sequence.Recordings(data)}
	var err error
	if t.Series, t.All, err = sequence.NewSeries(data, t.recordings, oneUnit); err != nil {
		return nil, err
	}
	if t.Judge, err = judge.New(data, t.recordings, t.Series.Outputs, oneUnit, coldRows); err != nil {
		return nil, err
	}
	t.seen, t.onwards = t.Judge.OfTrainingRows(), t.Judge.Onwards()
	t.header = format.Header{
		Encoder: NoEncoder, TimeName: data.Train.TimeName, TimeForm: data.Train.TimeForm, Interval: data.Train.Interval(),
		Outputs: t.Series.Outputs, Inputs: t.Series.Inputs, Code: len(t.Series.Outputs),
	}
	t.header.Filter.Periods = t.Series.Turns()
	return t, nil
}

// NewField is a table that only judges models of a field, whose columns they scale as the outputs do.
func NewField(data dataset.Split, outputs []format.Channel, coldRows int) (*Table, error) {
	j, err := judge.New(data, sequence.Recordings(data), outputs, true, coldRows)
	if err != nil {
		return nil, err
	}
	return &Table{Judge: j, seen: j.OfTrainingRows()}, nil
}

// NewModel is a model whose code is a row of the series, and whose unit of time is so many seconds.
// Its state is the code, until [Model.AddPart] adds to it. The code is measured with the given
// noise, and drifts from the truth by the given amount in a unit of time.
func (t *Table) NewModel(name string, startFrom func(rows int) nets.Dynamics, unit float64, noise, drift []float64) *Model {
	m := &Model{Header: t.header, Embed: nets.Unchanged, Decode: nets.Unchanged, Dynamics: startFrom(1), StartFrom: startFrom, Unit: unit}
	noise = sequence.Floored(slices.Clone(noise))
	m.Header.Dynamics, m.Header.Filter.Measurement = name, noise
	m.AddPart("code", Same(1, len(noise)), noise, drift)
	return m
}

// Same is a list of n equal numbers.
func Same(value float64, n int) []float64 { return slices.Repeat([]float64{value}, n) }

// AddPart names the state's next coordinates, and gives the filter three deviations for each: over
// the training data, of a start's error, and of its drift in a unit of time.
func (d *Model) AddPart(name string, spread, start, drift []float64) {
	if len(spread) == 0 {
		return
	}
	h := &d.Header
	h.Parts = append(slices.Clip(h.Parts), format.Part{Name: name, Size: len(spread)})
	h.Filter.Spread, h.Filter.Start = slices.Concat(h.Filter.Spread, spread), slices.Concat(h.Filter.Start, start)
	h.Filter.Process = slices.Clip(h.Filter.Process)
	for _, deviation := range drift {
		h.Filter.Process = append(h.Filter.Process, deviation*math.Sqrt(h.Interval/d.Unit))
	}
}

// delaysPart names the coordinates that only hold earlier inputs.
const delaysPart = "delays"

// AddDelayLine adds the parts of a line, whose contents a start only guesses. Its clock is followed by so many
// coordinates of another.
func (d *Model) AddDelayLine(line dynamics.DelayLine, otherClock int) {
	means, clock := line.Len()
	d.AddPart(delaysPart, Same(1, means), Same(1, means), Same(0, means))
	d.AddClock(clock + otherClock)
}

// AddClock adds a part that is known exactly, and that makes the step jump when it ticks.
func (d *Model) AddClock(size int) {
	d.AddPart(format.ClockPart, Same(0, size), Same(0, size), Same(0, size))
	d.Header.Clocked = d.Header.Clocked || size > 0
}

// NewNARX is the model of a map of lags on a grid. Until it is tuned, its filter trusts the map so
// little that a history is shifted into the lags as it was measured.
func (t *Table) NewNARX(name string, grid *sequence.Series, narx dynamics.NARX, noise []float64) *Model {
	narx = t.confined(narx)
	sampled := func(rows int) dynamics.Sampled {
		narx := narx
		narx.Rows = rows
		return dynamics.Sampled{Dynamics: narx, Code: narx.Code, Inputs: narx.Inputs}
	}
	m := t.NewModel(name, func(rows int) nets.Dynamics { return sampled(rows) }, grid.Unit, noise, Same(1, narx.Code))
	// A lag that the filter took to be uncertain would be made to answer for the start's first misses.
	outputs, inputs := (narx.Lags-1)*narx.Code, (narx.Lags-1)*narx.Inputs
	m.AddPart("lags", Same(1, outputs), Same(0, outputs), Same(0, outputs))
	m.AddPart(delaysPart, Same(1, inputs), Same(0, inputs), Same(0, inputs))
	m.AddClock(sampled(1).ClockLen())
	m.Direct, m.Header.Recall = nets.FeedThrough(narx.Direct), narx.RecallRows(t.Rows(grid.Unit))
	m.Recall = func(s *nets.Scope, codes, inputs *graph.Node) *graph.Node {
		return sampled(1).OnTick(narx.Recall(s, codes, inputs))
	}
	m.Header.History = m.Header.Recall
	return m
}

// Interval is the seconds between the table's rows.
func (t *Table) Interval() float64 { return t.header.Interval }

// WithinReach reports whether an entry is worth a recipe's last and costliest steps, which do not
// make up a long lead.
func (t *Table) WithinReach(e *Entry) bool {
	const lead = 3
	return !t.Quick && !t.Outclassed(e) && (t.Forced || t.Leader == nil || e.Error() < lead*t.Leader.Error())
}

// Outclassed reports whether an entry is so far behind the table's rival that its recipe need not go on.
func (t *Table) Outclassed(e *Entry) bool {
	const lead = 10
	return !t.Forced && t.Rival > 0 && e.Error() > lead*t.Rival
}

// Rows is how many of the table's rows a step of so many seconds spans.
func (t *Table) Rows(seconds float64) int { return max(1, int(math.Round(seconds/t.header.Interval))) }

// WidestState is the most columns that are by default a state as they are, and not a field to be reduced.
const WidestState = 16

// SmallError is an error that only a model of about the right kind reaches.
const SmallError = 0.1
