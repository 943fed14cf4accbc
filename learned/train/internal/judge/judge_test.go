package judge_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/trivial"
)

// turning multiplies a point of the plane by growth·e^{i·angle} in each step.
type turning struct{ growth, angle float64 }

func (turning) Weights() []*nets.Weight { return nil }
func (turning) History() int            { return 1 }

func (turning) Start(_ *nets.Scope, codes, _ []*graph.Node, _ *graph.Node) *graph.Node {
	return codes[0]
}

func (d turning) Step(s *nets.Scope, state, _, _ *graph.Node) *graph.Node {
	sin, cos := float32(d.growth*math.Sin(d.angle)), float32(d.growth*math.Cos(d.angle))
	return graph.MatMul(state, s.Const([]float32{cos, sin, -sin, cos}, 2, 2))
}

// contestOn gives the entry of any turning on a recording of one, whose rows but the first two have noise.
func contestOn(t *testing.T, truth turning, noise float64) func(turning) *recipe.Entry {
	rng, rows := rand.New(rand.NewPCG(1, 2)), make([][]float64, 700)
	for k := range rows {
		size, angle, noise := math.Pow(truth.growth, float64(k)), truth.angle*float64(k), noise*min(1, float64(k/2))
		rows[k] = []float64{size*math.Cos(angle) + noise*rng.NormFloat64(), size*math.Sin(angle) + noise*rng.NormFloat64()}
	}
	table, err := recipe.NewTable(dataset.HoldOut(recipetest.TableSet(1, rows)), true, 2)
	if err != nil {
		t.Fatal(err)
	}
	return func(d turning) *recipe.Entry {
		return table.Enter(table.NewModel("turning", func(int) nets.Dynamics { return d }, 1, recipe.Same(0.01, 2), recipe.Same(1e-4, 2)))
	}
}

func TestTheErrorGrowsWithTheFault(t *testing.T) {
	enter, last := contestOn(t, turning{1, 0.3}, 0), 0.0
	// The last two lose phase within the held-out rows, and differ in how soon.
	for _, off := range []float64{0, 1e-4, 1e-3, 0.05, 0.2} {
		e := enter(turning{1, 0.3 + off})
		if e.Error() < 1.2*last || e.Exact != (off == 0) {
			t.Errorf("off by %v: the error is %.3g after %.3g, and it is exact: %v", off, e.Error(), last, e.Exact)
		}
		last = e.Error()
	}
}

func TestOnlyTheTrueModelIsAtTheNoise(t *testing.T) {
	enter := contestOn(t, turning{1, 0.3}, 0.01)
	if right, wrong := enter(turning{1, 0.3}).WholeRuns(), enter(turning{1, 0.3001}).WholeRuns(); !right.AtNoise || wrong.AtNoise {
		t.Errorf("the true model has %+v, and a wrong one %+v", right, wrong)
	}
}

func TestSlowGrowthRunsAwayUnlessTheDataGrowToo(t *testing.T) {
	if runs := contestOn(t, turning{1, 0.3}, 0)(turning{1.0002, 0.3}).WholeRuns(); runs.RunsAway == "" {
		t.Error("a swing that grows without end stays in range")
	}
	growth := turning{1.002, 0}
	if runs := contestOn(t, growth, 0)(growth).WholeRuns(); runs.RunsAway != "" {
		t.Errorf("true growth runs away in %s", runs.RunsAway)
	}
}

func TestWhiteErrorsThatAnInputExplainsAreNoNoise(t *testing.T) {
	for _, bend := range []float64{0, 1} {
		set := recipetest.Driven(recipetest.Levels(1, 500, 1), 0.1, func(u []float64) []float64 {
			y := make([]float64, len(u))
			for k := 1; k < len(u); k++ {
				y[k] = bend * u[k-1] * u[k-1]
			}
			return y
		})
		table, err := recipe.NewTable(dataset.HoldOut(set), false, 2)
		if err != nil {
			t.Fatal(err)
		}
		if runs := trivial.Mean(table).WholeRuns(); runs.AtNoise != (bend == 0) {
			t.Errorf("with y = %v·u², the mean has %+v", bend, runs)
		}
	}
}

