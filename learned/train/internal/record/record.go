// Package record turns GoMLX graph code into tapes, by running it against a backend that
// computes nothing.
//
// Booleans become 0 and 1, and integers become floats, which are exact up to 2²⁴.
package record

import (
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/tape"
)

// Func builds the results of a function from its arguments.
type Func = func(g *graph.Graph, in []*graph.Node) []*graph.Node

// Tape records fn for float32 arguments of the given shapes. It folds constants, merges
// duplicate ops, and drops those that change nothing or that no result needs. A panic in fn,
// which is how GoMLX reports a mistake, becomes the error.
func Tape(fn Func, inputShapes ...[]int) (t *tape.Tape, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t, err = nil, fmt.Errorf("recording a tape: %v", cause)
		}
	}()
	f := newFunction()
	g := graph.NewGraph(&backend{main: f}, "tape")
	defer g.Finalize()
	if err := Build(g, fn, inputShapes); err != nil {
		return nil, fmt.Errorf("recording a tape: %w", err)
	}
	t = f.pruned()
	if err := t.Check(); err != nil {
		return nil, fmt.Errorf("recording a tape: %w", err)
	}
	return t, nil
}

// Build builds and compiles fn in an empty graph of any backend.
func Build(g *graph.Graph, fn Func, inputShapes [][]int) error {
	in := make([]*graph.Node, len(inputShapes))
	for i, shape := range inputShapes {
		in[i] = graph.Parameter(g, fmt.Sprint("input", i), shapes.Make(dtypes.Float32, shape...))
	}
	return g.Compile(fn(g, in)...)
}

// backend is a GoMLX backend for one graph.
type backend struct {
	notimplemented.Backend
	main *function
}

func (b *backend) Name() string { return "tape" }

func (b *backend) Capabilities() compute.Capabilities {
	return compute.Capabilities{
		DTypes:     map[dtypes.DType]bool{dtypes.Float32: true, dtypes.Int32: true, dtypes.Int64: true, dtypes.Bool: true},
		Operations: map[compute.OpType]bool{compute.OpTypeFusedActivationVJP: true},
	}
}

func (b *backend) Builder(string) compute.Builder { return builder{main: b.main} }

type builder struct {
	notimplemented.Builder
	main *function
}

func (b builder) Main() compute.Function                        { return b.main }
func (b builder) OpShape(v compute.Value) (shapes.Shape, error) { return b.main.Shape(v) }
func (b builder) Compile() (compute.Executable, error)          { return executable{}, nil }

// executable stands for a compiled graph that is never run.
type executable struct{ compute.Executable }

func (executable) Finalize() {}
