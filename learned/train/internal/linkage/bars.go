package linkage

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

func newBar(n int) dynamics.Bar {
	return dynamics.Bar{Curve: nets.Zeros(n, n), Slope: nets.Zeros(1, n), Level: nets.Zeros(1, 1)}
}

// findBars gives the quadrics g = 0 on which the rows lie, the closest first, and at most one for every two
// outputs. By Taubin's method they minimise Σg²/Σ‖∇g‖², which is about the rows' mean squared distance from them.
func findBars(series *sequence.Series) (bars []dynamics.Bar) {
	// The rows lie on a quadric if they are within near of it, in units of their spread.
	const samples, near = 2000, 0.02
	n, places := len(series.Outputs), series.Places(0, 0, samples)
	q, rows := series.Lags(places, 1)[:n], len(places)
	// A term is q[a]·q[b], or q[a] alone where b is n. Its slopes have a stretch of rows for each output.
	var terms [][2]int
	for a := range n {
		for b := a; b <= n; b++ {
			terms = append(terms, [2]int{a, b})
		}
	}
	if rows < 2*len(terms) {
		return nil
	}
	values, slopes, means := lsq.NewColumns(len(terms), rows), lsq.NewColumns(len(terms), n*rows), make([]float64, len(terms))
	for k, term := range terms {
		if a, b := term[0], term[1]; b == n {
			copy(values[k], q[a])
			floats.AddConst(1, slopes[k][a*rows:][:rows])
		} else {
			floats.MulTo(values[k], q[a], q[b])
			floats.Add(slopes[k][a*rows:][:rows], q[b])
			floats.Add(slopes[k][b*rows:][:rows], q[a])
		}
		means[k] = stat.Mean(values[k], nil)
		floats.AddConst(-means[k], values[k])
	}
	squares, weights := leastRatios(lsq.Gram(values), lsq.Gram(slopes))
	for i := 0; i < min(n/2, len(squares)) && squares[i] < near*near; i++ {
		bar := newBar(n)
		for k, term := range terms {
			// The gradient has a typical length of 1.
			w := weights.At(k, i) * math.Sqrt(float64(rows))
			if bar.Level.Values[0] -= float32(w * means[k]); term[1] == n {
				bar.Slope.Values[term[0]] = float32(w)
			} else {
				bar.Curve.Values[term[0]*n+term[1]] = float32(2 * w)
			}
		}
		bars = append(bars, bar)
	}
	return bars
}

// leastRatios solves A·w = ratio·B·w with wᵀB·w = 1, for the rising ratios and a column w for each. It gives
// none if B is singular.
func leastRatios(a, b *mat.SymDense) (ratios []float64, w *mat.Dense) {
	var (
		cholesky      mat.Cholesky
		root, inverse mat.TriDense
		whitened      mat.Dense
		eigen         mat.EigenSym
	)
	if !cholesky.Factorize(b) {
		return nil, nil
	}
	if cholesky.UTo(&root); inverse.InverseTri(&root) != nil {
		return nil, nil
	}
	whitened.Product(inverse.T(), a, &inverse)
	if !eigen.Factorize(mat.NewSymDense(a.SymmetricDim(), whitened.RawMatrix().Data), true) {
		return nil, nil
	}
	w = new(mat.Dense)
	w.Mul(&inverse, eigen.RawQ())
	return eigen.Values(nil), w
}
