package recipetest

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
)

// Mechanism has two coordinates, a then b. Its state is those and their rates.
type Mechanism struct {
	accelerations func(a, b, da, db, u float64) (dda, ddb float64)
	Points        func(a, b float64) []float64
}

// Crane is a load of 0.3 on a rope of 0.5, under a sprung cart of 1 that u pushes.
var Crane = Mechanism{
	func(x, angle, dx, turn, u float64) (float64, float64) {
		sin, cos := math.Sincos(angle)
		push := (u - 4*x - 1.5*dx + 0.3*sin*(0.5*turn*turn+9.81*cos)) / (1 + 0.3*sin*sin)
		return push, -(push*cos + 9.81*sin) / 0.5
	},
	func(x, angle float64) []float64 { return []float64{x, x + 0.5*math.Sin(angle), 0.5 * math.Cos(angle)} },
}

// DoublePendulum has equal masses on bars of 1, and u pushes the upper one sideways.
var DoublePendulum = Mechanism{
	func(a, b, da, db, u float64) (float64, float64) {
		sin, cos := math.Sincos(a - b)
		upper, lower := u*math.Cos(a)-db*db*sin-2*9.81*math.Sin(a), da*da*sin-9.81*math.Sin(b)
		return (upper - cos*lower) / (2 - cos*cos), (2*lower - cos*upper) / (2 - cos*cos)
	},
	func(a, b float64) []float64 {
		return []float64{math.Sin(a), math.Cos(a), math.Sin(a) + math.Sin(b), math.Cos(a) + math.Cos(b)}
	},
}

// Log has the points with some noise, and the input, at 20 rows a second from rest.
func (m Mechanism) Log(a, b float64, inputs []float64, noise float64) dataset.Set {
	const rate, parts = 20, 50
	rng, y, row := rand.New(rand.NewPCG(1, 2)), []float64{a, b, 0, 0}, -1
	slope := func(y []float64) []float64 {
		dda, ddb := m.accelerations(y[0], y[1], y[2], y[3], inputs[row])
		return []float64{y[2], y[3], dda, ddb}
	}
	run := Logged(len(inputs), 1, AtRate(rate), func(float64) []float64 {
		points := m.Points(y[0], y[1])
		for i := range points {
			points[i] += noise * rng.NormFloat64()
		}
		row++
		for range parts {
			floats.AddScaled(y, 1.0/rate/parts, slope(floats.AddScaledTo(slices.Clone(y), y, 0.5/rate/parts, slope(y))))
		}
		return append(points, inputs[row])
	})
	outputs := []dataset.Column{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}[:run.Outputs.Columns]
	return dataset.Set{Outputs: outputs, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{run}}
}
