package train

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/explain"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func explainedFit(t *testing.T, set dataset.Set, settings Model, effort float64) *explain.Explanation {
	t.Helper()
	model, err := Fit(t.Context(), dataset.HoldOut(set), settings, Options{Effort: effort, Device: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	e, err := explain.Model(model, explain.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// flowLog is a run of y′ = rate(y), with noise on each output.
func flowLog(rows int, perSecond, noise float64, y []float64, rate func(y []float64) []float64) dataset.Run {
	const substeps = 200
	random, h := rand.New(rand.NewPCG(1, math.Float64bits(y[0]))), 1/perSecond/substeps
	return recipetest.Logged(rows, 0, recipetest.AtRate(perSecond), func(float64) (row []float64) {
		for _, v := range y {
			row = append(row, v+noise*random.NormFloat64())
		}
		for range substeps {
			floats.AddScaled(y, h, rate(floats.AddScaledTo(make([]float64, len(y)), y, h/2, rate(y))))
		}
		return row
	})
}

// wantLaw checks that a law has just these terms, each within three standard errors of its
// coefficient, and that no such error is over a share of it.
func wantLaw(t *testing.T, law *explain.Law, share float64, want map[string]float64) {
	t.Helper()
	got := map[string]explain.Estimate{}
	for _, e := range law.Equations {
		for _, term := range e.Terms {
			got[e.Of+": "+term.Name] = term.Estimate
		}
	}
	if !maps.EqualFunc(got, want, func(got explain.Estimate, want float64) bool {
		return math.Abs(got.Value-want) < 3*got.Error && got.Error < share*math.Abs(want)
	}) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryKindOfWinnerTellsOfTheSameSpring(t *testing.T) {
	late, told := recipetest.Lagging(200), Model{Dynamics: "state-space"}
	told.StateSpace.Delays = []float64{0.3}
	for _, run := range late.Runs {
		floats.AddScaled(run.Outputs.Values, -1.0/20, run.Inputs.Values)
	}
	for _, c := range []struct {
		settings Model
		set      dataset.Set
		effort   float64
		// delay is the input's, and leak the feed-through.
		delay, leak, share float64
	}{
		{told, recipetest.Lagging(200), 1, 0.3, 0.05, 1e-3},
		{Model{Dynamics: "terms"}, recipetest.Positions(150), 1, 0, 0, 1e-2},
		{Model{Dynamics: "kernel"}, recipetest.Positions(150), 1, 0, 0, 1e-2},
		{Model{Dynamics: "network"}, late, 1e-4, 0.3, 0, 1e-2},
	} {
		t.Run(c.settings.Dynamics, func(t *testing.T) {
			e := explainedFit(t, c.set, c.settings, c.effort)
			if len(e.Modes) != 1 || len(e.TimeConstants) > 0 || len(e.Equilibria) != 1 || e.Equilibria[0].Stability != explain.Stable {
				t.Fatalf("got %d modes and %d time constants, at %+v", len(e.Modes), len(e.TimeConstants), e.Equilibria)
			}
			omega := math.Sqrt(9.01)
			recipetest.WantNear(t, "the frequency", e.Modes[0].Frequency*2*math.Pi/omega, 1, c.share)
			recipetest.WantNear(t, "the damping", e.Modes[0].Damping*omega/0.1, 1, 10*c.share)
			recipetest.WantNear(t, "the gain", *e.Paths[0].Gain/(1/9.01+c.leak), 1, c.share)
			recipetest.WantNear(t, "the delay", e.Linear.Delay[0], c.delay, 1e-9)
			for k, y := range e.Linear.StepResponse("u", 0.1, 40)[0] {
				since := max(0, 0.1*float64(k)-c.delay)
				want := c.leak + (1-math.Exp(-0.1*since)*(math.Cos(3*since)+math.Sin(3*since)/30))/9.01
				recipetest.WantNear(t, "the step response", y, want, c.share/2)
			}
		})
	}
}

// The angle is in degrees, and the log is noisy.
func TestAPendulumIsExplainedInItsOwnUnits(t *testing.T) {
	const degree = math.Pi / 180
	set := dataset.Set{Outputs: []dataset.Column{{Name: "angle", Period: 360}, {Name: "speed", RateOf: "angle", RateGain: 1}}}
	for _, start := range []float64{150, -110, 60} {
		set.Runs = append(set.Runs, flowLog(300, 25, 0.1, []float64{start, 0}, func(y []float64) []float64 {
			return []float64{y[1], -9.81/degree*math.Sin(y[0]*degree) - 0.4*y[1]}
		}))
	}
	var plain Model
	plain.Terms.Degree = 1
	e := explainedFit(t, set, plain, 1)
	wantLaw(t, e.Law, 2e-3, map[string]float64{"angle: speed": 1, "speed: sin(angle)": -9.81 / degree, "speed: speed": -0.4})
	// The period of a swing through ±a is that of a small one over the arithmetic-geometric mean of 1 and cos(a/2).
	swings := e.Backbones[0].Swings
	for _, swing := range swings {
		a, b := 1.0, math.Cos(swing.Amplitude*degree/2)
		for range 5 {
			a, b = (a+b)/2, math.Sqrt(a*b)
		}
		recipetest.WantNear(t, "a swing's frequency", swing.Frequency*2*math.Pi/math.Sqrt(9.81)/a, 1, 0.04)
	}
	if last := swings[len(swings)-1]; last.Amplitude < 70 || last.Frequency > 0.92*swings[0].Frequency {
		t.Errorf("the swings are %v", swings)
	}
}

func TestChaosAndImpactsAreNamed(t *testing.T) {
	x, one := 0.3, []dataset.Column{{Name: "x"}}
	logistic := recipetest.Logged(300, 0, recipetest.AtRate(1), func(float64) []float64 {
		x = 3.9 * x * (1 - x)
		return []float64{x}
	})
	e := explainedFit(t, dataset.Set{Outputs: one, Runs: []dataset.Run{logistic}}, Model{Dynamics: "terms"}, 1)
	wantLaw(t, e.Law, 1e-4, map[string]float64{"x[k+1]: x[k]": 3.9, "x[k+1]: x[k]^2": -3.9})
	recipetest.WantNear(t, "the Lyapunov exponent", e.Lyapunov, 0.5, 0.05)

	drops := func(kept float64) dataset.Set {
		set := dataset.Set{Outputs: one}
		for _, top := range []float64{2, 3, 2.5} {
			set.Runs = append(set.Runs, recipetest.Logged(150, 0, recipetest.AtRate(50), func(t float64) []float64 {
				speed := math.Sqrt(2 * 9.81 * top)
				for t += speed / 9.81; t > 2*speed/9.81; speed *= kept {
					t -= 2 * speed / 9.81
				}
				return []float64{1 + speed*t - 9.81/2*t*t}
			}))
		}
		return set
	}
	if e = explainedFit(t, drops(0.99), Model{Dynamics: "terms"}, 1); e.Lyapunov != 0 {
		t.Errorf("a lively ball has a Lyapunov exponent of %v", e.Lyapunov)
	}
	e = explainedFit(t, drops(0.8), Model{Dynamics: "terms"}, 1)
	recipetest.WantNear(t, "gravity", e.Equations["x'"]["1"], -9.81, 1e-2)
	recipetest.WantNear(t, "the floor", e.Law.Walls[0].Place.Value, 1, 1e-3)
	recipetest.WantNear(t, "the restitution", e.Law.Walls[0].Restitution.Value, 0.8, 1e-3)
	if e.Linear != nil || len(e.Modes) > 0 || !slices.ContainsFunc(e.Notes, func(note string) bool { return strings.Contains(note, "impact") }) {
		t.Errorf("a ball at rest has the linear model %+v, and the notes %q", e.Linear, e.Notes)
	}
}

func TestResidualsShowAnEffectThatAModelMisses(t *testing.T) {
	u := recipetest.Levels(1, 900, 1)
	set := recipetest.Driven(u, 0.01, func(u []float64) []float64 {
		y := make([]float64, len(u))
		for k := 9; k < len(u); k++ {
			y[k] = 0.5*y[k-1] + u[k-1] + 0.3*u[k-9]
		}
		return y
	})
	// A first-order system with no dead time cannot have the late echo.
	var blind Model
	blind.StateSpace.Order, blind.StateSpace.Delays = 1, []float64{0}
	if r := explainedFit(t, set, blind, 1).Residuals[0]; r.Correlations[9] != slices.Max(r.Correlations) || r.Correlations[9] < 2*r.Chance || r.Correlations[20] > r.Chance {
		t.Errorf("got %+v", r)
	}
}

// Van der Pol's oscillator with μ = 1 has a cycle of period 6.663 and amplitude 2.009.
func TestACycleAndTheEquilibriumInsideIt(t *testing.T) {
	var cubic Model
	cubic.Terms.Degree = 3
	run := flowLog(120, 10, 1e-4, []float64{2, 0}, func(y []float64) []float64 { return []float64{y[1], (1-y[0]*y[0])*y[1] - y[0]} })
	e := explainedFit(t, dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "v", RateOf: "x", RateGain: 1}}, Runs: []dataset.Run{run}}, cubic, 1)
	if e.Cycle == nil || len(e.Modes) != 1 {
		t.Fatalf("got the cycle %v and %d modes", e.Cycle, len(e.Modes))
	}
	recipetest.WantNear(t, "the period", 1/e.Cycle.Frequency, 6.663, 0.01)
	recipetest.WantNear(t, "the amplitude", e.Cycle.Amplitude, 2.009, 0.01)
	recipetest.WantNear(t, "the damping at rest", e.Modes[0].Damping, -0.5, 0.01)
}

func TestAHiddenConstantIsHeldAtAMiddlingRun(t *testing.T) {
	set := dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "v", RateOf: "x", RateGain: 1}}}
	for _, stiffness := range []float64{5, 7, 9, 11, 13} {
		set.Runs = append(set.Runs, flowLog(100, 20, 0.002, []float64{stiffness / 9, 0}, func(y []float64) []float64 { return []float64{y[1], -stiffness*y[0] - 0.2*y[1]} }))
	}
	settings := Model{Dynamics: "terms"}
	settings.Terms.Degree = 2
	e := explainedFit(t, set, settings, 1)
	if _, hidden := e.Equations["v"]["x*hidden"]; !hidden || len(e.Equilibria) != 1 || e.Equilibria[0].Stability != explain.Stable || len(e.Linear.States) != 2 {
		t.Fatalf("got %v, at %+v, with the states %q", e.Equations, e.Equilibria, e.Linear.States)
	}
	recipetest.WantNear(t, "the stiffness", e.Linear.A[1][0], -9, 2.1)
	for _, term := range e.Law.Equations[1].Terms {
		if term.Name == "v" != (term.Error > 0) {
			t.Errorf("%s has the error %v", term.Name, term.Error)
		}
	}
}

func TestAnInputMayHoldAPointFarFromTheData(t *testing.T) {
	model, err := Fit(t.Context(), dataset.HoldOut(recipetest.Lagging(200)), Model{Dynamics: "state-space"}, Options{Device: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	e, err := explain.Model(model, explain.Options{Point: map[string]float64{"u": 15}})
	if err != nil || len(e.Equilibria) != 1 {
		t.Fatalf("got %+v and %v", e, err)
	}
	recipetest.WantNear(t, "the rest", e.Equilibria[0].Point[e.Quantities[0].Name], 15*(1/9.01+0.05), 0.02)
}
