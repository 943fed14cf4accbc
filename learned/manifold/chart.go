package manifold

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Chart is a quadratic patch of a surface:
//
//	σ(u) = σ₀ + Σᵢ σᵢ uᵢ + ½ Σᵢⱼ σᵢⱼ uᵢ uⱼ,  |uᵢ| ≤ Reach.
//
// The point nearest to w solves G(u, w) = −Jᵀ(w − σ) = 0, with J = ∂σ/∂u. Newton's method finds
// it with the Hessian Hᵢⱼ = (JᵀJ)ᵢⱼ − (w − σ)·σᵢⱼ, and the implicit function theorem gives its
// derivative, ∂z/∂w = J H⁻¹ Jᵀ.
type Chart struct {
	Dim int
	// Terms are σ₀, then each σᵢ, then each σᵢⱼ with j ≤ i. See [BendTerm].
	Terms [][]float64
	Reach float64
}

const (
	// MaxChartDim is the most dimensions that a chart, and so a cloud, may have.
	MaxChartDim = 3
	// NewtonSteps is how many steps find the nearest point of a chart from its middle.
	NewtonSteps = 3
	// LeastCurvature is the floor under the pivots of H. They reach zero where w is a centre of
	// curvature and has no single nearest point; the floor keeps steps and gradients finite there.
	LeastCurvature = 1e-2
)

// BendTerm is the index of σᵢⱼ among the terms of a chart of dim dimensions.
func BendTerm(dim, i, j int) int {
	i, j = max(i, j), min(i, j)
	return 1 + dim + i*(i+1)/2 + j
}

// ChartTerms is the number of terms in a chart of dim dimensions.
func ChartTerms(dim int) int { return BendTerm(dim, dim, 0) }

type (
	coordinates [MaxChartDim]float64
	hessian     [MaxChartDim]coordinates
)

// at gives coordinate k of σ(u), and its derivative by each uᵢ.
func (c Chart) at(u coordinates, k int) (value float64, slope coordinates) {
	value = c.Terms[0][k]
	for i := range c.Dim {
		slope[i] = c.Terms[1+i][k]
		for j := range c.Dim {
			slope[i] += c.Terms[BendTerm(c.Dim, i, j)][k] * u[j]
		}
		value += u[i] * (c.Terms[1+i][k] + slope[i]) / 2
	}
	return value, slope
}

// newton gives −G and H at u.
func (c Chart) newton(u coordinates, w []float64) (pull coordinates, h hessian) {
	for k := range w {
		value, slope := c.at(u, k)
		for i := range c.Dim {
			pull[i] += (w[k] - value) * slope[i]
			for j := range c.Dim {
				h[i][j] += slope[i]*slope[j] - (w[k]-value)*c.Terms[BendTerm(c.Dim, i, j)][k]
			}
		}
	}
	return pull, h
}

// solve gives H⁻¹b by Gaussian elimination, raising each pivot to LeastCurvature.
func (h hessian) solve(dim int, b coordinates) coordinates {
	for i := range dim {
		h[i][i] = max(h[i][i], LeastCurvature)
		for j := i + 1; j < dim; j++ {
			factor := h[j][i] / h[i][i]
			floats.AddScaled(h[j][:], -factor, h[i][:])
			b[j] -= factor * b[i]
		}
	}
	for i := dim - 1; i >= 0; i-- {
		for j := i + 1; j < dim; j++ {
			b[i] -= h[i][j] * b[j]
		}
		b[i] /= h[i][i]
	}
	return b
}

// nearest gives the coordinates of the point of the chart that is nearest to w.
func (c Chart) nearest(w []float64) (u coordinates) {
	for range NewtonSteps {
		pull, h := c.newton(u, w)
		for i, step := range h.solve(c.Dim, pull) {
			u[i] = max(-c.Reach, min(c.Reach, u[i]+step))
		}
	}
	return u
}

// jacobian is J H⁻¹ Jᵀ, where u is nearest to w.
func (c Chart) jacobian(u coordinates, w []float64) *mat.Dense {
	_, h := c.newton(u, w)
	jacobian := mat.NewDense(len(w), len(w), nil)
	jacobian.Apply(func(row, column int, _ float64) float64 {
		_, left := c.at(u, row)
		_, right := c.at(u, column)
		right = h.solve(c.Dim, right)
		return floats.Dot(left[:], right[:])
	}, jacobian)
	return jacobian
}
