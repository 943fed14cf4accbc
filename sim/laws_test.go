package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func numbers(t *rapid.T, label string, n int, low, high float64) []float64 {
	return rapid.SliceOfN(rapid.Float64Range(low, high), n, n).Draw(t, label)
}

// anyChain is an undamped chain pivoted anywhere, and a state of it.
func anyChain(t *rapid.T) (*Chain, []float64) {
	n := rapid.IntRange(1, 5).Draw(t, "links")
	return &Chain{
		Gravity: EarthGravity,
		Lengths: numbers(t, "lengths", n, 0.3, 1), Masses: numbers(t, "masses", n, 0.2, 2), Widths: numbers(t, "widths", n, 0, 0.1),
		Pivots: numbers(t, "pivots", n, 0, 0.3), Hinges: numbers(t, "hinges", n-1, 0, 1),
	}, numbers(t, "state", 2*n, -3, 3)
}

func after(t failer, system Dynamic, state, input []float64, dt float64) []float64 {
	t.Helper()
	state = slices.Clone(state)
	if err := errors.Join(system.Check(), system.NewStepper().Step(state, input, dt)); err != nil {
		t.Fatalf("%v", err)
	}
	return state
}

func TestChainGainsTheWorkOfItsTorques(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chain, start := anyChain(t)
		torques := numbers(t, "torques", len(chain.Lengths), -0.2, 0.2)
		end := after(t, chain, start, torques, 0.3)
		work, previousTurn := 0.0, 0.0
		for i, torque := range torques {
			turn := end[i] - start[i]
			work += torque * (turn - previousTurn)
			previousTurn = turn
		}
		wantNear(t, "gain", []float64{chain.Energy(end) - chain.Energy(start)}, []float64{work}, 1e-6)
	})
}

func TestChainRetracesItsPathWhenReversed(t *testing.T) {
	reversed := func(state []float64) []float64 {
		for i := len(state) / 2; i < len(state); i++ {
			state[i] = -state[i]
		}
		return state
	}
	rapid.Check(t, func(t *rapid.T) {
		chain, start := anyChain(t)
		back := reversed(after(t, chain, reversed(after(t, chain, start, nil, 0.2)), nil, 0.2))
		wantNear(t, "state", back, start, 1e-6)
	})
}

func TestDampingNeverAddsEnergy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chain, start := anyChain(t)
		chain.JointDamping = numbers(t, "damping", len(chain.Lengths), 0, 0.1)
		if gain := chain.Energy(after(t, chain, start, nil, 0.1)) - chain.Energy(start); gain > 1e-7 {
			t.Fatalf("energy rises by %v", gain)
		}
	})
}

func TestRodPivotedOffItsEndHasTheCompoundPendulumsPeriod(t *testing.T) {
	const length, pivot, amplitude = 0.5, 0.12, 1e-3
	arm := length/2 - pivot
	period := 2 * math.Pi * math.Sqrt((length*length/12+arm*arm)/(EarthGravity*arm))
	rod := &Chain{Gravity: EarthGravity, Lengths: []float64{length}, Masses: []float64{3}, Pivots: []float64{pivot}}
	wantNear(t, "angle at a quarter period", after(t, rod, []float64{amplitude, 0}, nil, period/4)[:1], []float64{0}, 1e-9)
}

func TestCircleGivesAnOrbitOfKeplersPeriod(t *testing.T) {
	bodies := &TwoBody{G: 2, Masses: []float64{3, 1}, Centred: true}
	state := make([]float64, 8)
	bodies.Begin(state, []float64{1, 1, 2.2, 2.6, 5, 0, 5, -1})
	wantNear(t, "centred state", state, []float64{-0.3, -0.4, 0.9, 1.2, 0, 0.25, 0, -0.75}, 1e-12)
	bodies.Circle(state)
	const period = 2 * math.Pi // 2π √(r³/GM), with r = 2
	quarterTurnClockwise := []float64{-0.4, 0.3, 1.2, -0.9}
	wantNear(t, "positions", after(t, bodies, state, nil, period/4)[:4], quarterTurnClockwise, 1e-8)
}

func TestApsidesHoldAllRoundTheOrbit(t *testing.T) {
	bodies := &TwoBody{G: 1, Masses: []float64{1, 1}}
	state := []float64{-0.5, 0, 0.5, 0, 0, -0.5, 0, 0.5} // semi-major axis 2/3, eccentricity 1/2
	for range 8 {
		near, far := bodies.apsides(state)
		wantNear(t, "apsides", []float64{near, far}, []float64{1.0 / 3, 1}, 1e-8)
		state = after(t, bodies, state, nil, 0.3)
	}
	if _, far := bodies.apsides([]float64{0, 0, 1, 0, 0, 0, 0, 2.01}); !math.IsInf(far, 1) {
		t.Errorf("past escape speed the apocentre is %v", far)
	}
}

func TestHopelessStepsFailAndLeaveTheState(t *testing.T) {
	bodies := &TwoBody{G: 1, Masses: []float64{1, 1}}
	stiff := &Chain{Lengths: []float64{1}, Masses: []float64{1}, JointDamping: []float64{1e9}}
	for name, c := range map[string]struct {
		system Dynamic
		state  []float64
		want   error
	}{
		"head-on":    {bodies, []float64{-0.5, 0, 0.5, 0, 0, 0, 0, 0}, ErrSingular},
		"coincident": {bodies, make([]float64, 8), ErrSingular},
		"overflow":   {stiff, []float64{0, 1e308}, ErrSingular},
		"stiff":      {stiff, []float64{0, 1}, ErrTooFast},
	} {
		state := slices.Clone(c.state)
		if err := c.system.NewStepper().Step(state, nil, 2); !errors.Is(err, c.want) || !slices.Equal(state, c.state) {
			t.Errorf("%s: error %v and state %v", name, err, state)
		}
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	for _, system := range []Dynamic{
		&Chain{Gravity: EarthGravity, Lengths: []float64{1, 1}, Masses: []float64{1, 1}},
		&Elastic{EarthGravity, 0.2, 40, 0.2, 0, 0.1},
	} {
		stepper, state := system.NewStepper(), slices.Repeat([]float64{0.01}, len(system.Columns()))
		if n := testing.AllocsPerRun(10, func() { _ = stepper.Step(state, nil, 0.01) }); n != 0 {
			t.Errorf("%T: %v allocations", system, n)
		}
	}
}

func ExampleChain() {
	rod := &Chain{Gravity: EarthGravity, Lengths: []float64{0.5}, Masses: []float64{1}}
	state := []float64{0.3, 0}
	fmt.Printf("%.6f J\n", rod.Energy(state))
	if err := rod.NewStepper().Step(state, nil, 10); err != nil {
		fmt.Println(err)
	}
	fmt.Printf("%.6f J\n", rod.Energy(state))
	// Output:
	// -2.342963 J
	// -2.342963 J
}
