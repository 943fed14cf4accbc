package learned

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/format"
)

// Band writes the bounds between which a measurement taken now lies with probability p, which is
// between 0 and 1. They have length [Info.BandLen], and lie evenly round [Twin.Output], or for
// frames round [Twin.Keypoints]. The bounds of an angle are not wrapped.
//
// The band is calibrated on held-out runs. It widens with the time since the last measurement, with
// a start from less than the best history, and with [Twin.Distance] above 1. [Twin.Observe] narrows
// it again. [Twin.SetState] counts as a start from the fewest rows.
//
// [Twin.Step] does no work for it. So it knows of the distance only at its own calls: to have an
// excursion remembered, ask for the band during it.
func (t *Twin) Band(low, high []float64, p float64) error {
	if err := t.model.CheckBand(p); err != nil {
		return err
	}
	b := t.header.Band
	if err := checkLength("the band's upper bound", high, b.Len()); err != nil {
		return err
	}
	if err := checkLength("the band's lower bound", low, b.Len()); err != nil {
		return err
	}
	centre := t.Output
	if t.header.Framing != nil {
		centre = t.Keypoints
	}
	if err := centre(low); err != nil {
		return err
	}

	// An error of the state has mostly gone after a third of the model's memory.
	stray := math.Sqrt(t.tracker.Stray(ignorance(t.Distance()/max(1, b.Edge)), b.Memory/3))
	z, rows, horizon := deviations(p), t.tracker.Rows(), t.tracker.Horizon()
	byColumn := t.header.Framing == nil && t.header.Code == len(b.Groups) && len(b.Profile) == 0
	i, vigour := 0, 1.0
	if b.Vigour != nil {
		vigour = b.Vigour.Factor(t.tracker.Anchor(), t.header.Filter.Periods)
	}
	for k := range b.Groups {
		g, own := &b.Groups[k], horizon
		if byColumn {
			own = max(own, t.tracker.HorizonOf(k))
		}
		width := vigour * startWidth(b, g, rows, own, z)
		if b.Vigour != nil {
			width = min(width, curveWidth(b, g.Lost, own, z))
		}
		width = math.Hypot(width, stray*curveWidth(b, g.Frozen, own, z))
		for end := i + g.Size; i < end; i++ {
			half := width
			if len(b.Profile) > 0 {
				half *= format.ProfileShare[b.Profile[i]]
			}
			if i < len(t.header.Outputs) && t.header.Outputs[i].Wraps {
				half = min(half, t.header.Outputs[i].Period/2)
			}
			low[i], high[i] = low[i]-half, low[i]+half
		}
	}
	return nil
}

// CheckBand reports why [Twin.Band] cannot give a band of probability p, if it cannot. The error wraps
// [ErrNoBand] if the model has none at all.
func (m *Model) CheckBand(p float64) error {
	switch h := &m.file.Header; {
	case !(p > 0 && p < 1):
		return fmt.Errorf("the band's probability is %v: give one between 0 and 1, such as 0.9", p)
	case h.IsReduced():
		return fmt.Errorf("%w, since it was reduced", ErrNoBand)
	case h.Band != nil:
		return nil
	case !h.HasDynamics():
		return fmt.Errorf("%w, since it has no dynamics", ErrNoBand)
	case h.BandLen() == 0:
		return fmt.Errorf("%w, since it follows no keypoints", ErrNoBand)
	}
	return fmt.Errorf("%w, since it was trained by an older doppel, or not to the end: train it again", ErrNoBand)
}

// ignorance is the share of a frozen forecast's variance that is added at a trust score. What a fitted
// function leaves out grows as the square of the way beyond its data, and the model is taken to know
// nothing from a score of 3 on. From there the motion itself grows with the score.
func ignorance(distance float64) float64 {
	const farthest = 1e6
	beyond := min(max(0, distance-1)/2, farthest)
	share := beyond * min(1, beyond)
	return share * share
}

// deviations is the half-width that holds a share p of a standard normal distribution.
func deviations(p float64) float64 { return math.Sqrt2 * math.Erfinv(p) }

var levelDeviations = func() (z format.Widths) {
	for i, p := range format.BandLevels {
		z[i] = deviations(p)
	}
	return z
}()

// startWidth interpolates a group's curves by the logarithm of the rows of history.
func startWidth(b *format.Band, g *format.BandGroup, rows, horizon, z float64) float64 {
	k, _ := slices.BinarySearch(b.Histories, int(math.Ceil(rows)))
	if k == 0 || k == len(b.Histories) {
		return curveWidth(b, g.Starts[max(0, k-1)], horizon, z)
	}
	fewer, more := float64(b.Histories[k-1]), float64(b.Histories[k])
	return between(curveWidth(b, g.Starts[k-1], horizon, z), curveWidth(b, g.Starts[k], horizon, z), math.Log(rows/fewer)/math.Log(more/fewer))
}

// curveWidth interpolates a curve by the horizon, and then by z. Beyond its last horizon it goes on
// in a straight line, and beyond its last level as z², as an exponential tail does.
func curveWidth(b *format.Band, curve format.Curve, horizon, z float64) float64 {
	k, _ := slices.BinarySearch(b.Horizons, horizon)
	k = min(max(k, 1), len(curve)-1)
	along := max(0, (horizon-b.Horizons[k-1])/(b.Horizons[k]-b.Horizons[k-1]))
	var below, width float64
	for i, level := range levelDeviations {
		next := max(width, between(curve[k-1][i], curve[k][i], along), min(curve[k-1][i], curve[k][i]))
		if z <= level {
			return between(width, next, (z-below)/(level-below))
		}
		below, width = level, next
	}
	return width * (z / below) * (z / below)
}

func between(from, to, share float64) float64 { return from + share*(to-from) }
