package manifold

import (
	"iter"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Product is the Cartesian product of its factors: a point is theirs, one after another.
// The torus is Product{Sphere(1), Sphere(1)}.
type Product []Manifold

// Span is the coordinates From up to To of a point.
type Span struct{ From, To int }

// Spans yields each factor with its share of the coordinates.
func (p Product) Spans() iter.Seq2[Manifold, Span] {
	return func(yield func(Manifold, Span) bool) {
		var span Span
		for _, factor := range p {
			span = Span{span.To, span.To + factor.Ambient()}
			if !yield(factor, span) {
				return
			}
		}
	}
}

func (p Product) Dim() int     { return p.sum(Manifold.Dim) }
func (p Product) Ambient() int { return p.sum(Manifold.Ambient) }

func (p Product) sum(size func(Manifold) int) int {
	total := 0
	for _, factor := range p {
		total += size(factor)
	}
	return total
}

func (p Product) Project(z, w []float64) {
	for factor, s := range p.Spans() {
		factor.Project(z[s.From:s.To], w[s.From:s.To])
	}
}

func (p Product) Jacobian(w []float64) *mat.Dense {
	jacobian := mat.NewDense(len(w), len(w), nil)
	for factor, s := range p.Spans() {
		jacobian.Slice(s.From, s.To, s.From, s.To).(*mat.Dense).Copy(factor.Jacobian(w[s.From:s.To]))
	}
	return jacobian
}

func (p Product) Sample(z []float64, rng *rand.Rand) {
	for factor, s := range p.Spans() {
		factor.Sample(z[s.From:s.To], rng)
	}
}
