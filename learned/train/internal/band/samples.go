package band

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
)

// samples holds errors by their group, and then by their horizon.
type samples [][][]sample

// sample is the size of an error in one value, in the forecast from one of the starts.
type sample struct {
	size         float64
	value, start int32
}

func (c *calibration) newSamples() samples {
	s := make(samples, len(c.sizes))
	for g := range s {
		s[g] = make([][]sample, c.horizons.count)
	}
	return s
}

// miss is how far apart two rows are in value i, the short way round if that wraps. It is NaN at a gap,
// and otherwise +Inf for a nil forecast.
func (c *calibration) miss(forecast, truth []float64, i int) float64 {
	switch {
	case forecast == nil:
		return math.Abs(truth[i]) + math.Inf(1)
	case i < len(c.periods):
		return math.Abs(latent.Wrap(forecast[i]-truth[i], c.periods[i]))
	}
	return math.Abs(forecast[i] - truth[i])
}

// compare adds the latest forecast's errors to a pool. Of a large group it takes some at random.
func (c *calibration) compare(s samples, pool int, forecast, truth []float64, random *rand.Rand) {
	const most = 64
	first := 0
	for g, size := range c.sizes {
		for k := range min(size, most) {
			if size > most {
				k = random.IntN(size)
			}
			if miss := c.miss(forecast, truth, first+k); !math.IsNaN(miss) {
				s[g][pool] = append(s[g][pool], sample{miss, int32(first + k), int32(len(c.starts) - 1)})
			}
		}
		first += size
	}
}

// quantiles is the half-widths that hold the errors of each pool, once those are divided by their values'
// shares in a profile. A pool with too few is left out, as NaN.
func quantiles(pools [][]sample, shares []byte) format.Curve {
	const fewest = 3
	curve := make(format.Curve, len(pools))
	parallel.For(len(pools), func(k int) {
		pool := pools[k]
		sizes := make([]float64, len(pool))
		for i, s := range pool {
			if sizes[i] = s.size; shares != nil {
				sizes[i] /= format.ProfileShare[shares[s.value]]
			}
		}
		slices.Sort(sizes)
		for level, p := range format.BandLevels {
			if curve[k][level] = math.NaN(); len(sizes) >= fewest {
				// A new error is among the least j of n with probability j/(n+1).
				curve[k][level] = sizes[min(len(sizes), int(math.Ceil(p*float64(len(sizes)+1))))-1]
			}
		}
	})
	return curve
}

// profile sums the squared errors of each value, where values share their curves. It is otherwise nil.
type profile []struct{ model, frozen, count float64 }

func newProfile(values int) profile { return make(profile, values) }

func (p profile) add(c *calibration, forecast, frozen, truth []float64) {
	for i := range p {
		if miss, moved := c.miss(forecast, truth, i), c.miss(frozen, truth, i); latent.Finite(miss + moved) {
			p[i].model, p[i].frozen, p[i].count = p[i].model+miss*miss, p[i].frozen+moved*moved, p[i].count+1
		}
	}
}

// shares is each value's share of the widest in its group. A new run errs in other places than these
// did, so half of a value's variance is its own, and half is what is usual for a value that moves as much.
func (p profile) shares(sizes []int) (shares []byte) {
	if p == nil {
		return nil
	}
	for _, size := range sizes {
		group := p[len(shares):][:size]
		var ratios []float64
		for _, v := range group {
			if v.frozen > 0 {
				ratios = append(ratios, v.model/v.frozen)
			}
		}
		slices.Sort(ratios)
		usual := append(ratios, 0)[len(ratios)/2]
		variances := make([]float64, size)
		for i, v := range group {
			variances[i] = (v.model + usual*v.frozen) / max(1, v.count)
		}
		widest := max(slices.Max(variances), math.SmallestNonzeroFloat64)
		for _, variance := range variances {
			shares = append(shares, format.ProfileByte(math.Sqrt(variance/widest)))
		}
	}
	return shares
}
