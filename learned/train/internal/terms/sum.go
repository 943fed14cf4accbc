package terms

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
)

// summand is a term of a library in the sum for one output.
type summand struct{ output, term int }

// sum is, for each output, Σ coefficient·term. Only its own terms have coefficients, so it stays sparse in any fit.
type sum struct {
	*library
	outputs      int
	summands     []summand
	coefficients *nets.Weight
	// slip is the width of a sign, in spreads of its rate.
	slip float64
}

func (s *sum) clone() *sum {
	return &sum{s.library, s.outputs, slices.Clone(s.summands), &nets.Weight{Shape: []int{1, len(s.summands)}, Values: slices.Clone(s.coefficients.Values)}, s.slip}
}

// keeping is a sum of some of the summands.
func (s *sum) keeping(keep func(i int) bool) *sum {
	kept := &sum{library: s.library, outputs: s.outputs, coefficients: new(nets.Weight), slip: s.slip}
	for i, summand := range s.summands {
		if keep(i) {
			kept.summands, kept.coefficients.Values = append(kept.summands, summand), append(kept.coefficients.Values, s.coefficients.Values[i])
		}
	}
	return kept.clone()
}

// factorCount is the length of the sum as it is written, with one factor for a constant.
func (s *sum) factorCount() (count int) {
	for _, m := range s.summands {
		count += max(1, len(s.terms[m.term]))
	}
	return count
}

// values gives each output's sum as a column, given each variable as one.
func (s *sum) values(variables [][]float64) [][]float64 {
	columns, sums := s.evaluate(variables), lsq.NewColumns(s.outputs, len(variables[0]))
	for i, summand := range s.summands {
		floats.AddScaled(sums[summand.output], float64(s.coefficients.Values[i]), columns[summand.term])
	}
	return sums
}

// has reports whether a term has a factor of the given shape.
func (l *library) has(term int, shape shape) bool {
	return slices.ContainsFunc(l.terms[term], func(f int) bool { return l.factors[f].shape == shape })
}

// friction is the greatest coefficient of a sign by itself. A step of RK4 is stable at rest if it is
// no longer than slip/friction.
func (s *sum) friction() (greatest float64) {
	for i, m := range s.summands {
		if len(s.terms[m.term]) == 1 && s.has(m.term, sign) {
			greatest = max(greatest, math.Abs(float64(s.coefficients.Values[i])))
		}
	}
	return greatest
}

// Weights is the coefficients.
func (s *sum) Weights() []*nets.Weight { return []*nets.Weight{s.coefficients} }

// of maps variables [B, n] to the sums [B, outputs]. It multiplies a layer that gives every
// summand's first factor by one that gives the second, and so on, with 1 for a factor that is not there.
func (s *sum) of(scope *nets.Scope, variables *graph.Node) *graph.Node {
	n, count := variables.Shape().Dim(1), len(s.summands)
	product := scope.Node(s.coefficients)
	for shape := range shapes {
		for place := 0; ; place++ {
			layer, absent, used := nets.Dense{Matrix: nets.Zeros(n, count), Bias: nets.Zeros(count)}, make([]float32, count), false
			for i, summand := range s.summands {
				own := slices.DeleteFunc(slices.Clone(s.terms[summand.term]), func(f int) bool { return s.factors[f].shape != shape })
				if place >= len(own) {
					absent[i] = 1
					continue
				}
				f := s.factors[own[place]]
				layer.Matrix.Values[f.variable*count+i], layer.Bias.Values[i], used = float32(f.gain), float32(f.shift), true
			}
			if !used && (shape != plain || place > 0) {
				break
			}
			factors := layer.Apply(scope, variables)
			switch shape {
			case sine:
				factors = graph.Sin(factors)
			case sign:
				factors = graph.Tanh(graph.DivScalar(factors, s.slip))
			}
			if factors = graph.Add(factors, scope.Row(absent)); shape == reciprocal {
				product = graph.Div(product, factors)
			} else {
				product = graph.Mul(product, factors)
			}
		}
	}
	gather := nets.Zeros(count, s.outputs)
	for i, summand := range s.summands {
		gather.Values[i*s.outputs+summand.output] = 1
	}
	return graph.MatMul(product, scope.Node(gather))
}

// Apply is the map y[k+1] = y[k] + sum, for a [dynamics.NARX].
func (s *sum) Apply(scope *nets.Scope, lags *graph.Node) *graph.Node {
	return graph.Add(nets.Columns(lags, 0, s.outputs), s.of(scope, lags))
}

// flow is y′ = sum(y, u).
type flow struct {
	*sum
	// turns are those of the outputs that wrap.
	turns []float64
}

// History is 1.
func (flow) History() int { return 1 }

// Start is the row itself.
func (f flow) Start(s *nets.Scope, codes, _ []*graph.Node, _ *graph.Node) *graph.Node {
	return f.whole(s, codes[0])
}

// whole is a state with the given first coordinates, and any hidden constant at its mean.
func (s *sum) whole(scope *nets.Scope, first *graph.Node) *graph.Node {
	if missing := s.outputs - first.Shape().Dim(1); missing > 0 {
		return nets.Join(first, graph.BroadcastToDims(scope.Scalar(0), first.Shape().Dim(0), missing))
	}
	return first
}

// Step is one step of RK4.
func (f flow) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	return dynamics.Wrap(s, dynamics.RK4(func(y *graph.Node) *graph.Node { return f.of(s, nets.Join(y, input)) }, state, dt), f.turns)
}
