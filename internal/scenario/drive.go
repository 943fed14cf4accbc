package scenario

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/sim"
)

// Input is one of a system's inputs that the scenario drives.
type Input struct {
	sim.Variable
	// Amplitude bounds the input's size in the scenario's runs.
	Amplitude float64
	index     int // among all the system's inputs
}

// drivenStepper steps a system given only its driven inputs; the others stay at zero.
type drivenStepper struct {
	stepper sim.Stepper
	inputs  []Input
	all     []float64
}

func (d drivenStepper) Step(state, input []float64, dt float64) error {
	clear(d.all)
	for i, value := range input {
		d.all[d.inputs[i].index] = value
	}
	return d.stepper.Step(state, d.all, dt)
}

// defaultLevelFrames is the usual number of frames from one random level to the next.
const defaultLevelFrames = 8

// signal is a smooth random input between −1 and 1. It eases from one uniform random level
// to the next, taking from a third to three times the usual number of frames, so that a run
// has both quick changes and long pushes.
type signal struct {
	random      *rand.Rand
	usualFrames float64
	from, to    float64
	phase, pace float64 // how far it is from one level to the next, and how far it goes a frame
}

func newSignal(random *rand.Rand, usualFrames float64) *signal {
	s := &signal{random: random, usualFrames: usualFrames, to: symmetric(random), phase: random.Float64()}
	s.turn()
	return s
}

func (s *signal) turn() {
	s.from, s.to = s.to, symmetric(s.random)
	s.pace = min(1, math.Pow(3, symmetric(s.random))/s.usualFrames)
}

func (s *signal) next() float64 {
	if s.phase += s.pace; s.phase >= 1 {
		s.phase--
		s.turn()
	}
	return s.from + (s.to-s.from)*s.phase*s.phase*(3-2*s.phase)
}

// drive is the inputs of one run, made row by row. Each has a generator of its own, so a longer
// run begins as the shorter one does.
type drive struct {
	inputs  []Input
	signals []*signal
	table   dataset.Table
}

func newDrive(inputs []Input, runs Runs, random *rand.Rand) *drive {
	usualFrames := cmp.Or(runs.LevelTime, runs.TorqueTime) * runs.Rate
	if usualFrames == 0 {
		usualFrames = defaultLevelFrames
	}
	d := &drive{inputs: inputs, table: dataset.Table{Columns: len(inputs)}}
	for _, input := range inputs {
		s := newSignal(rand.New(rand.NewPCG(random.Uint64(), random.Uint64())), usualFrames)
		if input.Parameter {
			s.phase, s.pace = 0, 0 // it stays at its first level
		}
		d.signals = append(d.signals, s)
	}
	return d
}

// next adds a row to the table and returns it.
func (d *drive) next() []float64 {
	for i, signal := range d.signals {
		d.table.Values = append(d.table.Values, d.inputs[i].Amplitude*signal.next())
	}
	return d.table.Values[len(d.table.Values)-len(d.inputs):]
}

// symmetric is uniform between −1 and 1.
func symmetric(random *rand.Rand) float64 { return 2*random.Float64() - 1 }
