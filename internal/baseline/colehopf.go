package baseline

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/sim"
)

// ColeHopf forecasts by the exact solution, keeping only the modes |k| ≤ n/2 of its potential:
//
//	φ = Σ φ̂ₖ exp(−4π²k²νt + 2πikx),  u = −2ν φₓ/φ.
//
// At early times the truncated φ can change sign. Then u has poles, and its error depends on the grid.
func ColeHopf(system *sim.Burgers, n int) Forecaster {
	const refinement = 8
	fine, coarse := fourier.NewFFT(refinement*system.Points), fourier.NewFFT(system.Points)
	return func(start *mat.Dense) []*mat.Dense {
		count, points := start.Dims()
		forecast := make([]*mat.Dense, Steps)
		for step := range forecast {
			forecast[step] = mat.NewDense(count, points, nil)
		}
		for i := range count {
			kept := fine.Coefficients(nil, system.Potential(start.RawRowView(i), fine.Len()))[:n/2+1]
			phi, flux := make([]complex128, points/2+1), make([]complex128, points/2+1)
			for step, fields := range forecast {
				t := float64(step+1) * Interval
				for k, mode := range kept {
					phi[k] = mode * complex(math.Exp(-system.Nu*wavenumber(k)*wavenumber(k)*t), 0)
					flux[k] = phi[k] * complex(0, -2*system.Nu*wavenumber(k))
				}
				floats.DivTo(fields.RawRowView(i), coarse.Sequence(nil, flux), coarse.Sequence(nil, phi))
			}
		}
		return forecast
	}
}
