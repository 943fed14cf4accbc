package shooting

import (
	"math"

	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// stripRows is how many rows of the Jacobian are handed over at once.
const stripRows = 256

// simulator runs windows on one goroutine.
type simulator struct {
	*compiled
	plain, deriving *tape.Machine
	// slopes is S, with a row for each free coordinate, and next is room for the S after it.
	slopes, next [][]float64
	// strip has filled rows of the Jacobian and the errors, as columns.
	strip  [][]float64
	row    []float64
	filled int
	tally  sequence.Tally
	// factors and terms are scratch for the chain rule.
	factors []float64
	terms   [][]float64
}

func (c *compiled) newSimulator() *simulator {
	unknowns := c.Free
	for _, w := range c.Weights {
		unknowns += len(w.Values)
	}
	return &simulator{
		compiled: c, plain: c.step.NewMachine(), deriving: c.derive.NewMachine(),
		slopes: lsq.NewColumns(c.Free, unknowns), next: lsq.NewColumns(c.Free, unknowns), strip: lsq.NewColumns(unknowns+1, stripRows),
		row: make([]float64, unknowns),
	}
}

// run is an [lsq.Simulator].
func (s *simulator) run(window int, weights, start []float64, emit func([][]float64)) (loss float64) {
	// A longer wait between two rows is crossed in steps that are too long, rather than take for ever.
	const mostSteps = 256
	w, machine := s.Windows[window], s.plain
	if emit != nil {
		machine = s.deriving
		for i, row := range s.slopes {
			clear(row)
			row[i] = 1
		}
	}
	rest := weights
	for i := range s.Weights {
		arg := machine.Input(s.args + i)
		latent.Narrow(arg, rest[:len(arg)])
		rest = rest[len(arg):]
	}
	state := machine.Input(0)
	latent.Narrow(state, s.Starts[window])
	latent.Narrow(state, start)
	for k := 0; k < w.Len() && loss < math.Inf(1); k++ {
		dt := w.Times[min(k+1, w.Len()-1)] - w.Times[k]
		steps := min(max(1, math.Ceil(dt*float64(s.Substeps)-0.1)), mostSteps)
		machine.Input(1)[0] = float32(dt / steps)
		for j, u := range w.Inputs {
			machine.Input(2)[j] = float32(u[k])
		}
		for step := range int(steps) {
			machine.Run()
			for o, y := range w.Outputs {
				if step == 0 && !math.IsNaN(y[k]) {
					loss += s.miss(machine, o, y[k], emit)
				}
			}
			if copy(state, machine.Output(0)); emit != nil {
				for i, row := range s.next {
					s.chain(row, machine.Output(2+i))
				}
				s.slopes, s.next = s.next, s.slopes
			}
		}
	}
	s.flush(emit)
	return loss
}

// miss gives the weighted square of output o's error, and adds its row to the Jacobian.
func (s *simulator) miss(machine *tape.Machine, o int, measured float64, emit func([][]float64)) float64 {
	e, scale := latent.Wrap(float64(machine.Output(1)[o])-measured, s.turns[o]), 1/s.sizes[o]
	if s.tally != nil {
		s.tally.Add(o, e)
	}
	if emit != nil {
		s.chain(s.row, machine.Output(2+s.Free+o))
		for j, slope := range s.row {
			s.strip[j][s.filled] = scale * slope
		}
		s.strip[len(s.row)][s.filled] = scale * e
		if s.filled++; s.filled == stripRows {
			s.flush(emit)
		}
	}
	return scale * e * scale * e
}

func (s *simulator) flush(emit func([][]float64)) {
	if s.filled == 0 {
		return
	}
	columns := make([][]float64, len(s.strip))
	for j, column := range s.strip {
		columns[j] = column[:s.filled]
	}
	emit(columns)
	s.filled = 0
}

// chain turns a gradient by the present state and the weights into one by the start and the weights.
func (s *simulator) chain(dst []float64, gradient []float32) {
	// Adding this keeps what dies away from becoming a denormal number, which is slow.
	const tiny = 1e-100
	for j := range s.Free {
		dst[j] = tiny
	}
	lsq.Widen(dst[s.Free:], gradient[len(s.Starts[0]):])
	// Most of a map's lags only move along, so most slopes are 0.
	s.factors, s.terms = s.factors[:0], s.terms[:0]
	for j, slope := range gradient[:s.Free] {
		if slope != 0 {
			s.factors, s.terms = append(s.factors, float64(slope)), append(s.terms, s.slopes[j])
		}
	}
	lsq.AddProduct(dst, s.terms, s.factors)
}
