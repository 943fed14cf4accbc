package statespace

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// outputError fits systems by their simulation error, which unlike a regression on past outputs is
// not biased by noise on those.
type outputError struct {
	ctx    context.Context
	series *sequence.Series
	// length is the rows in a window, and skipped those at the beginning of a trace, whose delayed inputs are not known.
	length, skipped int
	// rows is the most that are simulated, and work about the multiply-adds that one iteration may take.
	rows int
	work float64
	// growth is the greatest real part of a pole.
	growth float64
	// sizes divide the outputs' errors.
	sizes []float64
}

// fitted is a system with its windows' starts.
type fitted struct {
	system
	windows  []window
	shooting *lsq.Shooting
	loss     float64
}

// tapped is the series with the taps of a line as its inputs.
func tapped(series *sequence.Series, line dynamics.DelayLine) *sequence.Series {
	result := *series
	result.Traces = nil
	for _, t := range series.Traces {
		var taps [][]float64
		for _, tap := range line.Taps {
			taps = append(taps, t.Delayed(tap.Input, float64(tap.Ticks)*line.Tick))
		}
		t.Inputs = taps
		result.Traces = append(result.Traces, t)
	}
	return &result
}

// mostFree is the most weights that are fitted together. Past it, c stays as it was found.
const mostFree = 400

func (f outputError) windows(s system, unknowns int) []window {
	traces := tapped(f.series, s.line).Traces
	for i, t := range traces {
		t.Inputs = slices.Concat(t.Inputs, [][]float64{slices.Repeat([]float64{1}, t.Len())}, f.series.Traces[i].Inputs)
		traces[i] = t.Slice(min(f.skipped, t.Len()/4), t.Len())
	}
	const leastEquations = 8 // for each unknown
	rows := int(max(2*f.work/float64(unknowns*unknowns), float64(leastEquations*unknowns))) / s.outputs
	// A window keeps enough scored rows to fix its start.
	every := min(max(1, min(f.rows, f.series.Len())/max(1, rows)), max(1, min(f.length, f.series.Longest())*s.outputs/(leastEquations*s.order()))) | 1
	var windows []window
	for _, t := range sequence.Windows(traces, f.length, min(f.rows, every*rows)) {
		w, measured := window{Trace: t}, 0
		for k := range t.Len() {
			if t.Measured(k) {
				if measured%every == 0 {
					w.scored = append(w.scored, k)
				}
				measured++
			}
		}
		for o, y := range t.Outputs {
			for _, k := range w.scored {
				value, weight := y[k], 1/f.sizes[o]
				if math.IsNaN(value) {
					value, weight = 0, 0
				}
				w.measured, w.weights = append(w.measured, value), append(w.weights, weight)
			}
		}
		windows = append(windows, w)
	}
	return windows
}

// startPrior is 1 over the variance of a mode at a window's start. A fast mode shows in so few rows
// that nothing else holds its start.
const startPrior = 1.0 / 25

// begin finds the best start of each window for a system as it is. The windows are those that suit
// one of the given order, so that the losses of its rivals compare. It is nil if there are none.
func (f outputError) begin(s system, like system) *fitted {
	s = s.clone()
	for _, m := range s.modes {
		// A pole that starts at the bound could never leave it.
		if pole := &s.poles()[m.at]; *pole >= f.growth {
			*pole = f.growth - max(*pole-f.growth, 0.01/float64(f.length))
		}
	}
	free := func(s system) int {
		if at := s.layout(); at.end > mostFree {
			return at.c
		}
		return len(s.weights)
	}
	windows := f.windows(like, like.order()+free(like))
	if len(windows) == 0 {
		return nil
	}
	n := s.order()
	p := &lsq.Shooting{Weights: slices.Clone(s.weights[:free(s)]), Starts: lsq.NewColumns(len(windows), n)}
	parallel.With(len(windows), func() *simulator { return newSimulator(s, 0, f.growth, windows) }, func(still *simulator, i int) {
		start := p.Starts[i]
		errors := still.run(&windows[i], start, true)
		gram, squares := lsq.Gram(still.columns), floats.Dot(errors, errors)
		// The prior depends on what the best start leaves, which a first pass finds.
		for _, share := range []float64{1e-6, 1} {
			step := lsq.Penalised(gram, slices.Repeat([]float64{share * startPrior * squares / float64(len(errors))}, n))
			if step == nil {
				break
			}
			floats.ScaleTo(start, -1, step.RawMatrix().Data)
			squares = gram.At(n, n)
			for j, x := range start {
				squares += x * gram.At(j, n)
			}
			squares = max(squares, 1e-14*gram.At(n, n))
		}
	})
	p.Constrain = func(weights []float64) {
		proposed := s
		proposed.weights = weights
		proposed.constrain(f.growth)
	}
	p.NewSimulator = func() lsq.Simulator {
		sim := newSimulator(s, len(p.Weights), f.growth, windows)
		return func(i int, weights, start []float64, emit func([][]float64)) float64 {
			if copy(sim.weights, weights); emit != nil {
				sim.clearOwn()
			}
			errors := sim.run(&windows[i], start, emit != nil)
			if emit != nil {
				emit(sim.columns)
			}
			return floats.Dot(errors, errors)
		}
	}
	return &fitted{system: s.clone(), windows: windows, shooting: p, loss: p.Loss()}
}

