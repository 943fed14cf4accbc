package explain

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

func oscillator(t *testing.T, o testmodel.Oscillator) *learned.Model {
	t.Helper()
	model, err := learned.Read(testmodel.File(o.Model()))
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func explained(t *testing.T, model *learned.Model, point map[string]float64) *Explanation {
	t.Helper()
	e, err := Model(model, Options{Point: point})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func wantNear(t *testing.T, what string, got []float64, tolerance float64, want ...float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAnOscillatorIsTheSameInEveryForm(t *testing.T) {
	const omega, gain = testmodel.Omega, testmodel.Gain
	for name, o := range map[string]testmodel.Oscillator{
		"states": {}, "positions": {Sight: testmodel.Positions}, "discrete": {Discrete: true}, "clocked": {Clocked: true}, "feed-through": {FeedThrough: true},
	} {
		t.Run(name, func(t *testing.T) {
			o.Driven = true
			e, leak := explained(t, oscillator(t, o), nil), 0.0
			if o.FeedThrough {
				leak = testmodel.Leak
			}
			l := e.Linear
			if len(e.Modes) != 1 || len(e.TimeConstants) != 0 || len(e.Equilibria) != 1 || e.Equilibria[0].Stability != Neutral || !l.Exact {
				t.Fatalf("got %+v", e)
			}
			wantNear(t, "the mode", []float64{e.Modes[0].Frequency, e.Modes[0].Damping}, 1e-5, omega/(2*math.Pi), 0)
			wantNear(t, "the rest and the gain", []float64{l.Point["x"], *e.Paths[0].Gain}, 1e-4, testmodel.Rest, gain/(omega*omega)+leak)
			wantNear(t, "A and B", slices.Concat(slices.Concat(l.A, l.B)...), 1e-4, 0, 1, -omega*omega, 0, 0, gain)
			wantNear(t, "C and D", slices.Concat(l.C[0], l.D[0]), 1e-4, 1, 0, leak)

			h := l.FrequencyResponse("u", []float64{1})[0][0]
			wantNear(t, "the response at 1 Hz", []float64{cmplx.Abs(h - complex(gain/(omega*omega-4*math.Pi*math.Pi)+leak, 0))}, 1e-4, 0)
			x, _ := testmodel.Solve(testmodel.Rest, 0, 1, 0.9)
			wantNear(t, "the step response", l.StepResponse("u", 0.3, 4)[0][3:], 1e-4, x-testmodel.Rest+leak)
		})
	}
}

func TestAVideoIsToldOfByItsPoints(t *testing.T) {
	e := explained(t, oscillator(t, testmodel.Oscillator{Sight: testmodel.Frames}), nil)
	x, y := testmodel.Spot(testmodel.Rest)
	wantNear(t, "the point and the frequency", []float64{e.Linear.Point["x0"], e.Linear.Point["y0"], e.Modes[0].Frequency}, 1e-3, x, y, testmodel.Omega/(2*math.Pi))
}

func TestAPointIsHeldByTheInputsThatAreLeftFree(t *testing.T) {
	const hold = testmodel.Omega * testmodel.Omega / testmodel.Gain
	model := oscillator(t, testmodel.Oscillator{Driven: true})
	at := explained(t, model, map[string]float64{"x": testmodel.Rest + 0.5}).Linear.Point
	wantNear(t, "the input", []float64{at["u"]}, 1e-4, 0.5*hold)
	at = explained(t, model, map[string]float64{"u": hold / 4}).Linear.Point
	wantNear(t, "the output", []float64{at["x"]}, 1e-4, testmodel.Rest+0.25)

	for want, point := range map[string]map[string]float64{
		`no equilibrium with "x" at 11: the nearest has 10`:   {"x": 11, "u": 0},
		`no equilibrium with "v" at 2`:                        {"v": 2},
		`names "speed", but the model has only ["x" "v" "u"]`: {"speed": 0},
		"give a finite number":                                {"x": math.NaN()},
	} {
		if _, err := Model(model, Options{Point: point}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", point, err, want)
		}
	}
}

func TestWhatCannotBeExplainedIsRefused(t *testing.T) {
	if _, err := Model(oscillator(t, testmodel.Oscillator{Still: true}), Options{}); !errors.Is(err, learned.ErrNoDynamics) {
		t.Errorf("a model with no dynamics gave %v", err)
	}
	for _, note := range []string{`{"states": [[1, 2, 3]]}`, `{"states": 4}`} {
		model := oscillator(t, testmodel.Oscillator{}).WithNote(account.Note, []byte(note))
		if _, err := Model(model, Options{}); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s gave %v", note, err)
		}
	}
}

func TestOnlyTermsThatAHiddenConstantTradesWithLoseTheirErrors(t *testing.T) {
	var terms []Term
	for _, name := range []string{"1", "x", "v", "x*u", "hidden^3", "x*hidden*u", "hiddenness", "1/m", "hidden/m", "x/m", "x*hidden^2/m", "v/m"} {
		terms = append(terms, Term{Name: name, Estimate: Estimate{Value: 1, Error: 1}})
	}
	dropFreeErrors(terms)
	var kept []string
	for _, term := range terms {
		if term.Error > 0 {
			kept = append(kept, term.Name)
		}
	}
	if want := []string{"x", "v", "hiddenness", "v/m"}; !slices.Equal(kept, want) {
		t.Errorf("%q have errors, want %q", kept, want)
	}
}
