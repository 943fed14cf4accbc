package latent

import "math"

const (
	// noiseMemory is about how many measurements an estimate of their noise remembers.
	noiseMemory = 64
	// One sample counts for no more than these multiples of the estimate, so that it can at most
	// triple it or take a quarter off.
	leastSample, mostSample = -noiseMemory / 4, 2 * noiseMemory
	// biasMemory is about how many innovations their running mean remembers.
	biasMemory = 8
	// biased is 2.5 standard deviations of that mean, squared, where the innovations are white.
	biased = 2.5 * 2.5 / (2*biasMemory - 1)
)

// noiseMeter estimates the variance R of one measured coordinate, for a sensor that is noisier
// than the recordings were.
//
// Let d be a measurement's change since the last, less the change that the model predicted.
// White noise v makes d = vₖ − vₖ₋₁, so the mean of −dₖ·dₖ₋₁ is R. An error in the state or the
// model varies smoothly and only lowers that mean, so it is never mistaken for noise.
type noiseMeter struct {
	variance, least float64
	// residual is the last measurement less the corrected state, and change is the last d.
	// They are NaN until known.
	residual, change float64
	// bias is the running mean of the innovations, in standard deviations.
	bias float64
}

func newNoiseMeter(least float64) noiseMeter {
	return noiseMeter{variance: least, least: least, residual: math.NaN(), change: math.NaN()}
}

// before takes a measurement less the predicted state.
func (m *noiseMeter) before(innovation float64) {
	change := innovation - m.residual
	if sample := -change * m.change; !math.IsNaN(sample) {
		sample = min(max(sample, leastSample*m.variance), mostSample*m.variance)
		m.variance = max(m.least, m.variance+(sample-m.variance)/noiseMemory)
	}
	m.change = change
}

// lags takes an innovation and the variance of the predicted state, and reports whether the
// innovations have kept to one side for longer than chance explains.
func (m *noiseMeter) lags(innovation, predicted float64) bool {
	m.bias += (innovation/math.Sqrt(predicted+m.variance) - m.bias) / biasMemory
	return m.bias*m.bias > biased && m.bias*innovation > 0 && predicted < m.variance
}

// after takes the same measurement less the corrected state.
func (m *noiseMeter) after(residual float64) { m.residual = residual }
