package baseline

import (
	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/dmd"
	"github.com/doppel/doppel/sim"
)

// POD forecasts by Galerkin projection onto the leading proper orthogonal modes U. With u = U c,
//
//	c′ = Uᵀ (ν uₓₓ − u uₓ).
func POD(system *sim.Burgers, snapshots *dmd.Snapshots, rank int) Forecaster {
	basis := snapshots.Basis(rank)
	modes := mat.DenseCopyOf(basis.T())
	slopes := differentiate(modes)
	bends := differentiate(slopes)
	rate := func(c *mat.Dense) *mat.Dense {
		var u, ux, force, projected mat.Dense
		u.Mul(c, modes)
		ux.Mul(c, slopes)
		force.Mul(c, bends)
		force.Apply(func(i, j int, uxx float64) float64 { return system.Nu*uxx - u.At(i, j)*ux.At(i, j) }, &force)
		projected.Mul(&force, basis)
		return &projected
	}
	return repeat(func(fields *mat.Dense) *mat.Dense {
		const substeps = 50
		c, next := &mat.Dense{}, &mat.Dense{}
		c.Mul(fields, basis)
		for range substeps {
			c = rungeKutta(c, rate, Interval/substeps)
		}
		next.Mul(c, modes)
		return next
	})
}

// differentiate gives the Fourier derivative of each row, less its Nyquist mode.
func differentiate(fields *mat.Dense) *mat.Dense {
	count, points := fields.Dims()
	fft := fourier.NewFFT(points)
	slopes := mat.NewDense(count, points, nil)
	for i := range count {
		modes := fft.Coefficients(nil, fields.RawRowView(i))
		for k := range modes {
			modes[k] *= complex(0, wavenumber(k)/float64(points))
		}
		clear(modes[(points+1)/2:])
		fft.Sequence(slopes.RawRowView(i), modes)
	}
	return slopes
}

// rungeKutta takes one classical fourth-order step of c′ = rate(c).
func rungeKutta(c *mat.Dense, rate func(*mat.Dense) *mat.Dense, dt float64) *mat.Dense {
	along := func(from *mat.Dense, span float64, k *mat.Dense) *mat.Dense {
		var to mat.Dense
		to.Scale(span, k)
		to.Add(&to, from)
		return &to
	}
	k1 := rate(c)
	k2 := rate(along(c, dt/2, k1))
	k3 := rate(along(c, dt/2, k2))
	k4 := rate(along(c, dt, k3))
	return along(along(along(along(c, dt/6, k1), dt/3, k2), dt/3, k3), dt/6, k4)
}
