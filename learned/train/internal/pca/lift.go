package pca

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
)

// lift gives the components that a code leaves out as a function of those that it keeps:
//
//	rest = W·a + b + Σᵢ wᵢ·exp(−‖a − cᵢ‖²),  a = gains ⊙ code.
//
// The rows of a front that travels, or of a wake, need many components, but lie on a curved surface of few
// dimensions for which the first few serve as coordinates (as in Barnett, Farhat and Maday, arXiv:2212.08939).
type lift struct {
	gains        []float32
	centres, sum nets.Dense
	// Far from the data a regression may give anything, so each component is held within these.
	low, high []float32
}

func (l *lift) apply(s *nets.Scope, code *graph.Node) *graph.Node {
	a := graph.Mul(code, s.Row(l.gains))
	bumps := graph.Exp(graph.Sub(l.centres.Apply(s, a), nets.RowDot(a, a)))
	return graph.Min(graph.Max(l.sum.Apply(s, nets.Join(a, bumps)), s.Row(l.low)), s.Row(l.high))
}

// liftDesign is the choices that make one lift. width is the bumps' squared width over the code's variance.
type liftDesign struct{ width, ridge float64 }

// liftProblem is the regression of some rows' later components on their first. Each matrix is a list of columns.
type liftProblem struct {
	code, rest [][]float64
	// whitening gives a a total variance of 1, halfway to the same in each coordinate.
	whitening []float64
	// distances are the squared ones of the rows from each centre.
	centres, distances [][]float64
}

func newLiftProblem(components [][]float64, rank int) *liftProblem {
	const mostCentres, rowsACentre = 400, 2
	p := &liftProblem{code: components[:rank], rest: components[rank:]}
	rows, total := len(components[0]), 0.0
	for _, column := range p.code {
		spread := max(floats.Norm(column, 2)/math.Sqrt(float64(rows)), 1e-6)
		p.whitening, total = append(p.whitening, 1/math.Sqrt(spread)), total+spread
	}
	floats.Scale(1/math.Sqrt(total), p.whitening)
	// The centres are the rows that are picked.
	numeric.Farthest(rows, min(mostCentres, rows/rowsACentre), func(row int) []float64 {
		centre := make([]float64, rank)
		for j, column := range p.code {
			centre[j] = column[row]
		}
		distances := p.from(centre, p.code)
		p.centres, p.distances = append(p.centres, centre), append(p.distances, distances)
		return distances
	})
	return p
}

// from is the squared distance of each row of a code from a centre.
func (p *liftProblem) from(centre []float64, code [][]float64) []float64 {
	distances := make([]float64, len(code[0]))
	for j, column := range code {
		for i, z := range column {
			d := p.whitening[j] * (z - centre[j])
			distances[i] += d * d
		}
	}
	return distances
}

// features are a, the bumps and the constant.
func (p *liftProblem) features(code, distances [][]float64, width float64) [][]float64 {
	columns := lsq.NewColumns(len(code)+len(distances)+1, len(code[0]))
	for j, column := range code {
		floats.ScaleTo(columns[j], p.whitening[j]/math.Sqrt(width), column)
	}
	parallel.For(len(distances), func(c int) {
		for i, d := range distances[c] {
			columns[len(code)+c][i] = math.Exp(max(-d/width, -80))
		}
	})
	floats.AddConst(1, columns[len(columns)-1])
	return columns
}

// solver gives the weights for any ridge, or nil if the data are not finite.
func (p *liftProblem) solver(width float64) func(ridge float64) *mat.Dense {
	features := p.features(p.code, p.distances, width)
	gram := lsq.Gram(slices.Concat(features, p.rest))
	return func(ridge float64) *mat.Dense {
		return lsq.Penalised(gram, slices.Repeat([]float64{ridge * float64(len(p.code[0]))}, len(features)))
	}
}

// choose changes the width and the ridge by turns, for as long as the held-out rows come out better. It also
// gives the sum of their squared errors. A forecast is never quite on the data, so neither are those rows' codes.
func (p *liftProblem) choose(heldOut [][]float64) (best liftDesign, least float64) {
	const astray, gain = 3e-4, 0.9
	rng, rank := rand.New(rand.NewPCG(1, 1)), len(p.code)
	code, distances := lsq.NewColumns(rank, len(heldOut[0])), make([][]float64, len(p.centres))
	for j, column := range code {
		deviation := astray * floats.Norm(p.code[j], 2) / math.Sqrt(float64(len(p.code[j])))
		for i := range column {
			column[i] = heldOut[j][i] + deviation*rng.NormFloat64()
		}
	}
	parallel.For(len(distances), func(c int) { distances[c] = p.from(p.centres[c], code) })
	var (
		width    float64
		solve    func(float64) *mat.Dense
		features [][]float64
	)
	least, tried := math.Inf(1), map[liftDesign]bool{}
	try := func(d liftDesign) bool {
		if tried[d] || d.width < 0.01 || d.width > 20 || d.ridge < 1e-13 || d.ridge > 0.1 {
			return false
		}
		if tried[d] = true; d.width != width {
			width, solve, features = d.width, p.solver(d.width), p.features(code, distances, d.width)
		}
		w, squares := solve(d.ridge), 0.0
		if w != nil {
			for _, misses := range lsq.Residuals(features, heldOut[rank:], w) {
				squares += floats.Dot(misses, misses)
			}
		}
		better := w != nil && squares < gain*least
		if better {
			best, least = d, squares
		}
		return better
	}
	try(liftDesign{1, 1e-8})
	for _, factors := range []liftDesign{{1, 1e-2}, {1, 1e2}, {0.25, 1}, {4, 1}, {1, 1e-2}, {1, 1e2}} {
		for try(liftDesign{best.width * factors.width, best.ridge * factors.ridge}) {
		}
	}
	return best, least
}

// solve is nil if the data are not finite.
func (p *liftProblem) solve(d liftDesign) *lift {
	const margin = 0.5 // of a component's range
	w := p.solver(d.width)(d.ridge)
	if w == nil {
		return nil
	}
	rank, n := len(p.code), len(p.code)+len(p.centres)
	gains := numeric.Scaled(p.whitening, 1/math.Sqrt(d.width))
	l := &lift{
		gains: numeric.Singles(gains), centres: nets.Dense{Matrix: nets.Zeros(rank, len(p.centres)), Bias: nets.Zeros(len(p.centres))},
		sum: nets.Dense{Matrix: nets.WeightOf(w.Slice(0, n, 0, len(p.rest)), 1), Bias: &nets.Weight{Shape: []int{len(p.rest)}, Values: numeric.Singles(w.RawRowView(n))}},
	}
	// The exponent is 2a·c − ‖c‖² − ‖a‖².
	for c, centre := range p.centres {
		centre = floats.MulTo(make([]float64, rank), centre, gains)
		for j, x := range centre {
			l.centres.Matrix.Values[j*len(p.centres)+c] = float32(2 * x)
		}
		l.centres.Bias.Values[c] = float32(-floats.Dot(centre, centre))
	}
	for _, column := range p.rest {
		low, high := floats.Min(column), floats.Max(column)
		l.low, l.high = append(l.low, float32(low-margin*(high-low))), append(l.high, float32(high+margin*(high-low)))
	}
	return l
}
