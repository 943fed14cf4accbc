package linkage

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// mechanism has two coordinates, a then b. Its state is those and their rates.
type mechanism struct {
	accelerations func(a, b, da, db, u float64) (dda, ddb float64)
	points        func(a, b float64) []float64
}

// crane is a load of 0.3 on a rope of 0.5, under a sprung cart of 1 that u pushes.
var crane = mechanism{
	func(x, angle, dx, turn, u float64) (float64, float64) {
		sin, cos := math.Sincos(angle)
		push := (u - 4*x - 1.5*dx + 0.3*sin*(0.5*turn*turn+9.81*cos)) / (1 + 0.3*sin*sin)
		return push, -(push*cos + 9.81*sin) / 0.5
	},
	func(x, angle float64) []float64 { return []float64{x, x + 0.5*math.Sin(angle), 0.5 * math.Cos(angle)} },
}

// doublePendulum has equal masses on bars of 1, and u pushes the upper one sideways.
var doublePendulum = mechanism{
	func(a, b, da, db, u float64) (float64, float64) {
		sin, cos := math.Sincos(a - b)
		upper, lower := u*math.Cos(a)-db*db*sin-2*9.81*math.Sin(a), da*da*sin-9.81*math.Sin(b)
		return (upper - cos*lower) / (2 - cos*cos), (2*lower - cos*upper) / (2 - cos*cos)
	},
	func(a, b float64) []float64 {
		return []float64{math.Sin(a), math.Cos(a), math.Sin(a) + math.Sin(b), math.Cos(a) + math.Cos(b)}
	},
}

// run has the points with some noise, and then the input, at 20 rows a second from rest.
func (m mechanism) run(a, b float64, inputs []float64, noise float64) dataset.Run {
	const rate, parts = 20, 50
	rng, y, row := rand.New(rand.NewPCG(1, 2)), []float64{a, b, 0, 0}, -1
	slope := func(y []float64) []float64 {
		dda, ddb := m.accelerations(y[0], y[1], y[2], y[3], inputs[row])
		return []float64{y[2], y[3], dda, ddb}
	}
	return recipetest.Logged(len(inputs), 1, recipetest.AtRate(rate), func(float64) []float64 {
		points := m.points(y[0], y[1])
		for i := range points {
			points[i] += noise * rng.NormFloat64()
		}
		row++
		for range parts {
			floats.AddScaled(y, 1.0/rate/parts, slope(floats.AddScaledTo(slices.Clone(y), y, 0.5/rate/parts, slope(y))))
		}
		return append(points, inputs[row])
	})
}

func fitTo(t *testing.T, run dataset.Run) (*recipe.Entry, error) {
	t.Helper()
	outputs := []dataset.Column{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}[:run.Outputs.Columns]
	data := dataset.HoldOut(dataset.Set{Outputs: outputs, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{run}})
	table, err := recipe.NewTable(data, false, 2)
	if err != nil {
		t.Fatal(err)
	}
	return Fit(recipe.NewJob(t.Context(), data, &fit.Trainer{Effort: 1}, recipe.Watchers{}), table)
}

func TestALinkageHoldsForAWiderSwingThanItSaw(t *testing.T) {
	const noise, history, rows = 5e-4, 30, 90
	for detail, m := range map[string]mechanism{"1 bar": crane, "2 bars": doublePendulum} {
		t.Run(detail, func(t *testing.T) {
			e, err := fitTo(t, m.run(0.4, 0.7, recipetest.Levels(1, 400, 8), noise))
			if err != nil || e.Detail != detail {
				t.Fatalf("got %+v and the error %v", e, err)
			}
			wide := m.run(0.7, 1.1, make([]float64, rows), 0)
			for i, got := range recipetest.CarriedOn(t, e.Built, wide.Slice(0, history), rows-history, 0.05, 0) {
				recipetest.WantNear(t, "a coordinate 3 s on", got, wide.Outputs.Row(rows - 1)[i], 0.02)
			}
		})
	}
}

func TestPointsThatNoBarJoinsAreRefused(t *testing.T) {
	free := mechanism{crane.accelerations, func(x, angle float64) []float64 { return []float64{x, angle} }}
	_, err := fitTo(t, free.run(0.4, 0.7, recipetest.Levels(1, 400, 8), 0))
	if _, unsuited := errors.AsType[recipe.Unsuited](err); !unsuited {
		t.Errorf("got the error %v", err)
	}
}
