package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
)

// system is a model seen as a map, x ← next(x, u), from one tick of any clock of its own to the next.
type system struct {
	// twin gives any fields as their few components, and whole gives their cells.
	twin, whole *learned.Twin
	info        learned.Info
	inputs      []format.Channel
	account     account.Account
	// step is the map's, in seconds. With mayShorten the model has no clock, but transients far shorter than that.
	step       float64
	mayShorten bool
	// A coordinate of the state belongs to the core, or only remembers an input, or belongs to a clock and is 0,
	// or is a hidden constant and has its value in the state usual.
	core, clock, constants []int
	registers              []register
	usual                  []float64
	// spread and period are each coordinate's size, and its whole turn or 0.
	spread, period []float64
	// sample has at least one state of those that the data took.
	sample [][]float64
	// jitter is the rounding error of a step, in spreads.
	jitter float64
	reader
}

// register is a coordinate of the state that holds a scaled input as it was so many steps ago.
type register struct{ at, input, lag int }

// point is a state with the inputs, in their own units.
type point struct{ state, input []float64 }

// nudge is the step of a central difference, in spreads. Rounding in float32 and curvature then each cost about 1e-5.
const nudge = 1.0 / 128

func newSystem(model *learned.Model, start []float64) (*system, error) {
	s := &system{twin: model.Reduced().NewTwin(), whole: model.NewTwin(), info: model.Info()}
	s.row = make([]float64, model.Reduced().Info().OutputLen)
	if !s.info.HasDynamics() {
		return nil, learned.ErrNoDynamics
	}
	if text := model.Note(account.Note); text != nil {
		if err := json.Unmarshal(text, &s.account); err != nil {
			return nil, fmt.Errorf("the model's account of its training is damaged: %w", err)
		}
	}
	var encoded bytes.Buffer
	if _, err := model.Reduced().WriteTo(&encoded); err != nil {
		return nil, err
	}
	file, err := format.Read(&encoded)
	if err != nil {
		return nil, err
	}
	s.inputs, s.step, s.period = file.Inputs, s.info.MaxStep, make([]float64, s.info.State)
	copy(s.period, file.Filter.Periods)
	var delays []int
	for _, part := range s.info.Parts {
		list := map[string]*[]int{format.ClockPart: &s.clock, "delays": &delays, "constants": &s.constants}[part.Name]
		if len(s.spread) == 0 || list == nil {
			list = &s.core
		}
		for range part.Size {
			*list = append(*list, len(s.spread))
			s.spread = append(s.spread, cmp.Or(file.Filter.Spread[len(s.spread)], 1))
		}
	}
	s.mayShorten = file.Clocked && len(s.clock) == 0
	s.findRegisters(delays)
	if err := s.takeSample(start); err != nil {
		return nil, err
	}
	s.holdConstants()
	if err := s.chooseQuantities(file); err != nil {
		return nil, err
	}
	s.findTurns()
	s.jitter = s.measureJitter()
	return s, nil
}

// findRegisters gives each input a value of its own, and sees where and when that turns up.
func (s *system) findRegisters(delays []int) {
	const longestWait = 1 << 15
	p := point{make([]float64, s.info.State), nil}
	for j, c := range s.inputs {
		p.input = append(p.input, c.Offset+c.Scale*float64(j+1))
	}
	for lag := 1; lag <= longestWait && len(delays) > 0; lag++ {
		if p.state = s.next(p); p.state == nil {
			return
		}
		for _, i := range s.core {
			p.state[i] = 0
		}
		delays = slices.DeleteFunc(delays, func(i int) bool {
			mark := math.Round(p.state[i])
			arrived := mark >= 1 && mark <= float64(len(s.inputs))
			if arrived {
				s.registers = append(s.registers, register{i, int(mark) - 1, lag})
			}
			return arrived
		})
	}
}

// takeSample takes the states from the account, if it has any. They are in no order.
func (s *system) takeSample(start []float64) error {
	const mostStates = 512
	for _, kept := range s.account.States[:min(mostStates, len(s.account.States))] {
		if len(kept) != s.info.State {
			return fmt.Errorf("the model's account of its training is damaged: it has a state of %d numbers, and not %d", len(kept), s.info.State)
		}
		s.sample = append(s.sample, make([]float64, len(kept)))
		latent.Widen(s.sample[len(s.sample)-1], kept)
	}
	if len(s.sample) == 0 {
		s.usual = make([]float64, s.info.State)
		s.sample = s.guessSample(start)
	}
	for _, state := range s.sample {
		for _, i := range s.clock {
			state[i] = 0
		}
	}
	return nil
}

