package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// BandLevels are the shares of the measurements for which a [Band] holds half-widths.
var BandLevels = [...]float64{0.5, 0.9, 0.99}

// Widths is a half-width for each of the [BandLevels], in the recording's units or in a frame's pixels.
type Widths [len(BandLevels)]float64

// Curve has the half-widths at each of a band's horizons.
type Curve []Widths

// Band says how far measurements lie from a forecast. Its values are a row of outputs or, for
// frames, the x and y of each keypoint.
type Band struct {
	// Horizons are times since the last measurement, in Intervals. They increase.
	Horizons []float64 `json:"horizons"`
	// Histories are numbers of rows before a start. They increase.
	Histories []int `json:"histories"`
	// Groups divides the values, in order, into runs that share their curves.
	Groups []BandGroup `json:"groups"`
	// Memory is the Intervals in which the model forgets an error in its state, or 0 if it never does.
	Memory float64 `json:"memory,omitempty"`
	// Edge is the trust score up to which the curves hold, if that is over 1.
	Edge float64 `json:"edge,omitempty"`
	// Vigour is nil where the widths do not depend on the state at the start.
	Vigour *Vigour `json:"vigour,omitempty"`
	// Profile has each value's share of its group's half-width: see [ProfileShare]. It is empty if each
	// group is one value.
	Profile []byte `json:"-"`
}

// BandGroup is one output, or all the cells of a field.
type BandGroup struct {
	Size int `json:"size"`
	// Starts has a curve for each of the Histories.
	Starts []Curve `json:"starts"`
	// Frozen is the curve of a forecast that stands still: the error of knowing nothing about the motion.
	Frozen Curve `json:"frozen"`
	// Lost is the widest that a Vigour may make the band. It is empty without one.
	Lost Curve `json:"lost,omitempty"`
}

// Vigour multiplies a band's widths by (r/Usual)^Power, where r is the radius of the state at the start, kept
// between Least and Most.
type Vigour struct {
	// Centre and Scale are of the state's first coordinates.
	Centre []float64 `json:"centre"`
	Scale  []float64 `json:"scale"`
	Least  float64   `json:"least"`
	Usual  float64   `json:"usual"`
	Most   float64   `json:"most"`
	Power  float64   `json:"power"`
}

// Radius is a state's distance from the centre, in scales. The periods are those of [Filter].
func (v *Vigour) Radius(state, periods []float64) (r float64) {
	for i, centre := range v.Centre {
		off := state[i] - centre
		if i < len(periods) && periods[i] > 0 {
			off = math.Remainder(off, periods[i])
		}
		r = math.Hypot(r, off/v.Scale[i])
	}
	return r
}

// Factor is that of a start from a state.
func (v *Vigour) Factor(state, periods []float64) float64 {
	return math.Pow(min(max(v.Radius(state, periods), v.Least), v.Most)/v.Usual, v.Power)
}

func (v *Vigour) suits(state int) bool {
	outside := func(low float64) func(float64) bool { return func(x float64) bool { return !within(x, low, huge) } }
	return len(v.Centre) <= state && len(v.Scale) == len(v.Centre) && within(v.Power, 0, 4) && !slices.ContainsFunc(v.Centre, outside(-huge)) &&
		!slices.ContainsFunc(append([]float64{v.Least, v.Usual, v.Most}, v.Scale...), outside(tiny))
}

// Len is the number of values.
func (b *Band) Len() (n int) {
	for _, g := range b.Groups {
		n += g.Size
	}
	return n
}

// profileOctave is how many steps of a profile halve a share.
const profileOctave = 6

// ProfileShare is the share that each byte of a profile stands for, up to 1.
var ProfileShare = func() (shares [256]float64) {
	for b := range shares {
		shares[b] = math.Exp2(float64(b-255) / profileOctave)
	}
	return shares
}()

// ProfileByte is the byte whose [ProfileShare] is nearest.
func ProfileByte(share float64) byte {
	return byte(min(max(math.Round(255+profileOctave*math.Log2(share)), 0), 255))
}

// BandLen is the number of values that a band of this model has.
func (h *Header) BandLen() int {
	if h.Framing != nil {
		return 2 * h.Keypoints
	}
	return h.Columns() + h.Bases.Cells()
}

func (h *Header) checkBand() error {
	b := h.Band
	switch {
	case b == nil:
		return nil
	case !h.HasDynamics() || len(b.Groups) == 0:
		return errors.New("a band needs dynamics, and outputs or keypoints")
	case len(b.Horizons) < 2 || !increases(b.Horizons) || len(b.Histories) == 0 || !increases(b.Histories) || !within(b.Memory, 0, huge) || !within(b.Edge, 0, huge):
		return errors.New("the band's horizons and histories must be positive and increase, and its memory and edge cannot be negative")
	case b.Vigour != nil && !b.Vigour.suits(h.State):
		return errors.New("the band's vigour does not suit the state")
	}
	n := h.BandLen()
	if h.IsReduced() {
		n = b.Len()
	}
	left := n
	for i, g := range b.Groups {
		if g.Size < 1 || g.Size > left || len(g.Starts) != len(b.Histories) {
			return fmt.Errorf("group %d of the band, of %d values and %d starts, does not fit the model", i, g.Size, len(g.Starts))
		}
		left -= g.Size
		curves := append(slices.Clip(g.Starts), g.Frozen)
		if b.Vigour != nil {
			curves = append(curves, g.Lost)
		}
		for _, curve := range curves {
			if len(curve) != len(b.Horizons) || slices.ContainsFunc(curve, func(w Widths) bool { return !slices.IsSorted(w[:]) || !(w[0] >= 0) || !(w[len(w)-1] < 1e290) }) {
				return fmt.Errorf("group %d of the band does not have rising half-widths at each of its %d horizons", i, len(b.Horizons))
			}
		}
	}
	if left > 0 || len(b.Profile) != n && (len(b.Profile) > 0 || len(b.Groups) < n) {
		return fmt.Errorf("the band covers %d values with a profile of %d, but the model has %d", n-left, len(b.Profile), n)
	}
	return nil
}

// increases reports whether values are positive, and each greater than the one before.
func increases[T int | float64](values []T) bool {
	var before T
	for _, v := range values {
		if !(v > before && float64(v) < huge) {
			return false
		}
		before = v
	}
	return true
}
