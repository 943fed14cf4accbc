package keypoints

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// components maps the rows of t to up to count of their principal components, and to one at least. Each
// has mean 0. The first has deviation 1, and each other its own share of that to the power of 1 − whitening.
// Those with less than the faintest share of the first's variance are left out.
func components(t *numeric.Table, count int, whitening, faintest float64) nets.Dense {
	const samples = 3000
	centred := numeric.Thin(t, samples)
	mean, _ := numeric.Moments(centred)
	for i := range centred.Floats {
		centred.Floats[i] -= mean[i%t.Width]
	}
	axes := numeric.LeadingAxes(rand.New(rand.NewPCG(0, 0)), centred, count)
	if len(axes) == 0 {
		return nets.Dense{Matrix: nets.Zeros(t.Width, 1), Bias: nets.Zeros(1)}
	}
	var variances []float64
	for _, along := range numeric.Along(centred, axes) {
		variance := max(1e-12, floats.Dot(along, along)/float64(len(along)))
		if variances != nil && variance < faintest*variances[0] {
			break
		}
		variances = append(variances, variance)
	}
	kept := len(variances)
	d := nets.Dense{Matrix: nets.Zeros(t.Width, kept), Bias: nets.Zeros(kept)}
	for k, variance := range variances {
		gain := math.Pow(variance/variances[0], -whitening/2) / math.Sqrt(variances[0])
		for i, x := range axes[k] {
			d.Matrix.Values[i*kept+k] = float32(gain * x)
			d.Bias.Values[k] -= float32(gain*x) * mean[i]
		}
	}
	return d
}
