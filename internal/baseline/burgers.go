// Package baseline has the classical reduced models of Burgers' equation that a learned model is
// compared with, and the test that scores them all.
package baseline

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/sim"
)

// The test starts at t = 0 from Alphas values of α, evenly spaced from 0 to 1, and looks Steps
// times, Interval seconds apart.
const (
	Alphas   = 101
	Steps    = 4
	Interval = 0.25
)

// Forecaster gives the fields at t = Interval, 2 Interval, …, Steps × Interval, from those at t = 0.
// Each matrix has one field a row.
type Forecaster func(start *mat.Dense) []*mat.Dense

// Solution has the exact field at time t for each α of the test.
func Solution(system *sim.Burgers, t float64) *mat.Dense {
	fields := mat.NewDense(Alphas, system.Points, nil)
	for i := range Alphas {
		system.Begin(fields.RawRowView(i), []float64{float64(i) / (Alphas - 1), t})
	}
	return fields
}

// Errors is the forecaster's [RelativeError] at each of the test's times.
func Errors(system *sim.Burgers, forecast Forecaster) []float64 {
	var errors []float64
	for i, fields := range forecast(Solution(system, 0)) {
		errors = append(errors, RelativeError(fields, Solution(system, float64(i+1)*Interval)))
	}
	return errors
}

// RelativeError is Σ|guess − truth| / Σ|truth|, over all fields and points.
func RelativeError(guess, truth *mat.Dense) float64 {
	want := truth.RawMatrix().Data
	return floats.Distance(guess.RawMatrix().Data, want, 1) / floats.Norm(want, 1)
}

// repeat is the forecaster that applies step again and again.
func repeat(step func(fields *mat.Dense) *mat.Dense) Forecaster {
	return func(fields *mat.Dense) (forecast []*mat.Dense) {
		for range Steps {
			fields = step(fields)
			forecast = append(forecast, fields)
		}
		return forecast
	}
}

// wavenumber is 2πk.
func wavenumber(k int) float64 { return 2 * math.Pi * float64(k) }
