package recipetest

import (
	"math"
	"math/rand/v2"

	"github.com/doppel/doppel/learned/dataset"
)

// Spring is two logs of x″ + 0.2·x′ + 9.01·x = u, with x, its rate and u, at 10 rows a second.
func Spring(rows int) dataset.Set {
	set := dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "v", RateOf: "x"}}, Inputs: []dataset.Column{{Name: "u"}}}
	set.Runs = driven(rows, 0, func(x, v, u float64) []float64 { return []float64{x, v, u} })
	return set
}

// Bursts is the same spring in many runs, of which all but the first are short. Gradient descent is
// quick on them: its windows are short, and the rows are enough to need no ensemble.
func Bursts() dataset.Set {
	const first, rows = 20, 6
	set := Spring(600)
	runs := []dataset.Run{set.Runs[0].Slice(0, first)}
	for _, run := range set.Runs {
		for from := first; from+rows <= run.Len(); from += rows {
			runs = append(runs, run.Slice(from, from+rows))
		}
	}
	return set.With(runs)
}

// Positions is the same logs without the rate.
func Positions(rows int) dataset.Set {
	set := dataset.Set{Outputs: []dataset.Column{{Name: "x"}}, Inputs: []dataset.Column{{Name: "u"}}}
	set.Runs = driven(rows, 0, func(x, _, u float64) []float64 { return []float64{x, u} })
	return set
}

// Lagging is the same spring, which u reaches 0.3 s late. Its one output is x + u/20.
func Lagging(rows int) dataset.Set {
	set := dataset.Set{Outputs: []dataset.Column{{Name: "y"}}, Inputs: []dataset.Column{{Name: "u"}}}
	set.Runs = driven(rows, 3, func(x, _, u float64) []float64 { return []float64{x + u/20, u} })
	return set
}

// driven is the spring's exact motion under a random input, which acts so many rows late.
func driven(rows, late int, row func(x, v, u float64) []float64) (runs []dataset.Run) {
	const rate, stiffness = 10, 9.01
	random := rand.New(rand.NewPCG(1, 2))
	for range 2 {
		x, v := random.NormFloat64(), random.NormFloat64()
		inputs := make([]float64, late)
		runs = append(runs, Logged(rows, 1, AtRate(rate), func(float64) []float64 {
			inputs = append(inputs, 4*random.NormFloat64())
			now, rest := row(x, v, inputs[len(inputs)-1]), inputs[len(inputs)-1-late]/stiffness
			cos, sin := x-rest, -(v+0.1*(x-rest))/3
			next := RingDown(1.0/rate, math.Hypot(cos, sin), math.Atan2(sin, cos))
			x, v = rest+next[0], next[1]
			return now
		}))
	}
	return runs
}
