package shooting

import (
	"math"

	"gonum.org/v1/gonum/floats"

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
	filled int
	tally  sequence.Tally
}

func (c *compiled) newSimulator() *simulator {
	unknowns := c.Free
	for _, w := range c.weights {
		unknowns += len(w.Values)
	}
	return &simulator{
		compiled: c, plain: c.step.NewMachine(), deriving: c.derive.NewMachine(),
		slopes: lsq.NewColumns(c.Free, unknowns), next: lsq.NewColumns(c.Free, unknowns), strip: lsq.NewColumns(unknowns+1, stripRows),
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
	for i := range s.weights {
		arg := machine.Input(s.args + i)
		latent.Narrow(arg, rest[:len(arg)])
		rest = rest[len(arg):]
	}
	state := machine.Input(0)
	latent.Narrow(state, s.Starts[window])
	latent.Narrow(state, start)
	for k := 0; ; k++ {
		for o, y := range w.Outputs {
			if !math.IsNaN(y[k]) {
				loss += s.miss(w, k, o, float64(state[o]), weights, emit)
			}
		}
		if k == w.Len()-1 || !(loss < math.Inf(1)) {
			s.flush(emit)
			return loss
		}
		dt := w.Times[k+1] - w.Times[k]
		steps := min(max(1, math.Ceil(dt*float64(s.Substeps)-0.1)), mostSteps)
		machine.Input(1)[0] = float32(dt / steps)
		for j, u := range w.Inputs {
			machine.Input(2)[j] = float32(u[k])
		}
		for range int(steps) {
			machine.Run()
			if copy(state, machine.Output(0)); emit != nil {
				s.propagate(machine, len(state))
			}
		}
	}
}

// miss gives the weighted square of output o's error at row k, and adds its row to the Jacobian.
func (s *simulator) miss(w sequence.Trace, k, o int, code float64, weights []float64, emit func([][]float64)) float64 {
	direct := func(j int) int { return s.direct + j*len(w.Outputs) + o }
	e, scale := code-w.Outputs[o][k], 1/s.sizes[o]
	for j := 0; j < len(w.Inputs) && s.Direct != nil; j++ {
		e += weights[direct(j)] * w.Inputs[j][k]
	}
	if s.turns[o] > 0 {
		e = math.Remainder(e, s.turns[o])
	}
	if s.tally != nil {
		s.tally.Add(o, e)
	}
	if emit != nil {
		for j, slope := range s.slopes[o] {
			s.strip[j][s.filled] = scale * slope
		}
		for j := 0; j < len(w.Inputs) && s.Direct != nil; j++ {
			s.strip[s.Free+direct(j)][s.filled] += scale * w.Inputs[j][k]
		}
		s.strip[len(s.strip)-1][s.filled] = scale * e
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

// propagate carries S through the step that the machine has just taken, of a state of length n.
func (s *simulator) propagate(machine *tape.Machine, n int) {
	// Adding this keeps what dies away from becoming a denormal number, which is slow.
	const tiny = 1e-100
	for i, row := range s.next {
		gradient := machine.Output(1 + i)
		for j := range s.Free {
			row[j] = tiny
		}
		for j, slope := range gradient[n:] {
			row[s.Free+j] = float64(slope)
		}
		for j, slope := range gradient[:s.Free] {
			if slope != 0 {
				floats.AddScaled(row, float64(slope), s.slopes[j])
			}
		}
	}
	s.slopes, s.next = s.next, s.slopes
}
