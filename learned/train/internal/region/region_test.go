package region

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
)

// law gives the rates [1, n] of a state x [1, n] under an input u [1, 1].
type law func(b *assemble.Builder, x, u int) int

// euler is a model that steps a law, and whose input was trained from −1 to 1.
func euler(n int, rates law) *format.Model {
	const dt = 0.05
	ones := slices.Repeat([]float64{1}, n)
	m := &format.Model{Header: format.Header{
		Interval: dt, MaxStep: dt, Code: n, State: n,
		Outputs: slices.Repeat([]format.Channel{{Scale: 1}}, n), Inputs: []format.Channel{{Scale: 1, Low: -1, High: 1}},
		Filter: format.Filter{Measurement: ones, Process: ones, Start: ones, Spread: ones},
	}}
	var b assemble.Builder
	x := b.Input(1, n)
	m.Tapes.Decode = b.Tape(x)
	b.Input(1)
	m.Tapes.Step = b.Tape(b.Map(tape.Add, x, b.Scale(dt, rates(&b, x, b.Input(1, 1)))))
	m.Tapes.Jacobian = m.Tapes.Step // never run
	return m
}

// spring is ẍ = −force(x) + u.
func spring(force func(b *assemble.Builder, x int) int) *format.Model {
	return euler(2, func(b *assemble.Builder, x, u int) int {
		return b.Join(1, b.Part(1, x, 1, 2), b.Map(tape.Sub, u, force(b, b.Part(1, x, 0, 1))))
	})
}

func hooke(_ *assemble.Builder, x int) int { return x }

func sample(n int, state func(i int) []float64) *numeric.Table {
	t := &numeric.Table{Width: len(state(0))}
	for i := range n {
		t.Floats = append(t.Floats, numeric.Singles(state(i))...)
	}
	return t
}

var circle = sample(500, func(i int) []float64 { return []float64{math.Cos(float64(i)), math.Sin(float64(i))} })

// distanceOn gives the distance of a state, followed by its input.
func distanceOn(t testing.TB, m *format.Model, states States) func(point ...float64) float64 {
	t.Helper()
	recorded, err := states.Tape(m)
	if err != nil {
		t.Fatal(err)
	}
	program, err := tape.Compile(recorded)
	if err != nil {
		t.Fatal(err)
	}
	machine := program.NewMachine()
	return func(point ...float64) float64 {
		latent.Narrow(machine.Input(0), point[:m.State])
		latent.Narrow(machine.Input(1), point[m.State:])
		machine.Run()
		return float64(machine.Output(0)[0])
	}
}

func TestTheEdgeDependsOnHowTheModelBends(t *testing.T) {
	cubic := spring(func(b *assemble.Builder, x int) int { return b.Map(tape.Mul, x, b.Map(tape.Mul, x, x)) })
	// This is linear among the training states, and bends only beyond them.
	stop := spring(func(b *assemble.Builder, x int) int {
		return b.Map(tape.Add, x, b.Scale(5, b.Map(tape.Max, b.Map(tape.Sub, x, row(b, []float64{1.3})), row(b, []float64{0}))))
	})
	// A wheel's speed lags its input, and nothing depends on its angle.
	wheel := euler(2, func(b *assemble.Builder, x, u int) int {
		speed := b.Part(1, x, 1, 2)
		return b.Join(1, b.Scale(0.01, speed), b.Map(tape.Sub, u, b.Map(tape.Tanh, speed)))
	})
	// Two carts joined by a spring can be anywhere, but not any distance apart.
	carts := euler(2, func(b *assemble.Builder, x, _ int) int { return b.Times(x, -1, 1, 1, -1) })
	saturating := euler(2, func(b *assemble.Builder, x, u int) int { return b.Map(tape.Sub, b.Map(tape.Tanh, b.Scale(2, u)), x) })
	painted := spring(hooke)
	var b assemble.Builder
	painted.Tapes.Decode = b.Tape(b.Map(tape.Tanh, b.Input(1, 2)))
	oneLevel := spring(hooke)
	oneLevel.Inputs[0].SetRange(0.5, 0.5)
	clocked := spring(hooke)
	clocked.Code, clocked.Parts = 1, []format.Part{{Name: "code", Size: 1}, {Name: format.ClockPart, Size: 1}}

	for name, c := range map[string]struct {
		model           *format.Model
		inside, outside [][]float64
	}{
		"linear":            {spring(hooke), [][]float64{{0, 0, 0}, {2.8, -2.8, 2.8}}, [][]float64{{3.2, 0, 0}, {0, -3.2, 0}, {1, 0, 3.2}}},
		"cubic":             {cubic, [][]float64{{1.1, 0, 0}, {0, 2.8, 0}}, [][]float64{{1.6, 0, 0}, {0, 3.2, 0}}},
		"end stop":          {stop, [][]float64{{1.1, 0, 0}}, [][]float64{{1.6, 0, 0}}},
		"wheel":             {wheel, [][]float64{{4710, 1, 0}, {-1e5, 0, 1}}, [][]float64{{0, 2, 0}, {4710, 2, 0}}},
		"carts":             {carts, [][]float64{{500, 501, 0}}, [][]float64{{500, 510, 0}}},
		"saturating input":  {saturating, [][]float64{{1, 0, 1.4}}, [][]float64{{1, 0, 1.8}}},
		"nonlinear decoder": {painted, [][]float64{{0.6, 0.8, 0}}, [][]float64{{0, 0, 0}, {0, 1.6, 0}}},
		"constant input":    {oneLevel, [][]float64{{1, 0, 0.5}}, [][]float64{{1, 0, 0.499}, {1, 0, 0}}},
		"clock":             {clocked, [][]float64{{1, 50, 0}}, [][]float64{{4, 0, 0}}},
	} {
		distance := distanceOn(t, c.model, States{Train: circle})
		for i, point := range slices.Concat(c.inside, c.outside) {
			if d := distance(point...); (d <= 1) != (i < len(c.inside)) {
				t.Errorf("%s: %v is at distance %.3g", name, point, d)
			}
		}
	}
}

