package recipetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/manifold"
)

// ShortLogs are many runs of a ring-down's position, and of its rate too if there are two columns.
func ShortLogs(rows, columns int) dataset.Set {
	set := dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "v"}}[:columns]}
	for i := range 28 {
		row := func(time float64) []float64 { return RingDown(time, 1+float64(i%3), float64(i))[:columns] }
		set.Runs = append(set.Runs, Logged(rows, 0, AtRate(10), row))
	}
	return set
}

// NoisySamples are random points of a manifold, with Gaussian noise.
func NoisySamples(m manifold.Manifold, count int, noise float64, rng *rand.Rand) [][]float64 {
	points := make([][]float64, count)
	for i := range points {
		points[i] = make([]float64, m.Ambient())
		m.Sample(points[i], rng)
		for k := range points[i] {
			points[i][k] += noise * rng.NormFloat64()
		}
	}
	return points
}

// Logged is a run of rows at the given times. The last inputs values of a row are inputs.
func Logged(rows, inputs int, time func(i int) float64, row func(t float64) []float64) dataset.Run {
	var run dataset.Run
	for i := range rows {
		values := row(time(i))
		outputs := len(values) - inputs
		run.Times = append(run.Times, time(i))
		run.Outputs = dataset.Table{Columns: outputs, Values: append(run.Outputs.Values, values[:outputs]...)}
		run.Inputs = dataset.Table{Columns: inputs, Values: append(run.Inputs.Values, values[outputs:]...)}
	}
	return run
}

// AtRate gives the times of rows, so many a second.
func AtRate(rate float64) func(int) float64 { return func(i int) float64 { return float64(i) / rate } }

// RingDown is the position and rate of x″ + 0.2·x′ + 9.01·x = 0.
func RingDown(t, amplitude, phase float64) []float64 {
	sin, cos := math.Sincos(3*t + phase)
	size := amplitude * math.Exp(-0.1*t)
	return []float64{size * cos, -size * (0.1*cos + 3*sin)}
}

// SignalSet is one run of one column.
func SignalSet(rows int, rate float64, signal func(t float64) float64) dataset.Set {
	run := Logged(rows, 0, AtRate(rate), func(t float64) []float64 { return []float64{signal(t)} })
	return dataset.Set{Outputs: make([]dataset.Column, 1), Runs: []dataset.Run{run}}
}

// TableSet has a run for each list of rows. They are interval seconds apart, or in no order if that is 0.
func TableSet(interval float64, runs ...[][]float64) dataset.Set {
	var set dataset.Set
	for i := range runs[0][0] {
		set.Outputs = append(set.Outputs, dataset.Column{Name: fmt.Sprint("u", i)})
	}
	for _, rows := range runs {
		run := dataset.Run{Outputs: dataset.Table{Columns: len(rows[0]), Values: slices.Concat(rows...)}}
		for i := 0; interval > 0 && i < len(rows); i++ {
			run.Times = append(run.Times, float64(i)*interval)
		}
		set.Runs = append(set.Runs, run)
	}
	return set
}
