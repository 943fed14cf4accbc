package band

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/quantile"
)

// fitVigour relates the size of each forecast's errors to how far from the middle it started, as a swing that has
// died down is easier than a wild one. If that tells enough, it divides the samples by the factors that it gives.
// It is otherwise nil, as it is for a driven system, whose start says little of its later motion.
func (c *calibration) fitVigour() *format.Vigour {
	const fewestStarts, leastExplained, greatestPower = 12, 0.3, 3
	if drivers, _ := dataset.SplitInputs(c.info.Inputs); len(drivers) > 0 || len(c.starts) < fewestStarts {
		return nil
	}
	v, periods := new(format.Vigour), c.Recorded.Filter.Periods
	for i := range min(c.Recorded.State-c.Recorded.Known, c.sharedState()) {
		column := make([]float64, len(c.starts))
		for k, state := range c.starts {
			column[k] = state[i]
		}
		centre := quantile.Of(column, 0.5)
		for k, x := range column {
			column[k] = math.Abs(x - centre)
		}
		// A coordinate that hardly moves would count by its noise.
		const leastScale = 0.05
		v.Centre, v.Scale = append(v.Centre, centre), append(v.Scale, max(quantile.Of(column, 0.75), leastScale*c.Recorded.Filter.Spread[i], 1e-9))
	}
	var radii []float64
	for _, state := range c.starts {
		radii = append(radii, v.Radius(state, periods))
	}
	if v.Least, v.Usual, v.Most = quantile.Of(radii, 0.05), quantile.Of(radii, 0.5), slices.Max(radii); !(v.Least > 0) {
		return nil
	}

	var xs, ys []float64
	for k, level := range c.levels() {
		if !math.IsNaN(level) {
			xs, ys = append(xs, math.Log(max(radii[k], v.Least))), append(ys, level)
		}
	}
	if correlation := stat.Correlation(xs, ys, nil); len(xs) < fewestStarts || !(correlation > math.Sqrt(leastExplained)) {
		return nil
	}
	_, slope := stat.LinearRegression(xs, ys, nil, false)
	v.Power = min(slope, greatestPower)
	factors := make([]float64, len(c.starts))
	for k, state := range c.starts {
		factors[k] = v.Factor(state, periods)
	}
	for _, s := range append([]samples{c.heldOut, c.whole}, c.short...) {
		for _, pool := range slices.Concat(s...) {
			for i := range pool {
				pool[i].size /= factors[pool[i].start]
			}
		}
	}
	return v
}

// levels is the mean logarithm of each start's errors, each as a share of the median in its pool. It is NaN for one with none.
func (c *calibration) levels() []float64 {
	sums, counts := make([]float64, len(c.starts)), make([]float64, len(c.starts))
	for _, s := range []samples{c.heldOut, c.whole} {
		for _, pools := range s {
			for k, widths := range quantiles(pools, nil) {
				for _, one := range pools[k] {
					if level := math.Log(one.size / widths[0]); math.Abs(level) < math.MaxFloat32 {
						sums[one.start], counts[one.start] = sums[one.start]+level, counts[one.start]+1
					}
				}
			}
		}
	}
	for k := range sums {
		sums[k] /= counts[k]
	}
	return sums
}

// sharedState counts the leading coordinates that mean the same before the last fit as after it, which may make an ensemble.
func (c *calibration) sharedState() (n int) {
	earlier := c.Unfitted.Info().Parts
	for i, part := range c.info.Parts {
		if i >= len(earlier) || earlier[i] != part {
			break
		}
		n += part.Size
	}
	return n
}
