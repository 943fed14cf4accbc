package sequence

import (
	"errors"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Log is a table made ready for learning its dynamics.
type Log struct {
	Clock
	Interval float64
	// Signals describe the outputs, and Inputs scale the inputs.
	Signals []*Signal
	Inputs  []format.Channel
	// Tracks begins with TrainTracks tracks of the training data. The rest are held out.
	Tracks      []Track
	TrainTracks int
	// Stranded counts the training rows that no track can hold, as no step leads to them or from them.
	Stranded int
}

// NewLog chooses the step for a table, and cuts it into tracks.
func NewLog(data dataset.Split) (*Log, error) {
	train := data.Train
	l := &Log{Interval: train.Interval()}
	if l.Interval == 0 {
		return nil, errors.New("rows need times to learn motion from: give their rate")
	}
	var err error
	// The signals scale the outputs, so this only refuses a column that cannot be scaled.
	if _, err = Standardise(train.Outputs, train.Runs, OutputsOf); err != nil {
		return nil, err
	}
	if l.Inputs, err = Standardise(train.Inputs, train.Runs, InputsOf); err != nil {
		return nil, err
	}
	l.Clock = NewClock(data, l.Interval)
	l.Stranded = stranded(train, l.Clock)
	// A short held-out piece shortens the step. Where a burst of rows is followed by slow ones, that must
	// not strand those, so the step is then as long as the motion allows.
	if l.Stranded > 0 {
		if longer := NewClock(dataset.Split{Train: train, Validation: train}, l.Interval); 2*stranded(train, longer) < l.Stranded {
			l.Clock, l.Stranded = longer, stranded(train, longer)
		}
	}
	layout := Layout{Unit: l.Unit, Pause: l.Pause(), Steps: TrackSteps, Knots: TrackKnots, Phases: 8}
	l.Tracks = layout.Tracks(train)
	l.TrainTracks = len(l.Tracks)
	for c, column := range train.Outputs {
		l.Signals = append(l.Signals, NewSignal(l.Tracks, c, column))
	}
	layout.Knots /= 8
	l.Tracks = append(l.Tracks, layout.Tracks(data.Validation)...)
	return l, nil
}

// Pause is the shortest wait between two rows, in seconds, that no track crosses.
func (c Clock) Pause() float64 { return longestWait * c.Unit }

func stranded(set dataset.Set, c Clock) int {
	return set.Len() - set.With(stretches(set, c.Pause())).Len()
}

// Steps counts the steps of a set that end in a row, and all that its tracks span.
func (l *Log) Steps(set dataset.Set) (measured, all int) {
	var ending, spanned float64
	for _, run := range stretches(set, l.Pause()) {
		for i := 1; i < run.Len(); i++ {
			wait := (run.Times[i] - run.Times[i-1]) / l.Unit
			ending, spanned = ending+min(1, wait), spanned+wait
		}
	}
	return int(math.Ceil(ending)), int(math.Ceil(spanned))
}

// Paths is a sample of a set at the usual interval, with short gaps filled in and rows scaled.
func (l *Log) Paths(set dataset.Set, h format.Header) *Paths {
	const steps = 128
	if p := l.pathsOf(set, h, steps); p.Longest() >= FewestRows {
		return p
	}
	// A column that is seldom measured is known only within pieces as long as training's.
	return l.pathsOf(set, h, TrackSteps)
}

// pathsOf takes that sample in pieces of up to the given number of steps.
func (l *Log) pathsOf(set dataset.Set, h format.Header, steps int) *Paths {
	tracks := Layout{Unit: l.Interval, Pause: l.Pause(), Steps: steps * l.Stride, Knots: max(TrackKnots, 4*steps*l.Stride), Phases: 1}.Tracks(set)
	runs := knownRuns(tracks, math.Pow(float64(2*l.Stride), 2))
	if set.With(runs).Len() < set.With(knownRuns(tracks, math.MaxFloat64)).Len()*3/4 {
		runs = knownRuns(tracks, math.MaxFloat64)
	}
	rows := &numeric.Table{Width: len(h.Outputs)}
	for _, run := range runs {
		channels := slices.Clone(h.Outputs)
		for j, period := range h.Filter.Periods {
			if c := &channels[j]; period > 0 {
				c.Offset += c.Period * math.Round((run.Outputs.Row(0)[j]-c.Offset)/c.Period)
			}
		}
		rows.Floats = AppendScaled(rows.Floats, run.Outputs, channels)
	}
	return NewPaths(set.With(runs), rows, h)
}
