package score

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// ClipEpsilon is the headline threshold for rendered clips: about a third of their mean frame's error.
const ClipEpsilon = 0.0015

// ClipThresholds are those at which rendered clips are also scored. They are the paper's, and suit only its scenes.
var ClipThresholds = []float64{0.007, 0.003, ClipEpsilon, 0.001}

// validShare is the share of the mean's squared error at which a forecast is no longer valid.
const validShare = 1.0 / 3

// RowEpsilon is the default threshold for rows, whose errors are shares of the mean row's in training.
const RowEpsilon = validShare

// defaultEpsilon is validShare of the mean's error. Where noise alone would take up more than
// half of that, as it does for a small object on a noisy picture, the share is of the error
// above the noise.
func defaultEpsilon(meanError, noise float64) float64 {
	if noise > validShare*meanError/2 && noise < meanError {
		return noise + validShare*(meanError-noise)
	}
	return validShare * meanError
}

// Validity says for how long forecasts keep their mean squared error within Epsilon.
type Validity struct {
	Epsilon float64 `json:"epsilon"`
	// Time is the mean over runs of the seconds from the start to the last valid row.
	Time float64 `json:"time"`
	// VPT is the percentage of a run's forecast rows before the first that is not valid,
	// averaged over runs, and Deviation is its standard deviation over them.
	VPT       float64 `json:"vpt"`
	Deviation float64 `json:"deviation"`
	// VPF is the percentage of runs that are valid to their end.
	VPF float64 `json:"vpf"`
}

// errorCurve is the mean squared error of each row of a forecast. It is NaN where the
// recording has a gap, and +Inf where the forecast is not finite.
type errorCurve []float32

// validRows counts the rows before the first whose error exceeds epsilon. A gap counts only
// if a valid row follows it, or nothing does.
func (c errorCurve) validRows(epsilon float64) int {
	valid := 0
	for i, e := range c {
		switch {
		case float64(e) > epsilon:
			return valid
		case !math.IsNaN(float64(e)):
			valid = i + 1
		}
	}
	return len(c)
}

func validity(runs []*outcome, forecaster int, epsilon float64) Validity {
	v := Validity{Epsilon: epsilon}
	shares := make([]float64, len(runs))
	whole := 0
	for i, run := range runs {
		curve := run.errors[forecaster]
		valid := curve.validRows(epsilon)
		shares[i] = 100 * float64(valid) / float64(len(curve))
		v.Time += run.lead(valid)
		if valid == len(curve) {
			whole++
		}
	}
	v.Time /= float64(len(runs))
	v.VPF = 100 * float64(whole) / float64(len(runs))
	v.VPT = stat.Mean(shares, nil)
	if len(runs) > 1 {
		v.Deviation = stat.PopStdDev(shares, nil)
	}
	return v
}

// average is a running mean that passes over gaps.
type average struct {
	sum   float64
	count int
}

func (a *average) add(x float64) {
	if !math.IsNaN(x) {
		a.sum += x
		a.count++
	}
}

func (a *average) merge(b average) { a.sum, a.count = a.sum+b.sum, a.count+b.count }

// value is NaN if nothing was added.
func (a average) value() float64 { return a.sum / float64(a.count) }

func pooledError(runs []*outcome, forecaster int) float64 {
	var pooled average
	for _, run := range runs {
		for _, e := range run.errors[forecaster] {
			pooled.add(float64(e))
		}
	}
	return pooled.value()
}

// Growth is a forecaster's mean squared error against the horizon in seconds, averaged over runs.
type Growth struct {
	Name         string
	Horizon, MSE []float64
}

func growth(runs []*outcome, forecaster int) Growth {
	const bins = 100
	longest := 0.0
	for _, run := range runs {
		longest = max(longest, run.lead(run.rows()))
	}
	var leads, errors [bins + 1]average
	for _, run := range runs {
		for i, e := range run.errors[forecaster] {
			lead := run.lead(i + 1)
			bin := int(bins * lead / longest)
			leads[bin].add(lead)
			errors[bin].add(float64(e))
		}
	}
	g := Growth{Name: forecasterNames[forecaster]}
	for bin := range leads {
		if leads[bin].count > 0 {
			g.Horizon, g.MSE = append(g.Horizon, leads[bin].value()), append(g.MSE, errors[bin].value())
		}
	}
	return g
}
