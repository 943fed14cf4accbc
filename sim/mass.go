package sim

// solveMass replaces force with the x that solves M x = force, for a symmetric positive definite M
// given by its lower triangle in an n×n matrix, which it overwrites. It is Gaussian elimination
// without pivoting: at two or three unknowns LAPACK's argument checks cost more than the solve.
func solveMass(force, mass []float64) {
	n := len(force)
	for k := range n {
		for i := k + 1; i < n; i++ {
			factor := mass[i*n+k] / mass[k*n+k]
			for j := k + 1; j <= i; j++ {
				mass[i*n+j] -= factor * mass[j*n+k]
			}
			force[i] -= factor * force[k]
		}
	}
	for k := n - 1; k >= 0; k-- {
		for i := k + 1; i < n; i++ {
			force[k] -= mass[i*n+k] * force[i]
		}
		force[k] /= mass[k*n+k]
	}
}
