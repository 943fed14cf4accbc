package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// noEncoder is the encoder of a table whose rows are its codes.
const noEncoder = "none"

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
}

func readLogs(j *job) (*logs, error) {
	train := j.data.Train
	l := &logs{job: j, interval: train.Interval()}
	if l.interval == 0 {
		return nil, errors.New("rows need times to learn motion from: give their rate")
	}
	var err error
	if _, err = standardise(train.Outputs, train.Runs, func(r dataset.Run) dataset.Table { return r.Outputs }); err != nil {
		return nil, err
	}
	if l.inputs, err = standardise(train.Inputs, train.Runs, inputsOf); err != nil {
		return nil, err
	}
	l.clock = newClock(j.data, l.interval)
	const trackSteps, phases = 1024, 8
	l.tracks = newTracks(train, l.unit, trackSteps, phases, trackKnots)
	l.trainTracks = len(l.tracks)
	_, l.steps = cutRuns(train, l.unit, trackSteps)
	l.trainStarts = [2][]knot{soundStarts(l.tracks, 1, 1), soundStarts(l.tracks, 2, 1)}
	l.pairs = l.trainStarts[1]

	heldOut := newTracks(j.data.Validation, l.unit, trackSteps, phases, trackKnots/8)
	l.exam = course{warmSteps, 56, warmSteps}.fitted(longestTrack(heldOut))
	l.examStarts = soundStarts(heldOut, 2, l.exam.warm+1)
	if len(l.pairs) == 0 || len(l.examStarts) == 0 {
		return nil, fmt.Errorf("the recordings are too short to learn motion from: the %d training rows and the %d held out each need 3 in a row with a value in every column",
			train.Len(), j.data.Validation.Len())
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

// The costs of a trial and of the rest of training, in seconds.
const trialCost, plantCost = 1, 12

// fitStates is the recipe for a table of measured states. It finds the structure of the state, and
// then climbs from a sum of physical terms to a free network, as far as held-out rows repay.
func fitStates(j *job) (*draft, error) {
	j.announce("finding the state")
	l, err := readLogs(j)
	if err != nil {
		return nil, err
	}
	if l.stride > 1 {
		j.note(fmt.Sprintf("the motion is slow for its rate: one step of the dynamics spans %d rows", l.stride))
	}
	if j.model.Dynamics != "" {
		return l.fitKind()
	}
	j.trainer.Expect(4*trialCost + plantCost)
	st, err := l.chooseStructure()
	if err != nil {
		return nil, err
	}
	for _, note := range l.describe(st) {
		j.note(note)
	}
	j.trainer.Expect(plantCost)
	o, err := l.climb(st)
	if err != nil {
		return nil, err
	}
	return o.finish()
}

// start is a plant of a structure as least squares leaves it, with a network if width is not 0.
func (l *logs) start(st structure, width, depth int) (*observer, error) {
	g, err := l.newGuess(st)
	if err != nil {
		return nil, err
	}
	o, err := g.newObserver()
	if err == nil && width > 0 {
		o.plant.AddNet(l.job.rng, width, depth)
	}
	return o, err
}

// trial gives a structure a short training, and scores it.
func (l *logs) trial(st structure) (*observer, float64, error) {
	o, err := l.start(st, 32, 2)
	if err != nil {
		return nil, 0, err
	}
	l.job.trainer.Expect(2*trialCost + plantCost)
	score, err := o.learn(fit.Task{
		Stage: "finding the state", Cost: trialCost, Rate: 1e-2, Decay: 0.03,
		Phases: []fit.Phase{o.phase(2, 2, 64, 200), o.phase(warmSteps, 8, 32, 200)},
	})
	return o, score, err
}

// climb trains plants of growing freedom, and keeps a freer one only if it is clearly better.
// A simpler plant is the more likely to hold beyond the range of the data.
func (l *logs) climb(st structure) (*observer, error) {
	const clearly = 0.95
	best, err := l.start(st, 0, 0)
	if err != nil {
		return nil, err
	}
	l.job.sketch = func() *draft { return best.draft() }
	least, err := best.learn(fit.Task{
		Stage: "fitting physical terms", Cost: plantCost / 6, Rate: 3e-3,
		Phases: []fit.Phase{best.phase(warmSteps, 8, 32, 300), best.phase(warmSteps, 40, 32, 300)},
	})
	if err != nil {
		return best, err
	}

	width, depth := 32, 2
	if l.steps > 5000 {
		width, depth = 64, 3
	}
	o, err := l.start(st, cmp.Or(l.job.model.Width, width), depth)
	if err != nil {
		return nil, err
	}
	l.job.sketch = o.draft
	n := 600
	score, err := o.learn(fit.Task{
		Stage: "learning the motion", Cost: plantCost / 2, Rate: 5e-3, Decay: 0.03,
		Phases: []fit.Phase{o.phase(2, 2, 128, n), o.phase(warmSteps, 8, 64, n), o.phase(warmSteps, 40, 32, n)},
	})
	if err != nil {
		return nil, err
	}
	if score < clearly*least {
		if best, err = l.start(st, cmp.Or(l.job.model.Width, width), depth); err != nil {
			return nil, err
		}
		for i, w := range best.weights() {
			copy(w.Values, o.weights()[i].Values)
		}
		least = score
	}
	if !o.plant.ShowAll() {
		return best, nil
	}
	score, err = o.learn(fit.Task{
		Stage: "refining the motion", Cost: plantCost / 3, Rate: 2e-3, Decay: 0.03,
		Phases: []fit.Phase{o.phase(warmSteps, 8, 64, n/2), o.phase(warmSteps, 40, 32, n)},
	})
	if score < clearly*least {
		best = o
	}
	return best, err
}
