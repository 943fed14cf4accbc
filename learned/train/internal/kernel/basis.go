package kernel

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
)

// basis is the functions φ of a that span a kernel's regression.
type basis interface {
	// apply maps a [B, n] to φ [B, count].
	apply(s *nets.Scope, a *graph.Node) *graph.Node
	fmt.Stringer
}

// cones are Hardy's multiquadrics √(1 + ‖a − c‖²) round centres c. They depend less on their width than
// Gaussians do, and do not die away between the data. Under the root is 1 + ‖c‖² − 2a·c + ‖a‖².
type cones struct{ centres nets.Dense }

// newCones takes up to so many of a's rows for centres. It also gives each function as a column.
func newCones(a [][]float64, most int) (basis, [][]float64) {
	rows := len(a[0])
	chosen := spread(a, most)
	b := cones{nets.Dense{Matrix: nets.Zeros(len(a), len(chosen)), Bias: nets.Zeros(len(chosen))}}
	columns, squares := lsq.NewColumns(len(chosen), rows), make([]float64, rows)
	for _, column := range a {
		for i, x := range column {
			squares[i] += x * x
		}
	}
	parallel.For(len(chosen), func(c int) {
		row := chosen[c]
		for j, column := range a {
			b.centres.Matrix.Values[j*len(chosen)+c] = float32(-2 * column[row])
			floats.AddScaled(columns[c], 2*column[row], column)
		}
		b.centres.Bias.Values[c] = float32(1 + squares[row])
		for i, product := range columns[c] {
			columns[c][i] = math.Sqrt(1 + squares[i] + squares[row] - product)
		}
	})
	return b, columns
}

// spread chooses so many of a's rows, each the farthest from those before. So rare states get centres too.
func spread(a [][]float64, count int) []int {
	squares := make([]float64, len(a[0]))
	return numeric.Farthest(len(squares), count, func(row int) []float64 {
		clear(squares)
		for _, column := range a {
			for i, x := range column {
				squares[i] += (x - column[row]) * (x - column[row])
			}
		}
		return squares
	})
}

func (b cones) apply(s *nets.Scope, a *graph.Node) *graph.Node {
	return graph.Sqrt(graph.MaxScalar(graph.Add(b.centres.Apply(s, a), nets.RowDot(a, a)), 0.5))
}

func (b cones) String() string { return fmt.Sprint(len(b.centres.Bias.Values), " centres") }

// monomials are the products of two or more of a's leading components, up to a degree. They span
// what the kernel (1 + a·c)ᵈ does, with none of the cancellation between its centres that a float32
// could not hold.
type monomials struct {
	components int
	// factors has a layer for each factor of the products, which picks a component or 1.
	factors []nets.Dense
}

// newMonomials takes as many of a's first columns as give up to so many products. It also gives
// each product as a column.
func newMonomials(a [][]float64, degree, most int) (basis, [][]float64) {
	m := monomials{components: 1}
	for m.components < len(a) && len(products(m.components+1, degree)) <= most {
		m.components++
	}
	all := products(m.components, degree)
	for range degree {
		m.factors = append(m.factors, nets.Dense{Matrix: nets.Zeros(m.components, len(all)), Bias: nets.Zeros(len(all))})
	}
	columns := lsq.NewColumns(len(all), len(a[0]))
	parallel.For(len(all), func(c int) {
		product := all[c]
		floats.AddConst(1, columns[c])
		for place, layer := range m.factors {
			if place >= len(product) {
				layer.Bias.Values[c] = 1
				continue
			}
			layer.Matrix.Values[product[place]*len(all)+c] = 1
			floats.Mul(columns[c], a[product[place]])
		}
	})
	return m, columns
}

// products lists those of 2 to degree factors out of n, by the factors' indices.
func products(n, degree int) [][]int { return numeric.Products(n, degree, math.MaxInt)[1+n:] }

func (m monomials) apply(s *nets.Scope, a *graph.Node) *graph.Node {
	a = nets.Columns(a, 0, m.components)
	product := m.factors[0].Apply(s, a)
	for _, layer := range m.factors[1:] {
		product = graph.Mul(product, layer.Apply(s, a))
	}
	return product
}

func (m monomials) String() string { return fmt.Sprint("a polynomial of degree ", len(m.factors)) }

// linear adds no functions to a.
type linear struct{}

func (linear) apply(*nets.Scope, *graph.Node) *graph.Node { return nil }
func (linear) String() string                             { return "a linear map" }
