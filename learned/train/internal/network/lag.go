package network

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// withLag is the system with one more state z, which follows a random mixture of what drives the system at
// the given rate, and which changes nothing as yet. A weak or slow state is lost among the errors of a linear
// fit, and shows only once the nonlinearity has been learned.
func (s system) withLag(rng *rand.Rand, inputs int, rate float64) system {
	s = s.clone()
	old, n, drives := s.Core, s.Size, s.driven(inputs)
	follow, push, show := nets.Dense{Matrix: nets.Zeros(n+1+drives, 1), Bias: nets.Zeros(1)}, nets.Zeros(1, n), nets.Zeros(1, old.Agree.Shape[0])
	sources := follow.Matrix.Values[n+1:]
	if drives == 0 {
		sources = follow.Matrix.Values[:n]
	}
	copy(sources, nets.Normal(rng, 1, len(sources)).Values)
	norm := float32(math.Sqrt(float64(numeric.SquaredDistance(sources, make([]float32, len(sources))))))
	for i := range sources {
		sources[i] /= norm
	}
	follow.Matrix.Values[n] = -1

	s.Size, s.Free, s.Paces, s.lags = n+1, n+1, append(slices.Clip(s.Paces), rate), s.lags+1
	s.Agree, s.Write = withColumn(old.Agree), nil
	s.Step = func(scope *nets.Scope, x, v *graph.Node) *graph.Node {
		z := nets.Columns(x, n, n+1)
		pushed := graph.Mul(graph.MatMul(z, scope.Node(push)), scope.Row(numeric.Singles(old.Paces)))
		moved := graph.MulScalar(follow.Apply(scope, nets.Join(x, driving(old, v))), rate)
		return nets.Join(graph.Add(old.Step(scope, nets.Columns(x, 0, n), v), pushed), graph.Add(z, moved))
	}
	s.Output = func(scope *nets.Scope, x, v *graph.Node) *graph.Node {
		return graph.Add(old.Output(scope, nets.Columns(x, 0, n), v), graph.MatMul(nets.Columns(x, n, n+1), scope.Node(show)))
	}
	s.Start = func(scope *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
		x := old.Start(scope, codes, inputs, dt)
		return nets.Join(x, graph.ZerosLike(nets.Columns(x, 0, 1)))
	}
	s.Windows = func(series *sequence.Series, rows int) ([]sequence.Trace, [][]float64) {
		windows, starts := old.Windows(series, rows)
		return windows, withZero(starts)
	}

	added, rest := append(follow.Weights(), push, show), s.weights[len(old.Weights):]
	s.Core.Weights = slices.Concat(old.Weights, added)
	s.weights, s.original = slices.Concat(s.weights[:len(old.Weights)], added), slices.Clone(s.Core.Weights)
	for _, c := range []**correction{&s.g, &s.h} {
		if *c == nil {
			continue
		}
		wider := &correction{
			shape: (*c).shape, drawn: nets.Dense{Matrix: withRow((*c).drawn.Matrix, n), Bias: (*c).drawn.Bias},
			in: nets.Dense{Matrix: withRow(rest[0], n), Bias: rest[1]}, out: rest[2],
		}
		if c == &s.g {
			wider.out = withColumn(wider.out)
		}
		*c, rest = wider, rest[3:]
		s.weights, s.original = append(s.weights, wider.weights()...), append(s.original, wider.weights()...)
	}
	return s.clone()
}

// driving is the part of v that moves a core's x.
func driving(c recipe.Core, v *graph.Node) *graph.Node {
	if taps := len(c.Line.Taps); taps > 0 {
		return nets.Columns(v, 0, taps)
	}
	return v
}

// withRow is a matrix with zeros put in before one of its rows.
func withRow(w *nets.Weight, row int) *nets.Weight {
	return &nets.Weight{Shape: []int{w.Shape[0] + 1, w.Shape[1]}, Values: slices.Insert(slices.Clone(w.Values), row*w.Shape[1], make([]float32, w.Shape[1])...)}
}

// withColumn is a matrix with a last column of zeros.
func withColumn(w *nets.Weight) *nets.Weight {
	return &nets.Weight{Shape: []int{w.Shape[0], w.Shape[1] + 1}, Values: slices.Concat(withZero(slices.Collect(slices.Chunk(w.Values, w.Shape[1])))...)}
}

func withZero[T float32 | float64](rows [][]T) (longer [][]T) {
	for _, row := range rows {
		longer = append(longer, append(slices.Clip(row), 0))
	}
	return longer
}
