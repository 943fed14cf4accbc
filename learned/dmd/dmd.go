// Package dmd is exact dynamic mode decomposition (Tu et al., 2014), with inputs as in Proctor,
// Brunton and Kutz (2016): the best linear map of low rank from each snapshot to the next.
package dmd

import (
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Snapshots are pairs of a state and the state one step later, ready to be fitted at any rank.
type Snapshots struct {
	now, next, inputs *mat.Dense
	// modes has the right singular vectors of now as columns, strongest first.
	modes *mat.Dense
	rank  int
}

// New takes a row for each pair. inputs drove each step, and is nil if there are none.
func New(now, next, inputs *mat.Dense) (*Snapshots, error) {
	var svd mat.SVD
	if !svd.Factorize(sketch(now), mat.SVDThinV) || svd.Rank(negligible) == 0 {
		return nil, errors.New("the snapshots are all zero, or not finite")
	}
	s := &Snapshots{now: now, next: next, inputs: inputs, modes: &mat.Dense{}, rank: svd.Rank(negligible)}
	svd.VTo(s.modes)
	return s, nil
}

// sketchRank is the most modes that are found in snapshots that are both many and wide.
const sketchRank = 256

// sketch is x, or where x is large a matrix of sketchRank rows with nearly the same leading singular
// values and right singular vectors: Qᵀx, with Q an orthonormal basis for x times a random matrix
// (Halko, Martinsson and Tropp, 2011).
func sketch(x *mat.Dense) *mat.Dense {
	rows, columns := x.Dims()
	if min(rows, columns) <= 2*sketchRank {
		return x
	}
	rng := rand.New(rand.NewPCG(0, 0))
	random := mat.NewDense(columns, sketchRank, nil)
	random.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, random)
	var sample, q, small mat.Dense
	sample.Mul(x, random)
	var svd mat.SVD
	if !svd.Factorize(&sample, mat.SVDThinU) {
		return x
	}
	svd.UTo(&q)
	small.Mul(q.T(), x)
	return &small
}

// negligible is the share of the largest singular value below which a direction is rounding.
const negligible = 1e-10

// Rank is the most modes that the snapshots support.
func (s *Snapshots) Rank() int { return s.rank }

// Basis has the leading proper orthogonal modes as columns: as many as rank, or all if they are fewer.
func (s *Snapshots) Basis(rank int) *mat.Dense {
	width, _ := s.modes.Dims()
	return mat.DenseCopyOf(s.modes.Slice(0, width, 0, min(rank, s.rank)))
}

// Model is the map x′ = x Basis Advance + u Drive, for rows x and u.
type Model struct {
	// Basis is [width, rank], Advance [rank, width], and Drive [inputs, width] or nil.
	Basis, Advance, Drive *mat.Dense
}

// Fit gives the least-squares model that reads a state through its leading rank modes.
func (s *Snapshots) Fit(rank int) Model {
	m := Model{Basis: s.Basis(rank)}
	var amplitudes mat.Dense
	amplitudes.Mul(s.now, m.Basis)
	causes := &amplitudes
	if s.inputs != nil {
		causes = &mat.Dense{}
		causes.Augment(&amplitudes, s.inputs)
	}
	var svd mat.SVD
	svd.Factorize(causes, mat.SVDThin)
	var solution mat.Dense
	svd.SolveTo(&solution, s.next, svd.Rank(negligible))
	rows, width := solution.Dims()
	_, rank = m.Basis.Dims()
	m.Advance = mat.DenseCopyOf(solution.Slice(0, rank, 0, width))
	if s.inputs != nil {
		m.Drive = mat.DenseCopyOf(solution.Slice(rank, rows, 0, width))
	}
	return m
}

// Step gives the states that follow the rows of states. inputs is nil for a model with none.
func (m Model) Step(states, inputs *mat.Dense) *mat.Dense {
	var next mat.Dense
	next.Product(states, m.Basis, m.Advance)
	if m.Drive != nil {
		var push mat.Dense
		push.Mul(inputs, m.Drive)
		next.Add(&next, &push)
	}
	return &next
}

// Eigenvalues are the factors by which the modes grow in one step.
func (m Model) Eigenvalues() []complex128 {
	var reduced mat.Dense
	reduced.Mul(m.Advance, m.Basis)
	var eigen mat.Eigen
	if !eigen.Factorize(&reduced, mat.EigenNone) {
		return nil
	}
	return eigen.Values(nil)
}
