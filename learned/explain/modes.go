package explain

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Mode is a motion e^(s·t) that the model makes by itself about the operating point.
type Mode struct {
	// Frequency is the natural one, |s|/2π, in Hz, and Damping the ratio −Re s/|s|. Both are 0 for
	// a mode that neither swings, grows nor decays, such as the sum that an integrator keeps.
	Frequency float64 `json:"frequency"`
	Damping   float64 `json:"damping"`
	// TimeConstant is −1/Re s: the seconds in which it shrinks by the factor e, or if negative grows.
	// It is nil if it does neither in the time that the data cover.
	TimeConstant *float64 `json:"time_constant"`
	// Share is its variance in the quantities over the data, as a share of theirs, up to 1. Modes
	// overlap, so the shares need not sum to 1.
	Share float64 `json:"share"`

	// Weight is Share times the mean square of its free motion over a hundred steps, from a start at 1.
	Weight float64 `json:"-"`
	// Pole is s, in 1/s, with Im s ≥ 0.
	Pole complex128 `json:"-"`
	// Shape is each quantity's amplitude and phase, at the size that the mode has in the data. The one
	// that moves most has the phase 0.
	Shape []complex128 `json:"-"`
	// Change is that motion of the model's state: at the phase 0, and a quarter of a period earlier.
	Change [2][]float64 `json:"-"`

	// left gives the mode's coordinate, as Σ conj(left)·x, and main is the quantity that moves most.
	left  []complex128
	main  int
	faint bool
}

// Swings reports whether the mode oscillates.
func (m Mode) Swings() bool { return imag(m.Pole) > 0 }

// modes are those of F that outlast a step.
//
// A fit spends spare states, and a map of lags most of its own, on modes that are weak or brief. So a
// mode is faint if its free motion from the data's states has under a ten-thousandth of the
// quantities' variance, on average over a hundred steps. One that grows is never faint, unless F is only a fit.
func (s *system) modes(m sampled) (all []Mode) {
	const steps, least = 100, 1e-4
	var eigen mat.Eigen
	if !eigen.Factorize(m.f, mat.EigenBoth) {
		return nil
	}
	var lefts, rights mat.CDense
	eigen.LeftVectorsTo(&lefts)
	eigen.VectorsTo(&rights)
	xs, total := s.deviations(m), 0.0
	for _, x := range xs {
		y := times(m.c, x)
		total += floats.Dot(y, y) / float64(len(xs))
	}
	for k, value := range eigen.Values(nil) {
		if imag(value) < 0 || cmplx.Abs(value) < gone {
			continue
		}
		mode, right := Mode{left: columnOf(&lefts, k)}, columnOf(&rights, k)
		// Where eigenvalues repeat, the left and the right vector may be at right angles.
		if overlap := cmplxs.Dot(mode.left, right); cmplx.Abs(overlap) > 1e-9 {
			cmplxs.Scale(1/cmplx.Conj(overlap), mode.left)
		}
		if imag(value) > 0 {
			cmplxs.ScaleReal(2, right) // for its conjugate
		}
		// The mode moves x by Re(z·right).
		re, im := parts(right)
		seenRe, seenIm, size, variance := times(m.c, re), times(m.c, im), 0.0, 0.0
		for _, x := range xs {
			z := mode.coordinate(x) / complex(math.Sqrt(float64(len(xs))), 0)
			size = math.Hypot(size, cmplx.Abs(z))
			for q := range seenRe {
				variance += math.Pow(real(z)*seenRe[q]-imag(z)*seenIm[q], 2)
			}
		}
		if variance > 0 {
			mode.Share = min(1, variance/total)
		}
		cmplxs.ScaleReal(size, right)
		s.shape(&mode, m, right)

		rate := cmplx.Log(complex(real(value), math.Abs(imag(value))))
		if !s.steady(rate) {
			mode.TimeConstant = new(-s.step / real(rate))
		}
		if !s.still(rate) {
			mode.Pole = rate / complex(s.step, 0)
			mode.Frequency, mode.Damping = cmplx.Abs(mode.Pole)/(2*math.Pi), -real(rate)/cmplx.Abs(rate)
		}
		lasting := 1.0
		if real(rate) < 0 {
			lasting = min(1, -1/math.Expm1(2*real(rate))/steps)
		}
		mode.Weight = mode.Share * lasting
		mode.faint = (m.fit || real(rate) <= s.slowestGrowth()) && mode.Weight < least
		all = append(all, mode)
	}
	return all
}

func columnOf(m *mat.CDense, j int) []complex128 {
	n, _ := m.Dims()
	column := make([]complex128, n)
	for i := range column {
		column[i] = m.At(i, j)
	}
	return column
}

func (m Mode) coordinate(x []float64) (z complex128) {
	for i, v := range x {
		z += cmplx.Conj(m.left[i]) * complex(v, 0)
	}
	return z
}

// deviations is each x of the sample, less their mean.
func (s *system) deviations(m sampled) (xs [][]float64) {
	mean := make([]float64, len(m.kept))
	for _, state := range s.sample {
		xs = append(xs, m.of(s.apart(state, s.sample[0])))
		floats.AddScaled(mean, 1/float64(len(s.sample)), xs[len(xs)-1])
	}
	for _, x := range xs {
		floats.Sub(x, mean)
	}
	return xs
}

func parts(v []complex128) (re, im []float64) {
	return cmplxs.Real(make([]float64, len(v)), v), cmplxs.Imag(make([]float64, len(v)), v)
}

// shape gives a mode the motion Re(right·e^(s·t)).
func (s *system) shape(mode *Mode, m sampled, right []complex128) {
	re, im := parts(right)
	mode.Shape = cmplxs.Complex(make([]complex128, len(s.quantities)), times(m.c, re), times(m.c, im))
	mode.main = cmplxs.MaxAbsIdx(mode.Shape)
	// A swing is told of by a position sooner than by its rate.
	if q := s.positionOf(mode.main); q >= 0 && mode.Shape[q] != 0 {
		mode.main = q
	}
	turn := cmplx.Rect(1, -cmplx.Phase(mode.Shape[mode.main]))
	for q, quantity := range s.quantities {
		mode.Shape[q] *= turn * complex(quantity.Scale, 0)
	}
	cmplxs.Scale(turn, right)
	re, im = parts(right)
	mode.Change = [2][]float64{s.change(m, re), s.change(m, im)}
}

// sort puts each mode in its list.
func (e *Explanation) sort(modes []Mode) {
	for _, m := range slices.SortedStableFunc(slices.Values(modes), func(a, b Mode) int { return cmp.Compare(a.Frequency, b.Frequency) }) {
		switch {
		case m.faint:
			e.Faint = append(e.Faint, m)
		case m.Swings():
			e.Modes = append(e.Modes, m)
		default:
			e.TimeConstants = append(e.TimeConstants, m)
		}
	}
}
