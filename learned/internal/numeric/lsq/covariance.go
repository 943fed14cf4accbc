package lsq

import "gonum.org/v1/gonum/mat"

// Covariance is that of the weights at a minimum, if each r has a variance of 1 and is independent
// of the others. It is the inverse of the normal equations' matrix, with the starts taken out. A
// combination of weights on which nothing depends gets a large variance. It is nil if that is not finite.
func (p *Shooting) Covariance() *mat.SymDense {
	const leastDamping = 1e-12
	own := *p
	own.damping = leastDamping
	w, equations := len(p.Weights), own.linearize()
	complement, _, _ := own.eliminate(equations)
	if complement == nil || w == 0 {
		return nil
	}
	l, ok := factorize(complement, own.dampings(equations.shared, w))
	if !ok {
		return nil
	}
	// With A = L Lᵀ, A⁻¹ is the Gram matrix of the columns of L⁻¹.
	columns := NewColumns(w, w)
	for j, column := range columns {
		column[j] = 1
		l.forward(column)
	}
	return Gram(columns)
}
