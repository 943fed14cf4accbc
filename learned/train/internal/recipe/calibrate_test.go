package recipe

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// singular holds a state still, but blows up from 0.
type singular struct{ nets.Dynamics }

func (singular) Step(_ *nets.Scope, state, _, _ *graph.Node) *graph.Node {
	return graph.Div(graph.Square(state), state)
}

func TestCalibrationLeavesOutStartsThatBlowUp(t *testing.T) {
	codes := []float32{3, 2, 1, 0, -1, -2, -3, -4}
	p := &sequence.Paths{Rows: &numeric.Table{Width: 1, Floats: codes}, Inputs: &numeric.Table{}, Times: []float64{0, 1, 2, 3, 4, 5, 6, 7}, Ends: []int{len(codes)}}
	d := &Model{
		Header: format.Header{Outputs: []format.Channel{{Scale: 1}}, Code: 1, Interval: 1},
		Embed:  nets.Unchanged, Decode: nets.Unchanged, Dynamics: singular{dynamics.NewDecay(dynamics.Motion{Pace: 1})}, Unit: 1,
	}
	if err := d.Calibrate(p, p, 1); err != nil {
		t.Fatal(err)
	}
	// Every other start misses by 1.
	recipetest.WantNear(t, "the error of a start", d.Header.Filter.Start[0], math.Sqrt(math.Pi/2), 1e-6)
}
