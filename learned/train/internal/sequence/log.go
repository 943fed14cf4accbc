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
}

// NewLog chooses the step for a table, and cuts it into tracks.
func NewLog(data dataset.Split) (*Log, error) {
	const phases = 8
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
	l.Tracks = NewTracks(train, l.Unit, TrackSteps, phases, TrackKnots)
	l.TrainTracks = len(l.Tracks)
	for c, column := range train.Outputs {
		l.Signals = append(l.Signals, NewSignal(l.Tracks, c, column))
	}
	l.Tracks = append(l.Tracks, NewTracks(data.Validation, l.Unit, TrackSteps, phases, TrackKnots/8)...)
	return l, nil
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
	tracks := NewTracks(set, l.Interval, steps*l.Stride, 1, max(TrackKnots, 4*steps*l.Stride))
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