// improve takes up to so many more steps.
func (f outputError) improve(fit *fitted, steps int) {
	const tolerance, stint = 1e-3, 4
	p, equations := fit.shooting, 0
	for _, w := range fit.windows {
		equations += len(w.weights)
	}
	// The prior is weighed against errors of the size that there are, so it is set again as they fall.
	for before := math.Inf(1); steps > 0 && fit.loss < (1-2*tolerance)*before; steps -= stint {
		before, p.StartPenalty = fit.loss, startPrior*fit.loss/float64(equations)
		p.Minimise(f.ctx, min(steps, stint), tolerance)
		p.StartPenalty = 0
		fit.loss = p.Loss()
	}
	copy(fit.weights, fit.shooting.Weights)
}

// best gives each system a few steps, and the one that is then best up to so many more. It is nil
// if none can be simulated.
func (f outputError) best(steps int, systems ...system) (best *solution) {
	const trialSteps = 2
	fits := make([]*fitted, len(systems))
	parallel.For(len(fits), func(i int) {
		if fits[i] = f.begin(systems[i], systems[0]); fits[i] != nil {
			f.improve(fits[i], trialSteps)
		}
	})
	var leader *fitted
	for _, fit := range fits {
		if fit != nil && fit.loss < math.Inf(1) && (leader == nil || fit.loss < leader.loss) {
			leader = fit
		}
	}
	if leader == nil {
		return nil
	}
	f.improve(leader, steps)
	return f.solution(leader)
}

// solution is a fitted system whose modes have a root mean square of 1, and what its simulation shows.
type solution struct {
	system
	loss float64
	// means has one for each coordinate, and rates the root mean square of z′ for each mode.
	means, rates []float64
	sequence.Errors
}

func (f outputError) solution(fit *fitted) *solution {
	n := fit.order()
	s := &solution{system: fit.clone(), loss: fit.loss, means: make([]float64, n), rates: make([]float64, n)}
	squares, tally, rows := make([]float64, n), sequence.NewTally(s.outputs), 0.0
	sim := newSimulator(s.system, 0, f.growth, fit.windows)
	sim.visit = func(m mode, w *window, path []complex128) {
		pole := m.get(s.poles(), 1)
		for r, z := range path {
			rate := pole * z
			for t := range s.drives() {
				rate += times(w.Inputs[t][w.scored[r]], m.get(sim.b()[t:], s.drives()))
			}
			m.set(s.means, 1, m.get(s.means, 1)+z)
			squares[m.at], s.rates[m.at] = squares[m.at]+real(z*cmplx.Conj(z)), s.rates[m.at]+real(rate*cmplx.Conj(rate))
		}
	}
	for i := range fit.windows {
		w := &fit.windows[i]
		rows += float64(len(w.scored))
		for at, e := range sim.run(w, fit.shooting.Starts[i], false) {
			if w.weights[at] > 0 {
				tally.Add(at/len(w.scored), e/w.weights[at])
			}
		}
	}
	s.Errors = tally.Errors()
	for _, m := range s.modes {
		size := max(math.Sqrt(squares[m.at]/rows), 1e-30)
		s.rescale(m, size)
		m.set(s.means, 1, times(1/rows/size, m.get(s.means, 1)))
		s.rates[m.at] = math.Sqrt(s.rates[m.at]/rows) / size
	}
	return s
}
