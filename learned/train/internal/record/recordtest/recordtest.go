// Package recordtest compares tapes with GoMLX's own results.
package recordtest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/internal/tape/kernel"
	"github.com/doppel/doppel/learned/train/internal/record"
)

// Tolerance is the error allowed in an element, as a share of the largest magnitude in its
// result, or of 1 if that is more.
const Tolerance = 1e-5

// Match fails t unless the tape of fn, on each set of kernels, agrees with GoMLX's Go backend
// for arguments drawn from −1 to 1. It returns the tape.
func Match(t testing.TB, fn record.Func, inputShapes ...[]int) *tape.Tape {
	t.Helper()
	recorded, err := record.Tape(fn, inputShapes...)
	if err != nil {
		t.Fatal(err)
	}
	inputs := Inputs(inputShapes...)
	want := reference(t, fn, inputShapes, inputs)
	for _, set := range kernel.Sets() {
		program, err := tape.CompileFor(recorded, set)
		if err != nil {
			t.Fatal(err)
		}
		m := program.NewMachine()
		for i, input := range inputs {
			copy(m.Input(i), input)
		}
		m.Run()
		for i := range want {
			got := m.Output(i)
			if len(got) != len(want[i]) {
				t.Fatalf("result %d has %d elements, and in GoMLX %d", i, len(got), len(want[i]))
			}
			if j := mismatch(got, want[i]); j >= 0 {
				t.Errorf("%s kernels: element %d of result %d is %v, and in GoMLX %v", set.Name, j, i, got[j], want[i][j])
			}
		}
	}
	return recorded
}

// Inputs returns tensors of the given shapes, drawn from −1 to 1 and always the same.
func Inputs(shapes ...[]int) [][]float32 {
	random := rand.New(rand.NewPCG(1, 2))
	inputs := make([][]float32, len(shapes))
	for i := range inputs {
		for range tape.Size(shapes[i]) {
			inputs[i] = append(inputs[i], 2*random.Float32()-1)
		}
	}
	return inputs
}

// reference runs fn on GoMLX's Go backend.
func reference(t testing.TB, fn record.Func, inputShapes [][]int, inputs [][]float32) [][]float32 {
	t.Helper()
	backend, err := gobackend.New("")
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Finalize()
	g := graph.NewGraph(backend, "reference")
	asFloats := func(g *graph.Graph, in []*graph.Node) (out []*graph.Node) {
		for _, node := range fn(g, in) {
			out = append(out, graph.ConvertDType(node, dtypes.Float32))
		}
		return out
	}
	if err := record.Build(g, asFloats, inputShapes); err != nil {
		t.Fatal(err)
	}
	var arguments []any
	for i, input := range inputs {
		arguments = append(arguments, tensors.FromFlatDataAndDimensions(input, inputShapes[i]...))
	}
	var results [][]float32
	for _, result := range g.Run(arguments...) {
		results = append(results, tensors.MustCopyFlatData[float32](result))
	}
	return results
}

// mismatch returns the first index at which got is not within Tolerance of want, or −1.
func mismatch(got, want []float32) int {
	scale := 1.0
	for _, x := range want {
		scale = max(scale, math.Abs(float64(x)))
	}
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= Tolerance*scale) {
			return i
		}
	}
	return -1
}
