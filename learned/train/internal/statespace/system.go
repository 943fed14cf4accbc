package statespace

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// system is a linear system in modal form. Each mode z, real or complex, has a pole s:
//
//	z′ = s·z + b·(v, 1),  y = Σ Re(c̄·z) + D·u + bias,
//
// where v are the taps of the inputs u. A complex mode takes two coordinates of the state, its real
// and imaginary parts, and so do its s, b and c.
type system struct {
	modes           []mode
	outputs, inputs int
	line            dynamics.DelayLine
	// direct says that there is a D.
	direct bool
	// weights are b, D, the bias, the poles and c, in that order.
	weights []float64
}

// mode is the coordinates from at on, of which there are 1 or 2.
type mode struct{ at, size int }

// get reads a mode's number from a list that has one for each coordinate, pitch apart.
func (m mode) get(values []float64, pitch int) complex128 {
	if m.size == 1 {
		return complex(values[m.at*pitch], 0)
	}
	return complex(values[m.at*pitch], values[(m.at+1)*pitch])
}

func (m mode) set(values []float64, pitch int, z complex128) {
	if values[m.at*pitch] = real(z); m.size == 2 {
		values[(m.at+1)*pitch] = imag(z)
	}
}

func (s system) order() int {
	if len(s.modes) == 0 {
		return 0
	}
	last := s.modes[len(s.modes)-1]
	return last.at + last.size
}

// drives counts the taps and the constant.
func (s system) drives() int { return len(s.line.Taps) + 1 }

// layout is where each group of weights begins. Those of b begin at 0.
type layout struct{ d, bias, poles, c, end int }

func (s system) layout() (at layout) {
	at.d = s.order() * s.drives()
	if at.bias = at.d; s.direct {
		at.bias += s.inputs * s.outputs
	}
	at.poles = at.bias + s.outputs
	at.c = at.poles + s.order()
	at.end = at.c + s.order()*s.outputs
	return at
}

// These are views of the weights: b is [order, drives], d is [inputs, outputs] or empty, and c is [order, outputs].
func (s system) b() []float64     { return s.weights[:s.layout().d] }
func (s system) d() []float64     { return s.weights[s.layout().d:s.layout().bias] }
func (s system) bias() []float64  { return s.weights[s.layout().bias:s.layout().poles] }
func (s system) poles() []float64 { return s.weights[s.layout().poles:s.layout().c] }
func (s system) c() []float64     { return s.weights[s.layout().c:] }

// reshaped is a copy after change has added modes, or given or taken its D. New weights are 0.
func (s system) reshaped(change func(*system)) system {
	next := s
	next.modes, next.line.Taps = slices.Clone(s.modes), slices.Clone(s.line.Taps)
	change(&next)
	next.weights = make([]float64, next.layout().end)
	if s.weights != nil {
		for _, group := range []func(system) []float64{system.b, system.d, system.bias, system.poles, system.c} {
			copy(group(next), group(s))
		}
	}
	return next
}

func (s system) clone() system { return s.reshaped(func(*system) {}) }

// withLag has one more real mode, which nothing drives as yet.
func (s system) withLag(pole float64) system {
	n := s.order()
	s = s.reshaped(func(next *system) { next.modes = append(next.modes, mode{n, 1}) })
	s.poles()[n] = pole
	for o := range s.outputs {
		s.c()[n*s.outputs+o] = 1
	}
	return s
}

// fastestPole is that of a mode which is gone within a step.
const fastestPole = -12

// constrain keeps each pole between the fastest and the given growth, and below the Nyquist frequency.
func (s system) constrain(growth float64) {
	for _, m := range s.modes {
		pole := m.get(s.poles(), 1)
		m.set(s.poles(), 1, complex(min(max(real(pole), fastestPole), growth), min(max(imag(pole), -math.Pi), math.Pi)))
	}
}

// hold gives, for a pole s and a step τ with the drive w held, the λ and γ of z(τ) = λ·z(0) + γ·w,
// and ∂γ/∂s.
func hold(s complex128, tau float64) (lambda, gamma, slope complex128) {
	t := complex(tau, 0)
	x := s * t
	if lambda = cmplx.Exp(x); cmplx.Abs(x) < 1e-3 {
		return lambda, t * (1 + x/2 + x*x/6 + x*x*x/24), t * t * (0.5 + x/3 + x*x/8)
	}
	gamma = (lambda - 1) / s
	return lambda, gamma, (t*lambda - gamma) / s
}

// matrices gives the real F and G of x ← F·x + G·(v, 1), where each mode's is z ← f·z + g·b·(v, 1).
func (s system) matrices(factors func(pole complex128) (f, g complex128)) (f, g *mat.Dense) {
	n, drives := s.order(), s.drives()
	fs, gs := make([]float64, n*n), make([]float64, n*drives)
	for _, m := range s.modes {
		own, driven := factors(m.get(s.poles(), 1))
		if m.set(fs[m.at:], n, own); m.size == 2 {
			m.set(fs[m.at+1:], n, 1i*own)
		}
		for t := range drives {
			m.set(gs[t:], drives, driven*m.get(s.b()[t:], drives))
		}
	}
	return mat.NewDense(n, n, fs), mat.NewDense(n, drives, gs)
}

// rescale divides a mode's coordinates by a factor, and leaves the outputs as they are.
func (s system) rescale(m mode, factor float64) {
	floats.Scale(1/factor, s.b()[m.at*s.drives():][:m.size*s.drives()])
	floats.Scale(factor, s.c()[m.at*s.outputs:][:m.size*s.outputs])
}

// diagonalised fills in a system from x[k+1] = A·x[k] + B·(v[k], 1), y = C·x, whose steps are stride
// units long. It reports false if A has no basis of eigenvectors.
func (s system) diagonalised(a, b, c mat.Matrix, stride float64) (system, bool) {
	var eigen mat.Eigen
	if !eigen.Factorize(a, mat.EigenRight) {
		return s, false
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	basis := mat.NewDense(len(values), len(values), nil)
	for j, value := range values {
		for i := range values {
			// The second of a conjugate pair gives the imaginary part of the first, negated.
			if v := vectors.At(i, j); imag(value) < 0 {
				basis.Set(i, j, imag(v))
			} else {
				basis.Set(i, j, real(v))
			}
		}
	}
	var driven, seen mat.Dense
	if driven.Solve(basis, b) != nil {
		return s, false
	}
	seen.Mul(c, basis)

	var first []int // each mode's column of the basis
	s = s.reshaped(func(next *system) {
		for j, value := range values {
			if imag(value) < 0 {
				continue
			}
			// A negative eigenvalue is a swing at the Nyquist frequency.
			size := 1
			if imag(value) > 0 || real(value) < 0 {
				size = 2
			}
			next.modes, first = append(next.modes, mode{next.order(), size}), append(first, j)
		}
	})
	for i, m := range s.modes {
		value, own := values[first[i]], mode{first[i], 1}
		if imag(value) > 0 {
			own.size = 2
		}
		pole := complex(max(math.Log(cmplx.Abs(value)), fastestPole), math.Abs(cmplx.Phase(value))) / complex(stride, 0)
		_, gamma, _ := hold(pole, stride)
		m.set(s.poles(), 1, pole)
		for t := range s.drives() {
			m.set(s.b()[t:], s.drives(), own.get(mat.Col(nil, t, &driven), 1)/gamma)
		}
		for o := range s.outputs {
			m.set(s.c()[o:], s.outputs, own.get(seen.RawRowView(o), 1))
		}
	}
	return s, true
}
