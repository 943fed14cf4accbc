package statespace

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// window is a piece of a trace that is simulated from a start of its own. Its inputs are the taps,
// then a constant, then the present inputs.
type window struct {
	sequence.Trace
	// scored are the rows at which errors count. weights and measured have a value at each of them
	// for the first output, then for the second, and so on. A gap has a weight of 0.
	scored            []int
	weights, measured []float64
}

// simulator runs a system over windows, with the derivatives of its errors by the start and by the
// first free weights.
type simulator struct {
	system
	free int
	// growth is the bound at which a pole is held.
	growth float64
	// block has room for the columns of any window, of which the last is the errors.
	block, columns [][]float64
	// paths has, at each scored row, a mode and its derivatives by its start, its pole and each b.
	paths [][]complex128
	// visit, if set, sees each mode's path.
	visit func(m mode, w *window, path []complex128)
}

func newSimulator(s system, free int, growth float64, windows []window) *simulator {
	rows := 0
	for _, w := range windows {
		rows = max(rows, len(w.scored))
	}
	count := s.order() + free + 1
	sim := &simulator{system: s.clone(), free: free, growth: growth, block: lsq.NewColumns(count, rows*s.outputs), columns: make([][]float64, count)}
	for range 3 + s.drives() {
		sim.paths = append(sim.paths, make([]complex128, rows))
	}
	return sim
}

// run gives the weighted errors of a window, and with derive fills all the columns.
func (s *simulator) run(w *window, start []float64, derive bool) []float64 {
	for j := range s.columns {
		s.columns[j] = s.block[j][:len(w.weights)]
	}
	n, rows, at := s.order(), len(w.scored), s.layout()
	errors := s.columns[len(s.columns)-1]
	floats.ScaleTo(errors, -1, w.measured)

	// column is the part, for output o, of the derivative by a weight. It is nil if that is not wanted.
	column := func(weight, o int) []float64 {
		if !derive || weight >= s.free {
			return nil
		}
		return s.columns[n+weight][o*rows:][:rows]
	}
	for o := range s.outputs {
		own, weights := errors[o*rows:][:rows], w.weights[o*rows:][:rows]
		// The bias is D's row for the constant, which comes just before the present inputs.
		for j := -1; j < len(s.d())/s.outputs; j++ {
			weight, input := at.bias+o, w.Inputs[s.drives()+j]
			if j >= 0 {
				weight = at.d + j*s.outputs + o
			}
			slope := column(weight, o)
			for r, k := range w.scored {
				if own[r] += s.weights[weight] * input[k]; slope != nil {
					slope[r] = weights[r] * input[k]
				}
			}
		}
	}
	for _, m := range s.modes {
		s.follow(m, w, m.get(start, 1), derive)
		if s.visit != nil {
			s.visit(m, w, s.paths[0][:rows])
		}
		for o := range s.outputs {
			c, weights := cmplx.Conj(m.get(s.c()[o:], s.outputs)), w.weights[o*rows:][:rows]
			for r, z := range s.paths[0][:rows] {
				errors[o*rows+r] += real(c * z)
			}
			// fill takes a derivative by a mode's number, to those by its real and imaginary parts.
			fill := func(byReal, byImaginary []float64, factor complex128, path []complex128) {
				for r := range byReal {
					slope := factor * path[r]
					if byReal[r] = weights[r] * real(slope); m.size == 2 {
						byImaginary[r] = -weights[r] * imag(slope)
					}
				}
			}
			last := m.at + m.size - 1
			if derive {
				fill(s.columns[m.at][o*rows:][:rows], s.columns[last][o*rows:], c, s.paths[1])
			}
			fill(column(at.poles+m.at, o), column(at.poles+last, o), c, s.paths[2])
			if s.poles()[m.at] == s.growth {
				clear(column(at.poles+m.at, o))
			}
			for t := range s.drives() {
				fill(column(m.at*s.drives()+t, o), column(last*s.drives()+t, o), c, s.paths[3+t])
			}
			byImaginary := column(at.c+last*s.outputs+o, o)
			if fill(column(at.c+m.at*s.outputs+o, o), byImaginary, 1, s.paths[0]); m.size == 2 {
				floats.Scale(-1, byImaginary) // c is conjugated
			}
		}
	}
	floats.Mul(errors, w.weights)
	return errors
}

// clearOwn empties the columns of the weights that bear on one output alone, of which run writes
// only that output's part.
func (s *simulator) clearOwn() {
	n, at := s.order(), s.layout()
	for weight := at.d; weight < s.free; weight++ {
		if weight < at.poles || weight >= at.c {
			clear(s.block[n+weight])
		}
	}
}

// follow fills the paths of one mode.
func (s *simulator) follow(m mode, w *window, z complex128, derive bool) {
	// Adding this keeps what dies away from becoming a denormal number, which is slow.
	const tiny = 1e-100
	pole, drives := m.get(s.poles(), 1), w.Inputs[:s.drives()]
	b, byB := make([]complex128, len(drives)), make([]complex128, len(drives))
	for t := range b {
		b[t] = m.get(s.b()[t:], len(b))
	}
	var lambda, gamma, slope, byPole complex128
	byStart, tau, k := complex128(1), -1.0, 0
	for r, row := range w.scored {
		for ; k < row; k++ {
			if step := w.Times[k+1] - w.Times[k]; math.Abs(step-tau) > 1e-7*step {
				tau = step
				lambda, gamma, slope = hold(pole, tau)
			}
			var drive complex128
			for t, v := range drives {
				drive += times(v[k], b[t])
			}
			if derive {
				byStart = lambda*byStart + complex(tiny, tiny)
				byPole = lambda*(byPole+times(tau, z)) + slope*drive
				for t, v := range drives {
					byB[t] = lambda*byB[t] + times(v[k], gamma)
				}
			}
			z = lambda*z + gamma*drive + complex(tiny, tiny)
		}
		s.paths[0][r], s.paths[1][r], s.paths[2][r] = z, byStart, byPole
		for t, slope := range byB {
			s.paths[3+t][r] = slope
		}
	}
}

func times(x float64, z complex128) complex128 { return complex(x*real(z), x*imag(z)) }
