package plant

import (
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// problem is a table made ready for learning its dynamics. Plants that train side by side share it,
// and only the search changes it, between their trainings.
type problem struct {
	*sequence.Log
	options Options
	// rateOf has, for each output, the output that is its rate, or −1.
	rateOf []int
	// ramps says that inputs change within a step.
	ramps bool

	// steps and heldOutSteps count those that end in a row.
	steps, heldOutSteps int
	// trainStarts are the starts from one knot and from two, and pairs are the latter.
	trainStarts [2][]sequence.Knot
	pairs       []sequence.Knot
	// scored is the longest window that scores a plant, and scoredStarts the pairs that those begin with.
	scored       window
	scoredStarts []sequence.Knot

	// The horizon of a window is at most horizon, but at least twoRows, the steps that two rows span on
	// average. power is that of an error in the loss.
	horizon, twoRows int
	power            float64
}

func newProblem(data dataset.Split, o Options) (*problem, error) {
	log, err := sequence.NewLog(data)
	if err != nil {
		return nil, err
	}
	p := &problem{Log: log, options: o, power: usualPower}
	var spanned int
	p.steps, spanned = log.Steps(data.Train)
	p.heldOutSteps, _ = log.Steps(data.Validation)
	tracks := p.Tracks[:p.TrainTracks]
	p.trainStarts = [2][]sequence.Knot{sequence.SoundStarts(tracks, 1, 1), sequence.SoundStarts(tracks, 2, 1)}
	p.pairs = p.trainStarts[1]
	p.twoRows = 2 * max(1, spanned/max(1, p.steps))
	if !p.chooseScoredWindows() {
		return nil, recipe.TooShort(data)
	}

	for _, position := range p.Signals {
		p.rateOf = append(p.rateOf, slices.IndexFunc(p.Signals, func(signal *sequence.Signal) bool {
			return signal != position && signal.RateOf != "" && signal.RateOf == position.Name && signal.RateGain != 0 && signal.Pace > 0
		}))
	}
	p.ramps = slices.ContainsFunc(p.Tracks, func(t sequence.Track) bool {
		return slices.ContainsFunc(t.Rises.Values, func(r float64) bool { return r != 0 })
	})
	return p, nil
}

// allowed is the horizon nearest to a wanted one that a window may have.
func (p *problem) allowed(horizon int) int { return max(min(horizon, p.horizon), p.twoRows) }

// support is the training values as a share of those that settle a small network, which are somewhat
// more than its weights. It is at most 1.
func (p *problem) support() float64 { return p.supportOf(p.steps) }

func (p *problem) supportOf(steps int) float64 {
	const enough = 2000
	return min(1, float64(max(1, steps*len(p.Signals)))/enough)
}

// which lists the outputs that are chosen.
func (p *problem) which(chosen func(j int) bool) []int {
	return slices.DeleteFunc(dataset.Range(0, len(p.Signals)), func(j int) bool { return !chosen(j) })
}

// unpaired reports whether output j moves, and neither is a rate nor has one.
func (p *problem) unpaired(j int) bool {
	return p.Signals[j].Pace > 0 && p.rateOf[j] < 0 && !slices.Contains(p.rateOf, j)
}
