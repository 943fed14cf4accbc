package recording

import (
	"math"
	"slices"
)

// episode is the rows from one up to another in which a column is far from its other values.
type episode struct{ from, to int }

func episodesOf(rows []int) []episode {
	var episodes []episode
	for _, i := range rows {
		if n := len(episodes); n > 0 && episodes[n-1].to == i {
			episodes[n-1].to++
		} else {
			episodes = append(episodes, episode{i, i + 1})
		}
	}
	return episodes
}

const (
	// maxWitnesses is how many other columns are asked, and maxEpisodes about how many episodes.
	maxWitnesses, maxEpisodes = 16, 32
	// chance is the greatest probability that a code is taken for a pulse.
	chance = 0.02
	// briefRows is the length of an episode that is too brief to be a level.
	briefRows = 3
	// comparedWindows is how many stretches of a column say what is usual in it.
	comparedWindows = 2000
)

// real reports whether the episodes of s are pulses of the system, and no failures of its sensor: they
// come at a steady beat, or another column stirs with them, as their cause or their effect.
func (s signal) real(episodes []episode, signals []signal) bool {
	var starts []float64
	for _, e := range episodes {
		starts = append(starts, float64(e.from))
	}
	if beats := sortedSteps(starts); len(beats) >= 3 && evenlySpaced(beats) && !likelyCode(s.at(episodes[0].from)) {
		return true
	}
	if s.input {
		// A level that an input keeps is a command, whose effect may be slow or small.
		if slices.ContainsFunc(episodes, func(e episode) bool { return e.to-e.from > briefRows && !s.likelyCode(s.at(e.from)) }) {
			return true
		}
		signals = slices.DeleteFunc(slices.Clone(signals), func(other signal) bool { return other.input })
		if s.values.Len() < rangeRows || len(signals) == 0 {
			// Nothing can show its effect. A large input that lasts is then for the model's own check of ranges.
			return slices.ContainsFunc(episodes, func(e episode) bool { return !s.likelyCode(s.at(e.from)) || e.to-e.from > briefRows })
		}
	}
	episodes = episodes[:min(len(episodes), maxEpisodes)]
	witnesses := s.witnesses(signals, episodes[0].from)
	reaches := []int{2, 8, 32}
	if length := min(episodes[0].to-episodes[0].from, s.values.Len()/8); s.input && length > 32 {
		reaches = append(reaches, length) // A slow system takes that long to answer.
	}
	for _, other := range witnesses {
		for _, reach := range reaches {
			// A cause comes before, and an effect after.
			before, after := reach, 1
			if s.input {
				before, after = 1, reach
			}
			if other.coincidence(episodes, before, after) < chance/float64(len(reaches)*len(witnesses)) {
				return true
			}
		}
	}
	return false
}

// witnesses picks the columns that could bear s out: the inputs and the nearest outputs, but for any
// that has the same value or a code at a row at which s is far out.
func (s signal) witnesses(signals []signal, row int) []signal {
	var witnesses []signal
	for _, other := range signals {
		near := other.input || s.input || max(other.k-s.k, s.k-other.k) <= maxWitnesses/4
		if v := other.at(row); near && v != s.at(row) && (other.input || !likelyCode(v)) && len(witnesses) < maxWitnesses {
			witnesses = append(witnesses, other)
		}
	}
	return witnesses
}

// coincidence is the probability that s would stir as much as it does, from before rows before each
// episode's start to after rows after it, if the episodes were placed by chance.
func (s signal) coincidence(episodes []episode, before, after int) float64 {
	n := s.values.Len()
	// The stir is the largest bend, which a sharp event raises, and over longer reaches, in
	// steps of several rows, a small one too.
	lag := max(1, max(before, after)/4)
	stir := func(row int) float64 {
		most := 0.0
		for i := max(lag, row-before); i <= min(n-1-lag, row+after); i += 1 + lag/16 {
			if bend := math.Abs(s.at(i+lag) - 2*s.at(i) + s.at(i-lag)); bend > most {
				most = bend
			}
		}
		return most
	}
	// Stretches that overlap an episode's say nothing of what is usual.
	var usual []float64
	apart := before + after + 2*lag
	for row := 0; row < n; row += n/comparedWindows + 1 {
		if !slices.ContainsFunc(episodes, func(e episode) bool { return row+apart >= e.from && row-apart <= e.to }) {
			usual = append(usual, stir(row))
		}
	}
	slices.Sort(usual)
	// Fisher's method: for k chances p that are uniform, P(−Σ ln p ≥ x) = e⁻ˣ Σ xⁱ/i!, over i < k.
	x := 0.0
	for _, e := range episodes {
		own := stir(e.from)
		below, _ := slices.BinarySearch(usual, own)
		// Stretches that overlap each other are not so many separate trials.
		least := float64(before+after) / float64(n)
		if len(usual) > 0 && own > 3*usual[len(usual)-1] {
			least = 1e-4
		}
		x -= math.Log(min(1, least+float64(len(usual)-below)/float64(max(1, len(usual)))))
	}
	sum, term := 0.0, math.Exp(-x)
	for i := range episodes {
		sum, term = sum+term, term*x/float64(i+1)
	}
	return sum
}
