package kernel

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// varying makes the map linear at each value of the parameters p, with matrices that are polynomials in them:
//
//	y[k+1] = A(p)·y[k] + B(p)·u[k] + b(p).
//
// So is any linear equation of transport, waves or diffusion, however many components its field needs.
type varying struct {
	// others is how many of a's columns come before the parameters. powers lists products of those by their factors.
	others, degree int
	powers         [][]int
}

// varyingMetric leaves one row as it is, but for bringing its parameters to within about 1 of 0.
func varyingMetric(columns, parameters int) *mat.Dense {
	const gain = 0.6
	return mat.DenseCopyOf(mat.NewDiagDense(columns, slices.Concat(recipe.Same(1, columns-parameters), recipe.Same(gain, parameters))))
}

// newVarying also gives each function as a column. The basis is nil if they would be over manyFunctions.
func newVarying(a [][]float64, parameters, degree int) (basis, [][]float64) {
	v := varying{others: len(a) - parameters, degree: degree}
	if math.Pow(float64(parameters), float64(degree)) > 1e5 {
		return nil, nil
	}
	if v.powers = numeric.Products(parameters, degree, math.MaxInt)[1:]; len(v.powers)*(v.others+1) > manyFunctions {
		return nil, nil
	}
	columns := lsq.NewColumns(len(v.powers)*(v.others+1), len(a[0]))
	for c, column := range columns {
		if j := c % (v.others + 1); j < v.others {
			copy(column, a[j])
		} else {
			floats.AddConst(1, column)
		}
		for _, factor := range v.powers[c/(v.others+1)] {
			floats.Mul(column, a[v.others+factor])
		}
	}
	return v, columns
}

func (v varying) apply(_ *nets.Scope, a *graph.Node) *graph.Node {
	var functions []*graph.Node
	for _, factors := range v.powers {
		power := nets.Columns(a, v.others+factors[0], v.others+factors[0]+1)
		for _, factor := range factors[1:] {
			power = graph.Mul(power, nets.Columns(a, v.others+factor, v.others+factor+1))
		}
		functions = append(functions, graph.Mul(nets.Columns(a, 0, v.others), power), power)
	}
	return nets.Join(functions...)
}

func (v varying) String() string {
	return fmt.Sprintf("a linear map of degree %d in the parameters", v.degree)
}

// Varying is the best such map of a field's code, or nil if it has no parameters.
func Varying(j *recipe.Job, t *recipe.Table) *recipe.Entry {
	const highestDegree = 7
	s := &search{job: j, table: t, Ranking: recipe.NewSearch(), tried: map[design]bool{}}
	s.best = design{stride: 1, lags: 1, degree: 1, ridge: 1, floor: floorOf(t)}
	for _, input := range t.Series.Inputs {
		if input.Parameter {
			s.best.parameters++
		}
	}
	if !t.IsOfField() || s.best.parameters == 0 {
		return nil
	}
	s.try(s.best)
	s.walk(2, func(d *design) bool { d.degree++; return d.degree <= highestDegree })
	s.walkRidges()
	return s.Winner()
}
