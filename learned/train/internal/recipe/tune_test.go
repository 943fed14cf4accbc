package recipe_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// late is y(t) = u(t − d).
type late struct{ line dynamics.DelayLine }

func (late) Weights() []*nets.Weight { return nil }
func (late) History() int            { return 1 }

func (d late) Start(_ *nets.Scope, codes, inputs []*graph.Node, _ *graph.Node) *graph.Node {
	return nets.Join(codes[0], d.line.Start(inputs[0]))
}

func (d late) Step(_ *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	return nets.Join(d.line.Step(nets.Columns(state, 1, state.Shape().Dim(1)), dt, input))
}

// deadTime is the table of a slow wave that arrives so many rows late, and the model of that.
func deadTime(t *testing.T, rows int) (*recipe.Table, *recipe.Model) {
	const ticks = 16
	wave := func(delay int) (values []float64) {
		for k := range 9000 {
			values = append(values, math.Sin(2*math.Pi*float64(k-delay)/2250))
		}
		return values
	}
	table, err := recipe.NewTable(dataset.HoldOut(recipetest.Driven(wave(0), 0, func([]float64) []float64 { return wave(rows) })), false, 2)
	if err != nil {
		t.Fatal(err)
	}
	d := late{dynamics.DelayLine{Taps: []dynamics.Tap{{Ticks: ticks}}, Tick: float64(rows / ticks)}}
	m := table.NewModel("late", func(int) nets.Dynamics { return d }, 1, []float64{0.01}, []float64{1})
	m.AddPart("delays", recipe.Same(1, ticks), recipe.Same(0, ticks), recipe.Same(0, ticks))
	m.AddClock(2)
	m.Header.History = rows + 200
	return table, m
}

func TestAHistoryMayBeAsLongAsADeadTime(t *testing.T) {
	table, m := deadTime(t, 1600)
	if tuned := table.Tune(t.Context(), table.Enter(m)); tuned.Header.History < 1600 {
		t.Errorf("the history is %d rows, with an error of %.2g", tuned.Header.History, tuned.Warm)
	}
}

func TestAStoppedTuningLeavesTheEntry(t *testing.T) {
	table, m := deadTime(t, 16)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if e := table.Enter(m); table.Tune(stopped, e) != e {
		t.Error("the entry was tuned")
	}
}

func TestASearchSaysWhyItsModelsCannotBeRecorded(t *testing.T) {
	table, m := deadTime(t, 16)
	m.Header.History = math.MaxInt32
	search := recipe.NewSearch()
	search.Add(table.Enter(m))
	if _, err := search.Result(); err == nil || !strings.Contains(err.Error(), "histories") {
		t.Errorf("got %v, want the fault in its history", err)
	}
}

func TestAWinnersRegionTellsTheHeldOutStatesFromTheRest(t *testing.T) {
	table, m := deadTime(t, 16)
	s := table.Finish(table.Enter(m)).Region
	if all, held := s.Train.Len(), s.HeldOut.Len(); held+s.Rest.Len() != all || held < all/20 || held > all/4 {
		t.Errorf("of %d states, %d are held out and %d are not", all, held, s.Rest.Len())
	}
}
