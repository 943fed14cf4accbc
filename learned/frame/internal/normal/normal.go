// Package normal solves small normal equations in place. It spares a program that only runs a
// model from linking a matrix library.
package normal

// Solve overwrites b with the solution of A·x = b. A is positive semi-definite and stored row by
// row, and only its lower triangle is read, which becomes L and D of A = L·D·Lᵀ. An unknown that
// the ones before it already account for is 0. b may hold several right-hand sides, one after another.
func Solve(a []float64, n int, b []float64) {
	const dependent = 1e-12
	for i := range n {
		row := a[i*n:][:i+1]
		own := row[i]
		for j := range i {
			for k, v := range a[j*n:][:j] {
				row[j] -= row[k] * v
			}
		}
		// The diagonal keeps 1/D.
		for j := range i {
			scaled := row[j] * a[j*n+j]
			row[i], row[j] = row[i]-scaled*row[j], scaled
		}
		if row[i] > dependent*own {
			row[i] = 1 / row[i]
		} else {
			row[i] = 0
		}
	}
	for ; len(b) > 0; b = b[n:] {
		for i := range n {
			for j, v := range a[i*n:][:i] {
				b[i] -= v * b[j]
			}
		}
		for i := n - 1; i >= 0; i-- {
			b[i] *= a[i*n+i]
			for j := i + 1; j < n; j++ {
				b[i] -= a[j*n+i] * b[j]
			}
		}
	}
}
