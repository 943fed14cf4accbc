package numeric

import (
	"errors"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// PrincipalAxes gives the variances of t's rows along their principal axes, the largest first,
// and those axes as columns.
func PrincipalAxes(t *Table) ([]float64, *mat.Dense, error) {
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, MatrixOf(t), nil)
	// Eigenvalues come smallest first, so those of the negated matrix are in the order wanted.
	covariance.ScaleSym(-1, &covariance)
	var eigen mat.EigenSym
	if !eigen.Factorize(&covariance, true) {
		return nil, nil, errors.New("principal axes are asked of numbers that are not finite")
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	return Scaled(eigen.Values(nil), -1), &axes, nil
}