func TestHeldOutRowsThatAreAllGapsGiveNoTrials(t *testing.T) {
	data := dataset.HoldOut(recipetest.SignalSet(100, 1, math.Sin))
	for k := range data.Validation.Runs[0].Outputs.Values {
		data.Validation.Runs[0].Outputs.Values[k] = math.NaN()
	}
	if table, err := recipe.NewTable(data, false, 2); err != nil || table.Judge.HasTrials() {
		t.Errorf("the judge has trials, or failed: %v", err)
	}
}

func TestTrainingRowsShowAFaultThatTheHeldOutPieceHides(t *testing.T) {
	// The point turns faster outside the middle of the recording, which is held out.
	rows, angle := make([][]float64, 700), 0.0
	for k := range rows {
		rows[k] = []float64{math.Cos(angle), math.Sin(angle)}
		if angle += 0.3; k < 250 || k >= 450 {
			angle += 0.05
		}
	}
	table, err := recipe.NewTable(dataset.HoldOut(recipetest.TableSet(1, rows)), true, 2)
	if err != nil {
		t.Fatal(err)
	}
	e := table.Enter(table.NewModel("turning", func(int) nets.Dynamics { return turning{1, 0.3} }, 1, recipe.Same(0.01, 2), recipe.Same(1e-4, 2)))
	heldOut := e.Score.Error()
	if !(e.Error() > 0.2 && heldOut < e.Error()/3) {
		t.Errorf("the error is %.3g on the held-out piece, and %.3g with the training rows", heldOut, e.Error())
	}
}

func TestCrossValidationShowsAFitThatLeansOnItsRows(t *testing.T) {
	const angle = 0.3
	rows := make([][]float64, 700)
	for k := range rows {
		rows[k] = []float64{math.Cos(angle * float64(k)), math.Sin(angle * float64(k))}
	}
	data := dataset.HoldOut(recipetest.TableSet(1, rows))
	table, err := recipe.NewTable(data, true, 2)
	if err != nil {
		t.Fatal(err)
	}
	model := func(angle float64) *recipe.Model {
		return table.NewModel("turning", func(int) nets.Dynamics { return turning{1, angle} }, 1, recipe.Same(0.01, 2), recipe.Same(1e-4, 2))
	}
	for _, slip := range []float64{0, 0.02} {
		m, gaps := model(angle), map[int]bool{}
		m.Refit = func(s *sequence.Series) *recipe.Model {
			gaps[slices.IndexFunc(s.Traces[0].Outputs[0], math.IsNaN)] = true
			return model(angle + slip)
		}
		e := table.Enter(m)
		table.CrossValidate(recipe.NewJob(t.Context(), data, &fit.Trainer{}, recipe.Watchers{}), e)
		if got := e.Error(); got > 0.05 != (slip > 0) || len(gaps) != 5 || gaps[-1] {
			t.Errorf("refits that slip by %v give an error of %.2g, with gaps at %v", slip, got, gaps)
		}
	}
}

// heated is y ← y + (u − y)/10 − curl·y², which for a curl over 0 runs off once y is low enough.
type heated struct {
	turning
	curl float64
}

func (d heated) Step(_ *nets.Scope, y, _, u *graph.Node) *graph.Node {
	return graph.Sub(graph.Add(y, graph.MulScalar(graph.Sub(u, y), 0.1)), graph.MulScalar(graph.Square(y), d.curl))
}

func TestAHeldInputShowsAnOverflowThatTheRecordingDoesNot(t *testing.T) {
	set := recipetest.Driven(recipetest.Levels(1, 600, 3), 0.01, func(u []float64) []float64 { return u })
	table, err := recipe.NewTable(dataset.HoldOut(set), false, 2)
	if err != nil {
		t.Fatal(err)
	}
	for curl, want := range map[float64]bool{0: false, 0.03: true} {
		e := table.Enter(table.NewModel("heated", func(int) nets.Dynamics { return heated{curl: curl} }, table.Interval(), []float64{0.01}, []float64{1e-4}))
		if e.Overflows() != want || e.WholeRuns().RunsAway != "" {
			t.Errorf("with a curl of %v, it overflows: %v, and its recorded runs have %+v", curl, e.Overflows(), e.WholeRuns())
		}
	}
}
