// Package sim simulates physical systems in float64. It knows nothing of pixels or learning.
//
// Units are SI. Angles are absolute, in radians, measured from hanging straight down,
// counter-clockwise positive, and never wrapped.
//
//	rod := &sim.Chain{Gravity: 9.81, Lengths: []float64{0.5}, Masses: []float64{1}}
//	state := []float64{0.3, 0} // angle, rate
//	err := rod.NewStepper().Step(state, nil, 0.1)
package sim

import (
	"math/rand/v2"
	"strconv"
)

// System is the constant description of something to simulate: a [Dynamic] or a [Sampler].
// It is safe to share between goroutines.
type System interface {
	// Check reports the first parameter that cannot be used, by its TOML key.
	// The other methods need a system that passes.
	Check() error
	// Columns describes the state.
	Columns() []Variable
	// Starts describes the numbers that choose a run or a sample. A mechanism's are its state.
	Starts() []Variable
}

// Dynamic is a system that moves in time.
type Dynamic interface {
	System
	// Inputs describes what can drive the system.
	Inputs() []Variable
	// Begin sets state to the first state of the run that start chooses.
	Begin(state, start []float64)
	NewStepper() Stepper
}

// Grid is a Dynamic whose state is the cells of one field, with the last axis running fastest.
type Grid interface {
	Dynamic
	Field() (quantity Variable, shape []int)
}

// Stepper advances the states of one system. Each goroutine needs its own.
type Stepper interface {
	// Step advances state by dt seconds with input held; a nil input is all zeros.
	// After an error state is as it was.
	Step(state, input []float64, dt float64) error
}

// Sampler is a system with no time, whose states are points in no order.
type Sampler interface {
	System
	// Sample sets point to the one that start chooses, with any noise drawn from random.
	Sample(point, start []float64, random *rand.Rand)
}

// Mechanism is a Dynamic that obeys Newton's laws. Its state is its positions, then their rates.
type Mechanism interface {
	Dynamic
	// Energy is kinetic plus potential energy. Gravity's is zero at the height of the fixed pivot.
	Energy(state []float64) float64
	// Measures are the quantities, other than the state's own, by which a run can be limited.
	Measures() []Measure
	// NewAcceleration gives the equations of motion. Each goroutine needs its own.
	NewAcceleration() Acceleration
}

// Acceleration sets dst to the second derivatives of the positions. A nil input is all zeros.
type Acceleration func(dst, state, input []float64)

// Variable describes one number of a state or an input.
type Variable struct {
	Name, Unit string
	// Angle says that values 2π apart are the same position.
	Angle bool
	// Parameter marks an input that is constant in each run. Such inputs come last.
	Parameter bool
}

// Measure is a named function of the state.
type Measure struct {
	Name string
	Of   func(state []float64) float64
}

// Names lists the names of variables.
func Names(variables []Variable) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	return names
}

// numbered is n copies of v, with 1 to n after the name.
func numbered(v Variable, n int) []Variable {
	variables := make([]Variable, n)
	for i := range variables {
		variables[i] = v
		variables[i].Name += strconv.Itoa(i + 1)
	}
	return variables
}
