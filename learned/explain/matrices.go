package explain

import (
	"math"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

func identity(n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

func product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

// combined is a·x + b·y.
func combined(a float64, x mat.Matrix, b float64, y mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Apply(func(i, j int, v float64) float64 { return a*v + b*y.At(i, j) }, x)
	return &m
}

func times(m mat.Matrix, x []float64) []float64 {
	var y mat.VecDense
	y.MulVec(m, mat.NewVecDense(len(x), x))
	return y.RawVector().Data
}

// inverse is nil if m is singular.
func inverse(m *mat.Dense) *mat.Dense {
	var inverted mat.Dense
	if inverted.Inverse(m) != nil || !finite(&inverted) {
		return nil
	}
	return &inverted
}

func finite(m *mat.Dense) bool { return math.Abs(mat.Sum(m)) < math.MaxFloat32 }

// eigenvalues is empty for a nil matrix.
func eigenvalues(m *mat.Dense) []complex128 {
	var eigen mat.Eigen
	if m == nil || !eigen.Factorize(m, mat.EigenNone) {
		return nil
	}
	return eigen.Values(nil)
}

// hessenberg gives a = Q·H·Qᵀ, where Q is orthogonal and H is 0 below its first subdiagonal.
func hessenberg(a mat.Matrix) (h, q *mat.Dense) {
	var impl gonum.Implementation
	h = mat.DenseCopyOf(a)
	n, _ := h.Dims()
	tau, work := make([]float64, n-1), make([]float64, 64*n)
	impl.Dgehrd(n, 0, n-1, h.RawMatrix().Data, n, tau, work, len(work))
	q = mat.DenseCopyOf(h)
	impl.Dorghr(n, 0, n-1, q.RawMatrix().Data, n, tau, work, len(work))
	for i := 2; i < n; i++ {
		clear(h.RawRowView(i)[:i-1])
	}
	return h, q
}

// invariant is an orthonormal basis, as columns, of the subspace of the chosen eigenvalues, from an
// ordered real Schur form. Unlike eigenvectors, it exists where eigenvalues repeat. It is nil if there are none.
func invariant(a mat.Matrix, chosen func(complex128) bool) (basis *mat.Dense, ok bool) {
	var impl gonum.Implementation
	t, q := hessenberg(a)
	n, _ := t.Dims()
	re, im, work := make([]float64, n), make([]float64, n), make([]float64, 64*n)
	if impl.Dhseqr(lapack.EigenvaluesAndSchur, lapack.SchurOrig, n, 0, n-1, t.RawMatrix().Data, n, re, im, q.RawMatrix().Data, n, work, len(work)) != 0 {
		return nil, false
	}
	count := 0
	for i, size := 0, 0; i < n; i += size {
		if size = 1; im[i] != 0 {
			size = 2
		}
		if !chosen(complex(re[i], im[i])) {
			continue
		}
		if _, _, ok := impl.Dtrexc(lapack.UpdateSchur, n, t.RawMatrix().Data, n, q.RawMatrix().Data, n, i, count, work); !ok {
			return nil, false
		}
		count += size
	}
	switch count {
	case 0:
		return nil, true
	case n:
		return identity(n), true
	}
	return mat.DenseCopyOf(q.Slice(0, n, 0, count)), true
}

// block is the part of a matrix a that has some of its eigenvalues: left·a·right, where left·right = I
// and left is 0 on the subspace of the others. All three are nil if it is empty.
type block struct{ f, left, right *mat.Dense }

func separate(a *mat.Dense, chosen func(complex128) bool) (block, bool) {
	right, rightOK := invariant(a, chosen)
	left, leftOK := invariant(a.T(), chosen)
	if right == nil || left == nil {
		return block{}, rightOK && leftOK && right == left
	}
	if left.RawMatrix().Cols != right.RawMatrix().Cols {
		return block{}, false
	}
	dual := inverse(product(left.T(), right))
	if dual == nil {
		return block{}, false
	}
	left = product(dual, left.T())
	return block{product(left, a, right), left, right}, true
}

// logarithm is the principal one, or nil, by inverse scaling and squaring (Higham, Functions of
// Matrices, 2008): log A = 2ᵏ·log A^(1/2ᵏ), with the series for log(I + X) once X is small.
func logarithm(a *mat.Dense) *mat.Dense {
	const small, terms, mostRoots = 0.25, 26, 48
	n, _ := a.Dims()
	one, gain := identity(n), 1.0
	for roots := 0; mat.Norm(combined(1, a, -1, one), 1) > small; roots++ {
		if a, gain = squareRoot(a), 2*gain; a == nil || roots == mostRoots {
			return nil
		}
	}
	x := combined(1, a, -1, one)
	sum, power := mat.NewDense(n, n, nil), one
	for k := 1.0; k <= terms; k, gain = k+1, -gain {
		power = product(power, x)
		sum = combined(1, sum, gain/k, power)
	}
	return sum
}

// squareRoot is the principal one, or nil, by the iteration of Denman and Beavers.
func squareRoot(a *mat.Dense) *mat.Dense {
	// The error squares at each step, so the next change would be rounding.
	const mostSteps, lastChange = 60, 1e-8
	n, _ := a.Dims()
	y, z := a, identity(n)
	for range mostSteps {
		overY, overZ := inverse(y), inverse(z)
		if overY == nil || overZ == nil {
			return nil
		}
		change := mat.Norm(combined(0.5, y, -0.5, overZ), 1)
		if y, z = combined(0.5, y, 0.5, overZ), combined(0.5, z, 0.5, overY); change < lastChange*mat.Norm(y, 1) {
			return y
		}
	}
	return nil
}

// hold gives the Φ = e^(A·t) and Ψ = ∫₀ᵗ e^(A·τ) dτ of x(t) = Φ·x(0) + Ψ·b, for x′ = A·x + b.
func hold(a mat.Matrix, t float64) (phi, psi *mat.Dense) {
	n, _ := a.Dims()
	var both mat.Dense
	wide := mat.NewDense(2*n, 2*n, nil)
	wide.Slice(0, n, 0, n).(*mat.Dense).Scale(t, a)
	wide.Slice(0, n, n, 2*n).(*mat.Dense).Copy(identity(n))
	both.Exp(wide)
	psi = new(mat.Dense)
	psi.Scale(t, both.Slice(0, n, n, 2*n))
	return mat.DenseCopyOf(both.Slice(0, n, 0, n)), psi
}
