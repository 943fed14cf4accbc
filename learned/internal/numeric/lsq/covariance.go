package lsq

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Covariance is that of the weights at a minimum, if each r has a variance of 1 and is independent
// of the others. It is the inverse of the normal equations' matrix, with the starts taken out. A
// combination of weights on which nothing depends gets a large variance. It is nil if that is not finite.
func (p *Shooting) Covariance() *mat.SymDense {
	w := len(p.Weights)
	complement, dampings := p.reduced()
	if complement == nil || w == 0 {
		return nil
	}
	l, ok := factorize(complement, dampings)
	if !ok {
		return nil
	}
	// With A = L Lᵀ, A⁻¹ is the Gram matrix of the columns of L⁻¹.
	columns := NewColumns(w, w)
	for j, column := range columns {
		column[j] = 1
	}
	l.forwardAll(columns, 0)
	return Gram(columns)
}

// Regression is a small matrix X, as columns, such that the loss after a change Δ of the weights, with
// the best starts, is about ‖X·(Δ, 1)‖². It is nil if that is not finite.
func (p *Shooting) Regression() [][]float64 {
	complement, dampings := p.reduced()
	if complement == nil {
		return nil
	}
	l, _ := factorize(complement, append(dampings, 0))
	for j, column := range l {
		if math.IsInf(column[j], 1) {
			column[j] = 0
		}
	}
	return l
}

// reduced is the normal equations with the starts taken out, or nil, and the least that must be added to their diagonal.
func (p *Shooting) reduced() (complement *mat.SymDense, dampings []float64) {
	const leastDamping = 1e-12
	own := *p
	own.damping = leastDamping
	equations := own.linearize()
	complement, _, _ = own.eliminate(equations)
	return complement, own.dampings(equations.shared, len(p.Weights))
}
