package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
)

// logs is a table made ready for learning its dynamics.
type logs struct {
	job *job
	clock
	interval float64
	gauges   []*gauge
	inputs   []format.Channel
	// rateOf has, for each output, the output that is its rate, or −1.
	rateOf []int

	// tracks begins with trainTracks tracks of the training data. The rest are held out.
	tracks      []track
	trainTracks int
	// steps is how many steps the training data last, and ramps says that inputs change within one.
	steps int
	ramps bool
	// trainStarts are the starts from one knot and from two, and pairs are the latter.
	trainStarts [2][]knot
	pairs       []knot
	// exam is the course of a held-out window, from examStarts. With scarce, those are few.
	exam       course
	examStarts []knot
	scarce     bool
	// reach is the most free steps of any window, and power that of an error in full training.
	reach int
	power float64
}

func readLogs(j *job) (*logs, error) {
	train := j.data.Train
	l := &logs{job: j, interval: train.Interval()}
	if l.interval == 0 {
		return nil, errors.New("rows need times to learn motion from: give their rate")
	}
	var err error
	// The gauges scale the outputs, so this only refuses a column that cannot be scaled.
	if _, err = standardise(train.Outputs, train.Runs, outputsOf); err != nil {
		return nil, err
	}
	if l.inputs, err = standardise(train.Inputs, train.Runs, inputsOf); err != nil {
		return nil, err
	}
	l.clock = newClock(j.data, l.interval)
	const phases = 8
	l.tracks = newTracks(train, l.unit, trackSteps, phases, trackKnots)
	l.trainTracks = len(l.tracks)
	_, l.steps = cutRuns(train, l.unit, trackSteps)
	l.trainStarts = [2][]knot{soundStarts(l.tracks, 1, 1), soundStarts(l.tracks, 2, 1)}
	l.pairs = l.trainStarts[1]

	heldOut := newTracks(j.data.Validation, l.unit, trackSteps, phases, trackKnots/8)
	l.exam = course{warmSteps, examRun}.fitted(longestTrack(heldOut))
	l.examStarts = soundStarts(heldOut, 2, l.exam.warm+1)
	if len(l.pairs) == 0 || len(l.examStarts) == 0 {
		return nil, fmt.Errorf("the recordings are too short to learn motion from: the %d training rows and the %d held out "+
			"each need 3 in a row with a value in every column", train.Len(), j.data.Validation.Len())
	}
	for i := range l.examStarts {
		l.examStarts[i].track += int32(l.trainTracks)
	}
	_, heldOutSteps := cutRuns(j.data.Validation, l.unit, trackSteps)
	l.scarce = heldOutSteps < 200

	for c, column := range train.Outputs {
		l.gauges = append(l.gauges, newGauge(l.tracks, c, column))
	}
	for _, position := range l.gauges {
		l.rateOf = append(l.rateOf, slices.IndexFunc(l.gauges, func(g *gauge) bool {
			return g != position && g.RateOf != "" && g.RateOf == position.Name && g.RateGain != 0 && g.pace > 0
		}))
	}
	l.tracks = append(l.tracks, heldOut...)
	l.ramps = slices.ContainsFunc(l.tracks, func(t track) bool { return slices.ContainsFunc(t.rises.Values, func(r float64) bool { return r != 0 }) })
	return l, nil
}

// which lists the outputs that are chosen.
func (l *logs) which(chosen func(j int) bool) []int {
	return slices.DeleteFunc(dataset.Range(0, len(l.gauges)), func(j int) bool { return !chosen(j) })
}

// unpaired reports whether output j moves, and neither is a rate nor has one.
func (l *logs) unpaired(j int) bool {
	return l.gauges[j].pace > 0 && l.rateOf[j] < 0 && !slices.Contains(l.rateOf, j)
}