// guessSample stands in for the data of a model that keeps none. It has a run from start, which may be
// nil, and short runs from random states, where the trust score says that the model has been.
func (s *system) guessSample(start []float64) [][]float64 {
	const runSteps, tries, settling, most = 100, 1000, 40, 300
	if len(start) != s.info.State {
		start = make([]float64, s.info.State)
	}
	input, random := s.usualInput(), rand.New(rand.NewPCG(0, 0))
	states := s.run(s.at(start, input), runSteps)
	for try := 0; try < tries && len(states) < most; try++ {
		push, size := make([]float64, len(s.core)), 1.5*random.Float64()
		for i := range push {
			push[i] = random.NormFloat64()
		}
		run := s.run(s.at(s.moved(states[random.IntN(len(states))], size, push), input), settling)
		if last := run[len(run)-1]; s.set(point{last, input}) && s.twin.Distance() < 1 && floats.Norm(s.apart(last, start), math.Inf(1)) < 4 {
			states = append(states, last)
		}
	}
	random.Shuffle(len(states), func(i, j int) { states[i], states[j] = states[j], states[i] })
	return states
}

// usualInput has each input's mean in training, or 0 if that is near it.
func (s *system) usualInput() (input []float64) {
	const near = 0.25 // spreads
	for j, c := range s.inputs {
		if r := s.info.InputRanges[j]; math.Abs(c.Offset) < near*math.Abs(c.Scale) && r.Low <= 0 && 0 <= r.High {
			c.Offset = 0
		}
		input = append(input, c.Offset)
	}
	return input
}

// at is the point with a state's core, after the input has long been held.
func (s *system) at(state, input []float64) point {
	p := point{slices.Clone(state), slices.Clone(input)}
	for _, i := range s.clock {
		p.state[i] = 0
	}
	for _, i := range s.constants {
		p.state[i] = s.usual[i]
	}
	for _, r := range s.registers {
		p.state[r.at] = float64(s.inputs[r.input].ToTape(input[r.input]))
	}
	return p
}

// set puts the twin at a point, and reports whether it can be.
func (s *system) set(p point) bool {
	return s.twin.SetState(p.state) == nil && s.twin.SetInput(p.input) == nil
}

// next is the state a step later, or nil if that is not finite.
func (s *system) next(p point) []float64 {
	next := make([]float64, len(p.state))
	if s.twin.SetState(p.state) != nil || s.twin.Step(s.step, p.input) != nil || s.twin.State(next) != nil {
		return nil
	}
	return next
}

// run is p's state and those of up to so many steps more, for as long as they are finite.
func (s *system) run(p point, steps int) (states [][]float64) {
	for ; p.state != nil && len(states) <= steps; p.state = s.next(p) {
		states = append(states, p.state)
	}
	return states
}

// apart is the core of a − b, in spreads, the short way round.
func (s *system) apart(a, b []float64) []float64 {
	difference := make([]float64, len(s.core))
	for k, i := range s.core {
		difference[k] = latent.Wrap(a[i]-b[i], s.period[i]) / s.spread[i]
	}
	return difference
}

// between is how far apart two states' cores are.
func (s *system) between(a, b []float64) float64 { return floats.Norm(s.apart(a, b), 2) }

// moved is a state with gain·change added to its core, where the change is in spreads.
func (s *system) moved(state []float64, gain float64, change []float64) []float64 {
	state = slices.Clone(state)
	for k, i := range s.core {
		state[i] += gain * change[k] * s.spread[i]
	}
	return state
}

// tap is how an input, so many steps ago, drives the core.
type tap struct {
	input, lag int
	g          []float64
}

// slopes gives ∂next/∂x for the core, and ∂next/∂u as taps, with each in its own spread. The first taps
// are those of the present inputs, and the others those of the registers. f is nil if they are not finite.
func (s *system) slopes(p point) (f *mat.Dense, taps []tap) {
	n, inputs := s.info.State, len(s.inputs)
	a, b := make([]float64, n*n), make([]float64, n*inputs)
	if s.twin.SetState(p.state) != nil || s.twin.Linearize(a, b, s.step, p.input) != nil {
		return nil, nil
	}
	column := func(matrix []float64, width, j int, size float64) (g []float64) {
		for _, i := range s.core {
			g = append(g, matrix[i*width+j]*size/s.spread[i])
		}
		return g
	}
	f = mat.NewDense(len(s.core), len(s.core), nil)
	for k, i := range s.core {
		f.SetCol(k, column(a, n, i, s.spread[i]))
	}
	for j, c := range s.inputs {
		taps = append(taps, tap{j, 0, column(b, inputs, j, c.Scale)})
	}
	for _, r := range s.registers {
		taps = append(taps, tap{r.input, r.lag, column(a, n, r.at, 1)})
	}
	return f, taps
}

// held is the sum of an input's taps: what it does once it has long been held.
func held(taps []tap, input int) []float64 {
	g := make([]float64, len(taps[0].g))
	for _, t := range taps {
		if t.input == input {
			floats.Add(g, t.g)
		}
	}
	return g
}

// affordable is how many times, from 2 up to most, the slopes may be taken and solved for.
func (s *system) affordable(most int) int {
	const work = 3e7
	n, core := float64(s.info.State), float64(len(s.core))
	return int(max(2, min(float64(most), work/(20*n*n+core*core*core))))
}