func TestWithNoStatesOnlyTheInputCounts(t *testing.T) {
	distance := distanceOn(t, spring(hooke), States{})
	if near, far := distance(100, 100, 0), distance(0, 0, 6); near != 0 || math.Abs(far-2) > 1e-6 {
		t.Errorf("got %v and %v, want 0 and 2", near, far)
	}
}

func TestHeldOutRunsWidenTheBallsButNotWithoutLimit(t *testing.T) {
	m := euler(2, func(b *assemble.Builder, x, _ int) int { return b.Map(tape.Sin, b.Scale(3, x)) })
	ring := func(radius float64) *numeric.Table {
		return sample(100, func(i int) []float64 { return numeric.Scaled(numeric.Doubles(circle.Row(i)), radius) })
	}
	alone, widened := distanceOn(t, m, States{Train: circle}), distanceOn(t, m, States{Train: circle, HeldOut: ring(0.6)})
	if alone(0.6, 0, 0) <= 1 || widened(0.6, 0, 0) > 1 {
		t.Errorf("a state like the held-out ones is at %v without them, and %v with them", alone(0.6, 0, 0), widened(0.6, 0, 0))
	}
	if d := distanceOn(t, m, States{Train: circle, HeldOut: ring(4)})(2.5, 0, 0); d <= 1 {
		t.Errorf("a state far from any run is at %v", d)
	}

	// Once they are fitted too, the next run may lie as far again.
	both := &numeric.Table{Width: 2, Floats: slices.Concat(circle.Floats, ring(0.6).Floats)}
	alone, widened = distanceOn(t, m, States{Train: both}), distanceOn(t, m, States{Train: both, HeldOut: ring(0.6), Rest: circle})
	if alone(0.25, 0, 0) <= 1 || widened(0.25, 0, 0) > 1 || widened(1.8, 0, 0) <= 1 {
		t.Errorf("the next run is at %v unwidened and %v widened, and a far state at %v", alone(0.25, 0, 0), widened(0.25, 0, 0), widened(1.8, 0, 0))
	}
}

// delayed is a register of n delays that ends in a saturation, and states that cover it thinly.
func delayed(n int) (*format.Model, func(int) []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	m := euler(n, func(b *assemble.Builder, x, u int) int {
		return b.Map(tape.Sub, b.Join(1, b.Map(tape.Tanh, b.Scale(3, b.Part(1, x, 1, 2))), b.Part(1, x, 2, n), u), x)
	})
	return m, func(int) (state []float64) {
		for range n {
			state = append(state, 2*random.Float64()-1)
		}
		return state
	}
}

func TestALongStateIsJudgedByItsFewCurvedDirections(t *testing.T) {
	m, draw := delayed(60)
	distance := distanceOn(t, m, States{Train: sample(1000, draw)})
	for range 1000 {
		if d := distance(append(draw(0), 0)...); d > 1 {
			t.Fatalf("a new state is at distance %v", d)
		}
	}
	point := append(draw(0), 0)
	if point[1] = 2; distance(point...) <= 1 {
		t.Errorf("twice the range, where the model saturates, is at distance %v", distance(point...))
	}
}

func BenchmarkStateOf300(b *testing.B) {
	m, draw := delayed(300)
	states := States{Train: sample(Samples, draw)}
	b.Run("tape", func(b *testing.B) {
		for b.Loop() {
			distanceOn(b, m, states)
		}
	})
	b.Run("distance", func(b *testing.B) {
		distance, point := distanceOn(b, m, states), append(draw(0), 0)
		for b.Loop() {
			distance(point...)
		}
	})
}
