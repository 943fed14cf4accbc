package sim

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// coleHopf solves Burgers' equation by the Cole-Hopf transform. With φ = exp(−∫u/2ν) and the heat
// kernel K(x) = exp(−x²/4νt),
//
//	u(x, t) = ∫ u(y, 0) φ(y) K(x − y) dy / ∫ φ(y) K(x − y) dy.
//
// φ spans many orders of magnitude, and diffusing it by FFT would lose its small values in rounding.
// These sums have positive weights and lose nothing.
type coleHopf struct {
	system       *Burgers
	coarse, fine *fourier.FFT
	// u and logPhi are on the fine grid.
	u, logPhi []float64
}

const (
	// maxPotential is the widest range of ln φ whose products with K stay within a float64.
	maxPotential = 600
	// maxFinePoints bounds the grid that a very short step needs to resolve its narrow kernel.
	maxFinePoints = 1 << 22
)

func newColeHopf(system *Burgers) *coleHopf {
	return &coleHopf{system: system, coarse: fourier.NewFFT(system.Points)}
}

// refine interpolates field onto n points, carried along for dt at its mean speed. What is left of
// the flow has mean zero, and so a periodic φ.
func (c *coleHopf) refine(field []float64, n int, dt float64) {
	if c.fine == nil || c.fine.Len() != n {
		c.fine, c.u, c.logPhi = fourier.NewFFT(n), make([]float64, n), make([]float64, n)
	}
	points := len(field)
	mean := floats.Sum(field) / float64(points)
	modes := make([]complex128, n/2+1)
	for k, mode := range c.coarse.Coefficients(nil, field) {
		modes[k] = mode * cmplx.Rect(1/float64(points), -2*math.Pi*float64(k)*mean*dt)
	}
	if points%2 == 0 && n > points {
		modes[points/2] /= 2 // The fine grid counts this mode at both signs of k.
	}
	c.fine.Sequence(c.u, modes)
	modes[0] = 0
	for k := 1; k < len(modes); k++ {
		modes[k] /= complex(0, -4*math.Pi*float64(k)*c.system.Nu)
	}
	c.fine.Sequence(c.logPhi, modes)
}

func (c *coleHopf) Step(state, input []float64, dt float64) error {
	switch {
	case len(state) != c.system.Points || len(input) != 0:
		return fmt.Errorf("the field has %d points and no inputs, but was given %d and %d", c.system.Points, len(state), len(input))
	case !notNegative.admits(dt):
		return notNegative.check("dt", dt)
	case dt == 0:
		return nil
	}
	// Beyond this much diffusion the field is flat to rounding, and a wider kernel would only cost more.
	dt = min(dt, 2/c.system.Nu)
	// The trapezoid rule is exact to rounding with two samples to the kernel's deviation.
	deviation := math.Sqrt(2 * c.system.Nu * dt)
	needed := 2 / (deviation * float64(len(state)))
	if needed*float64(len(state)) > maxFinePoints {
		return fmt.Errorf("a step of %v s is too short to solve", dt)
	}
	stride := 1 << int(math.Ceil(math.Log2(max(2, needed))))
	n := stride * len(state)
	c.refine(state, n, dt)
	top := floats.Max(c.logPhi)
	depth := top - floats.Min(c.logPhi)
	if !(depth <= maxPotential) {
		return errors.New("the field is not finite, or too strong for its viscosity")
	}
	phi := c.logPhi
	for i, v := range c.logPhi {
		phi[i] = math.Exp(v - top)
	}

	// The kernel is cut where it is e⁻³⁶ of the smallest φ.
	reach := int(deviation*math.Sqrt(2*(depth+36))*float64(n)) + 1
	kernel := make([]float64, 2*reach+1)
	for j := range kernel {
		x := float64(j-reach) / float64(n) / deviation
		kernel[j] = math.Exp(-x * x / 2)
	}
	floats.Mul(c.u, phi)
	for i := range state {
		from := ((i*stride-reach)%n + n) % n
		state[i] = dotAround(kernel, c.u, from) / dotAround(kernel, phi, from)
	}
	return nil
}

// dotAround is Σⱼ kernel[j] × periodic[from + j], going round periodic as often as needed.
func dotAround(kernel, periodic []float64, from int) float64 {
	sum := 0.0
	for ; len(kernel) > 0; from = 0 {
		n := min(len(kernel), len(periodic)-from)
		sum += floats.Dot(kernel[:n], periodic[from:from+n])
		kernel = kernel[n:]
	}
	return sum
}
