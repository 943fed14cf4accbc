package shooting

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// LagCore is a map of lags as a start for gradient descent, which may change the given weights. The
// map steps through a grid, which is a series at the given stride.
func LagCore(grid *sequence.Series, stride int, narx dynamics.NARX, weights []*nets.Weight) recipe.Core {
	const length = 48
	size := narx.Lags*narx.Code + (narx.Lags-1)*narx.Inputs
	c := recipe.Core{
		Name: words.Count(narx.Lags, "lag"), Output: narx.Output, Weights: weights, Stride: stride, Direct: narx.Direct != nil,
		Recall: narx.Recall, RecallRows: narx.RecallRows, Size: size, Free: narx.Lags * narx.Code, Agree: nets.Zeros(narx.Code, size),
		Step: func(s *nets.Scope, x, input *graph.Node) *graph.Node { return narx.Step(s, x, nil, input) },
		Start: func(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
			narx := narx
			narx.Rows = len(codes)
			return narx.Start(s, codes, inputs, dt)
		},
		Windows: func(series *sequence.Series, rows int) ([]sequence.Trace, [][]float64) {
			return series.Grid(stride).LagWindows(narx.Lags, length, rows, narx.Direct)
		},
	}
	places := grid.Places(0, 1, 4096)
	for o := range narx.Code {
		c.Paces = append(c.Paces, floats.Norm(grid.Change(places, o), 2)/math.Sqrt(float64(len(places))))
		c.Agree.Values[o*size+o] = 1
	}
	return c
}
