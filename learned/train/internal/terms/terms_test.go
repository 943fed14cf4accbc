package terms

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// fitted is the recipe's entry for some runs, whose angles and rates are inferred as a log's are. A mass is a parameter.
func fitted(t *testing.T, outputs, inputs string, runs ...dataset.Run) *recipe.Entry {
	t.Helper()
	columns := func(names string) (all []dataset.Column) {
		for name := range strings.FieldsSeq(names) {
			all = append(all, dataset.Column{Name: name, Parameter: name == "mass"})
		}
		return all
	}
	data := dataset.HoldOut(dataset.Infer(dataset.Set{Outputs: columns(outputs), Inputs: columns(inputs), Runs: runs}))
	table, err := recipe.NewTable(data, false, 2)
	if err != nil {
		t.Fatal(err)
	}
	entry, err := Fit(recipe.NewJob(t.Context(), data, &fit.Trainer{Effort: 1}, recipe.Watchers{}), table, Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

// solved is y′ = rate(y) at some times, by midpoint steps of at most the given length.
func solved(rows int, time func(int) float64, step float64, start []float64, rate func(y []float64) []float64) dataset.Run {
	y, moved, now := slices.Clone(start), slices.Clone(start), 0.0
	return recipetest.Logged(rows, 0, time, func(next float64) []float64 {
		steps := math.Ceil((next - now) / step)
		for range int(steps) {
			h := (next - now) / steps
			floats.AddScaled(y, h, rate(floats.AddScaledTo(moved, y, h/2, rate(y))))
		}
		now = next
		return y
	})
}

// wantTerms checks that a sum has just these terms, in the log's units, each within a share of its coefficient.
func wantTerms(t *testing.T, e *recipe.Entry, want map[string]float64, share float64) {
	t.Helper()
	var s *sum
	unit := e.Unit
	switch d := e.Dynamics.(type) {
	case flow:
		s = d.sum
	case boxed:
		s = d.sum
	case implicit:
		s = d.sum
	case dynamics.Sampled:
		s, unit = d.Dynamics.(dynamics.NARX).Next.(*sum), 1
	}
	channels, got := slices.Concat(e.Header.Outputs, e.Header.Inputs), map[string]float64{}
	for i, m := range s.summands {
		name, value := channels[m.output].Name+":", float64(s.coefficients.Values[i])*channels[m.output].Scale/unit
		for _, index := range s.terms[m.term] {
			switch f, c := s.factors[index], channels[s.factors[index].variable]; {
			case f.shape != sine:
				name, value = name+" "+c.Name, value/c.Scale
			case index+1 < len(s.factors) && s.factors[index+1].shape == sine:
				name += " sin(" + c.Name + ")"
			default:
				name += " cos(" + c.Name + ")"
			}
		}
		got[name] = value
	}
	if !maps.EqualFunc(got, want, func(got, want float64) bool { return math.Abs(got/want-1) < share }) {
		t.Errorf("%s: got %v, want %v", e.Detail, got, want)
	}
}

func TestLorenzHasSevenTerms(t *testing.T) {
	run := solved(1000, recipetest.AtRate(50), 2e-5, []float64{-8, 7, 27}, func(s []float64) []float64 {
		return []float64{10 * (s[1] - s[0]), s[0]*(28-s[2]) - s[1], s[0]*s[1] - 8.0/3*s[2]}
	})
	want := map[string]float64{"x: x": -10, "x: y": 10, "y: x": 28, "y: y": -1, "y: x z": -1, "z: x y": 1, "z: z": -8.0 / 3}
	wantTerms(t, fitted(t, "x y z", "", run), want, 1e-4)
}

func TestTheLogisticMapIsAMap(t *testing.T) {
	x := 0.3
	run := recipetest.Logged(300, 0, recipetest.AtRate(1), func(float64) []float64 {
		x = 3.9 * x * (1 - x)
		return []float64{x}
	})
	// The sum is the change in a step.
	wantTerms(t, fitted(t, "x", "", run), map[string]float64{"x: x": 2.9, "x: x x": -3.9}, 1e-5)
}

func TestAPendulumThatGoesOverTheTopHasASine(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var runs []dataset.Run
	for _, speed := range []float64{11, -9} {
		run := solved(500, recipetest.AtRate(50), 1e-4, []float64{0, speed}, func(s []float64) []float64 {
			return []float64{s[1], -9.81*math.Sin(s[0]) - 0.2*s[1]}
		})
		for k := range run.Len() {
			row := run.Outputs.Row(k)
			row[0], row[1] = math.Remainder(row[0]+1e-3*rng.NormFloat64(), 2*math.Pi), row[1]+1e-3*rng.NormFloat64()
		}
		runs = append(runs, run)
	}
	want := map[string]float64{"angle: speed": 1, "speed: sin(angle)": -9.81, "speed: speed": -0.2}
	wantTerms(t, fitted(t, "angle speed", "", runs...), want, 2e-3)
}
