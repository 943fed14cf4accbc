package score

import (
	"context"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

const (
	// A model's squared error must be under weakShare of each trivial baseline's over whole
	// recordings, and under strongShare where it is given the easier job of short restarts.
	weakShare, strongShare = 0.9, 0.5
	// worstShare is the most, as a multiple of the mean's squared error, that lost phase explains.
	// Two unrelated paths of one system differ by twice the mean's, and a few short ones by more.
	worstShare = 4
	// sureness is how many standard errors put a win beyond chance.
	sureness = 3
)

// restartCounts are how many starts are tried in turn, until every part has shown its skill.
var restartCounts = []int{4, 16, 64}

// comparison is how one part fared in some trials, up to one horizon.
type comparison struct {
	losses
	// pastMean and pastFrozen say that the model beats that baseline by more than chance.
	pastMean, pastFrozen bool
	seconds              float64
}

// compare pools the first 2ᵏ rows of trials, whose forecasts do not overlap.
//
// With mᵢ and bᵢ the model's and a baseline's losses in each of n trials, and M and B their sums,
// the variance of ln(B/M) is Σ(mᵢ/M − bᵢ/B)² by the delta method. Few trials cannot show their own
// scatter, and flatter a model that was fitted to them, so 8/n² is added: four trials must win by a factor of 8.
func compare(trials []*trial, k, part int) comparison {
	var c comparison
	n := float64(len(trials))
	for _, t := range trials {
		c.add(t.at(k, part))
		c.seconds += t.seconds[min(k, len(t.seconds)-1)] / n
	}
	beats := func(baseline func(losses) float64) bool {
		total, variance := baseline(c.losses), 8/(n*n)
		for _, t := range trials {
			l := t.at(k, part)
			variance += math.Pow(l.model/max(c.model, math.SmallestNonzeroFloat64)-baseline(l)/total, 2)
		}
		return math.Log(total/c.model) > sureness*math.Sqrt(variance)
	}
	c.pastMean = beats(func(l losses) float64 { return l.mean })
	c.pastFrozen = beats(func(l losses) float64 { return l.frozen })
	return c
}

// horizons compares a part over the first 1, 2, 4 … rows of trials. The last is over all their rows.
func horizons(trials []*trial, part int) []comparison {
	var all []comparison
	for _, t := range trials {
		for len(all) < len(t.octaves) {
			all = append(all, compare(trials, len(all), part))
		}
	}
	return all
}

// share is the model's loss over the better baseline's.
func (l losses) share() float64 { return l.model / min(l.mean, l.frozen) }

// skill is the evidence that one part was learned.
type skill struct {
	// whole is over whole recordings.
	whole losses
	// pastMean and pastFrozen say that the model beats that baseline by more than chance at some horizon.
	pastMean, pastFrozen bool
	// firstWin is the shortest hard horizon at which it so beats both, and lastWin the longest at which
	// it also has under strongShare of their error. They are seconds, or 0 if there is none.
	firstWin, lastWin float64
}

// allowed is the loss, over as many values as l, of a forecast whose error is ε throughout.
func (s *skill) allowed(l losses) float64 {
	return validShare * s.whole.mean * float64(l.values) / float64(s.whole.values)
}

// isHard reports whether a horizon is so long that the frozen row's error averages over ε. Over less,
// any smooth signal is forecast by its slope.
func (s *skill) isHard(l losses) bool { return l.frozen >= s.allowed(l) }

func (s *skill) weigh(trials []*trial, part int) {
	for _, c := range horizons(trials, part) {
		s.pastMean, s.pastFrozen = s.pastMean || c.pastMean, s.pastFrozen || c.pastFrozen
		if !c.pastMean || !c.pastFrozen || !s.isHard(c.losses) {
			continue
		}
		if s.firstWin == 0 || c.seconds < s.firstWin {
			s.firstWin = c.seconds
		}
		if c.share() < strongShare {
			s.lastWin = max(s.lastWin, c.seconds)
		}
	}
}

// isStill reports whether the part never moves within a recording, and the model keeps it so.
func (s *skill) isStill() bool {
	return s.whole.frozen == 0 && s.whole.model < validShare*s.whole.mean
}

// isFollowed reports whether the model beats both baselines over whole recordings. One long run is
// a single trial, so that the win is no accident is shown by restarts.
func (s *skill) isFollowed() bool {
	share := s.whole.share()
	return share < strongShare && s.pastMean && s.pastFrozen || share < weakShare && s.firstWin > 0
}

// isWorse reports whether whole recordings are forecast worse than lost phase can explain.
func (s *skill) isWorse() bool { return s.whole.model > worstShare*max(s.whole.mean, s.whole.frozen/2) }

// skills weighs each part on the whole recordings' trials, and then on ever more restarts.
func (j *judge) skills(ctx context.Context, whole []*trial) ([]skill, error) {
	skills := make([]skill, j.parts())
	for part := range skills {
		skills[part].whole = compare(whole, math.MaxInt, part).losses
	}
	return skills, j.restart(ctx, j.recordings, whole, func(trials []*trial, part int) bool {
		s := &skills[part]
		s.weigh(trials, part)
		return j.isConstant(part) || s.isStill() || s.isFollowed() || s.lastWin > 0 && s.whole.share() >= weakShare
	})
}

// holdsUp reports for each part whether held-out data bear out the recordings, which shows up a model
// that has its training runs by heart. They are too few to ask for more than a win.
//
// A piece at rest, or in the middle of a drift, can lie so near the mean that nothing beats that. The
// model may then be valid and beat the frozen row, or be within a tenth of ε. One that loses phase may
// instead stay valid, or well under the mean, up to the first horizon at which it won on the recordings.
func (j *judge) holdsUp(ctx context.Context, heldOut dataset.Set, skills []skill, oneWay []bool) ([]bool, error) {
	whole, err := j.try(ctx, heldOut.Runs)
	if err != nil {
		return nil, err
	}
	holds := slices.Repeat([]bool{true}, j.parts())
	if len(whole) == 0 {
		return holds, nil
	}
	for part := range holds {
		l := compare(whole, math.MaxInt, part).losses
		epsilon := skills[part].allowed(l)
		holds[part] = j.isConstant(part) || l.model <= max(weakShare*l.mean, min(epsilon, l.frozen), epsilon/10)
	}
	return holds, j.restart(ctx, heldOut, whole, func(trials []*trial, part int) bool {
		s := &skills[part]
		for _, c := range horizons(trials, part) {
			lasts := s.firstWin > 0 && c.seconds >= s.firstWin && c.model <= max(s.allowed(c.losses), strongShare*c.mean)
			holds[part] = holds[part] || !oneWay[part] && lasts
		}
		return holds[part] || oneWay[part]
	})
}

// restart shows settled the trials of set's whole runs, and then those of ever more restarts, until
// it has answered true for every part.
func (j *judge) restart(ctx context.Context, set dataset.Set, whole []*trial, settled func(trials []*trial, part int) bool) error {
	trials := whole
	for level := 0; ; level++ {
		all := true
		for part := range j.parts() {
			all = settled(trials, part) && all
		}
		if all || level == len(restartCounts) {
			return nil
		}
		var err error
		if trials, err = j.try(ctx, restarts(set.Runs, restartCounts[level], j.history, j.budget/4)); err != nil {
			return err
		}
	}
}
