package plant

import (
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// logs is a table made ready for learning its dynamics.
type logs struct {
	job *recipe.Job
	*sequence.Log
	options Options
	// rateOf has, for each output, the output that is its rate, or −1.
	rateOf []int

	// steps is how many steps the training data last, and ramps says that inputs change within one.
	steps int
	ramps bool
	// trainStarts are the starts from one knot and from two, and pairs are the latter.
	trainStarts [2][]sequence.Knot
	pairs       []sequence.Knot
	// exam is the course of a held-out window, from examStarts. With scarce, those are few.
	exam       course
	examStarts []sequence.Knot
	scarce     bool
	// reach is the most free steps of any window, and power that of an error in full training.
	reach int
	power float64
}

func readLogs(j *recipe.Job, o Options) (*logs, error) {
	train := j.Data.Train
	log, err := sequence.NewLog(j.Data)
	if err != nil {
		return nil, err
	}
	l := &logs{job: j, Log: log, options: o}
	tracks, heldOut := l.Tracks[:l.TrainTracks], l.Tracks[l.TrainTracks:]
	_, l.steps = sequence.CutRuns(train, l.Unit, sequence.TrackSteps)
	l.trainStarts = [2][]sequence.Knot{sequence.SoundStarts(tracks, 1, 1), sequence.SoundStarts(tracks, 2, 1)}
	l.pairs = l.trainStarts[1]

	l.exam = course{warmSteps, examRun}.fitted(sequence.LongestTrack(heldOut))
	l.examStarts = sequence.SoundStarts(heldOut, 2, l.exam.warm+1)
	if len(l.pairs) == 0 || len(l.examStarts) == 0 {
		return nil, fmt.Errorf("the recordings are too short to learn motion from: the %d training rows and the %d held out "+
			"each need 3 in a row with a value in every column", train.Len(), j.Data.Validation.Len())
	}
	for i := range l.examStarts {
		l.examStarts[i].Track += int32(l.TrainTracks)
	}
	_, heldOutSteps := sequence.CutRuns(j.Data.Validation, l.Unit, sequence.TrackSteps)
	l.scarce = heldOutSteps < 200

	for _, position := range l.Signals {
		l.rateOf = append(l.rateOf, slices.IndexFunc(l.Signals, func(g *sequence.Signal) bool {
			return g != position && g.RateOf != "" && g.RateOf == position.Name && g.RateGain != 0 && g.Pace > 0
		}))
	}
	l.ramps = slices.ContainsFunc(l.Tracks, func(t sequence.Track) bool {
		return slices.ContainsFunc(t.Rises.Values, func(r float64) bool { return r != 0 })
	})
	return l, nil
}

// which lists the outputs that are chosen.
func (l *logs) which(chosen func(j int) bool) []int {
	return slices.DeleteFunc(dataset.Range(0, len(l.Signals)), func(j int) bool { return !chosen(j) })
}

// unpaired reports whether output j moves, and neither is a rate nor has one.
func (l *logs) unpaired(j int) bool {
	return l.Signals[j].Pace > 0 && l.rateOf[j] < 0 && !slices.Contains(l.rateOf, j)
}
