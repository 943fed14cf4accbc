package recipe

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/algebra"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Core is a closed-form model as a start for gradient descent, in the form
//
//	x[k+1] = Step(x[k], v[k]),  y[k] = Output(x[k], v[k]).
//
// v is the taps of Line, followed by the present inputs. It is nil if there are none.
type Core struct {
	// Name says what it is, in a few words.
	Name         string
	Step, Output nets.Driven
	// Weights are those that descent may change. They belong to the model, so change only copies.
	Weights []*nets.Weight
	// Write, unless it is nil, gives the equations that other values of those weights make.
	Write algebra.Writer
	Line  dynamics.DelayLine
	// A step is Stride units of a series. Direct says that Output depends on v.
	Stride int
	Direct bool

	// Size is the length of x. Its first Free coordinates are not just earlier inputs, and the first
	// len(Paces) are those that Step works out, each with its typical change in a step.
	Size, Free int
	Paces      []float64
	// Latent says that x is not made of the outputs themselves, so that a start only guesses it.
	Latent bool
	// Start is x at the last of 1 or 2 rows, as [nets.Dynamics] has it.
	Start func(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node
	// Recall, unless it is nil, is x from RecallRows(rows in a step) rows of codes and inputs.
	Recall     nets.Driven
	RecallRows func(stride int) int
	// Agree [outputs, Size] maps a change of y to one of x.
	Agree *nets.Weight
	// Windows cuts about so many rows of a series' grid into windows, whose inputs are v, and gives
	// the x that each starts from.
	Windows func(series *sequence.Series, rows int) (windows []sequence.Trace, starts [][]float64)
}
