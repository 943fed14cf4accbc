package train_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// shaken logs x[k] = 1.8·x[k−1] − 0.9·x[k−2] + u[k−1] + w[k], with a disturbance w that is not logged and a noisy sensor.
func shaken(seed uint64, rows int) dataset.Run {
	random := rand.New(rand.NewPCG(seed, 0))
	run := dataset.Run{Outputs: dataset.Table{Columns: 1}, Inputs: dataset.Table{Columns: 1}}
	var x, before float64
	for i := range rows {
		u := 2*random.Float64() - 1
		run.Times, run.Inputs.Values = append(run.Times, float64(i)), append(run.Inputs.Values, u)
		run.Outputs.Values = append(run.Outputs.Values, x+0.05*random.NormFloat64())
		x, before = 1.8*x-0.9*before+u+0.02*random.NormFloat64(), x
	}
	return run
}

func linearFit(t *testing.T, set dataset.Set, order int) *learned.Model {
	t.Helper()
	model, err := train.Fit(t.Context(), dataset.HoldOut(set), train.Model{Order: order}, train.Options{Device: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// bandOf is the middle and the half-width of the first output's band.
func bandOf(t *testing.T, twin *learned.Twin, p float64, errs ...error) (middle, half float64) {
	t.Helper()
	low, high := make([]float64, 1), make([]float64, 1)
	if err := errors.Join(append(errs, twin.Band(low, high, p))...); err != nil {
		t.Fatal(err)
	}
	return (low[0] + high[0]) / 2, (high[0] - low[0]) / 2
}

func TestABandHoldsItsShareAndKnowsWhatWidensIt(t *testing.T) {
	model := linearFit(t, dataset.Set{Outputs: []dataset.Column{{Name: "x"}}, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{shaken(1, 3000)}}, 2)
	const first = 300
	run, twin := shaken(2, 20_000), model.NewTwin()
	reach := func(row, parts int) (err error) {
		for range parts {
			err = errors.Join(err, twin.Step(1/float64(parts), run.Inputs.Row(row-1)))
		}
		return errors.Join(err, twin.SetInput(run.Inputs.Row(row)))
	}
	width := func(errs ...error) float64 {
		_, half := bandOf(t, twin, 0.9, errs...)
		return half
	}

	for _, c := range []struct {
		p, least, most float64
		parts          int
	}{{0.2, 0.17, 0.28, 1}, {0.7, 0.66, 0.82, 3}, {0.9, 0.87, 0.97, 1}, {0.999, 0.997, 1, 1}} {
		held := 0.0
		width(twin.Follow(run.Slice(0, first)))
		for row := first; row < run.Len(); row++ {
			if middle, half := bandOf(t, twin, c.p, reach(row, c.parts)); math.Abs(middle-run.Outputs.Values[row]) <= half {
				held += 1 / float64(run.Len()-first)
			}
		}
		if held < c.least || held > c.most+1e-9 {
			t.Errorf("the band of %v, in steps of 1/%d, holds %.3f of a new run", c.p, c.parts, held)
		}
	}

	wider := func(what string, wide, narrow, factor float64) {
		if !(wide > factor*narrow) {
			t.Errorf("the half-width %s is %.3g, beside %.3g", what, wide, narrow)
		}
	}
	start := width(twin.Follow(run.Slice(0, first)))
	free := width(twin.Step(50, []float64{0}))
	wider("after a free run", free, start, 1.3)
	gapped := run.Slice(0, first)
	gapped.Outputs.Values = slices.Concat(gapped.Outputs.Values[:first-12], slices.Repeat([]float64{math.NaN()}, 12))
	wider("after a gap", width(twin.Follow(gapped)), start, 1.2)

	short := width(twin.Follow(run.Slice(first-model.Info().MinHistory, first)))
	wider("after a short history", short, start, 2)
	for row := first; row < 2*first; row++ {
		width(reach(row, 1), twin.Observe(run.Outputs.Row(row)))
	}
	wider("at the start, beside that after Observe,", 1.05*start, width(), 1)

	wider("far outside the training range", width(twin.Step(50, []float64{20})), free, 5)
	for range 100 {
		width(twin.Step(20, []float64{0}))
	}
	wider("of a free run, beside that long after an excursion,", 1.5*free, width(), 1)
}

// A frequency that is a little off hides in the noise of a short recording, and shows in the end.
func TestABandHoldsFarBeyondTheRecordings(t *testing.T) {
	const rows, far = 150, 40
	held := 0.0
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 1))
		swing := func(t float64) float64 { return math.Sin(0.4*t) + 0.05*random.NormFloat64() }
		set := recipetest.SignalSet(rows, 1, swing)
		twin := linearFit(t, set, 2).NewTwin()
		_, near := bandOf(t, twin, 0.9, twin.Follow(set.Runs[0]))
		if near > 0.2 {
			t.Errorf("the half-width is %.3g at the start, where the noise is 0.05", near)
		}
		for row := rows; row < (far+1)*rows; row++ {
			if middle, half := bandOf(t, twin, 0.9, twin.Step(1, nil)); math.Abs(middle-swing(float64(row))) <= half {
				held += 1.0 / (4 * far * rows)
			}
		}
	}
	if held < 0.85 {
		t.Errorf("the band of 0.9 holds %.2f", held)
	}
}

// Where each run's frequency is a little off, the error is in proportion to the swing.
func TestABandIsNarrowerForACalmerStart(t *testing.T) {
	var runs [][][]float64
	swing := func(size float64) (rows [][]float64) {
		for i := range 60 {
			sin, cos := math.Sincos(0.3*(1+math.Copysign(0.004, math.Cos(10*math.Pi*size)))*float64(i) + 10*size)
			rows = append(rows, []float64{size * cos, -size * sin})
		}
		return rows
	}
	for k := range 21 {
		runs = append(runs, swing(0.2+0.1*float64(k)))
	}
	twin := linearFit(t, recipetest.TableSet(1, runs...), 2).NewTwin()
	width := func(size float64) float64 {
		low, high := make([]float64, 2), make([]float64, 2)
		if err := errors.Join(twin.Reset(swing(size)[0]), twin.Step(50, nil), twin.Band(low, high, 0.9)); err != nil {
			t.Fatal(err)
		}
		return high[0] - low[0]
	}
	if calm, wild := width(0.35), width(2.05); !(wild > 2*calm) {
		t.Errorf("the band is %.3g wide after a calm start, and %.3g after a wild one", calm, wild)
	}
}

func TestTheBandOfAFieldHoldsItsCells(t *testing.T) {
	const cells, rows = 200, 40
	random := rand.New(rand.NewPCG(1, 2))
	waves := func(runs int) dataset.Set {
		set := dataset.Set{Fields: []dataset.Field{{Name: "u", Shape: []int{cells}}}}
		for range runs {
			var times, values []float64
			size, phase := 1+random.Float64(), 7*random.Float64()
			for i := range rows {
				times = append(times, float64(i))
				for j := range cells {
					values = append(values, size*math.Sin(2*math.Pi*float64(j)/cells-0.2*float64(i)+phase)+0.02*random.NormFloat64())
				}
			}
			set.Runs = append(set.Runs, dataset.Run{Times: times, Cells: dataset.CellsOf(dataset.Table{Columns: cells, Values: values})})
		}
		return set
	}
	data := waves(8)
	model, err := score.WithBaselines(t.Context(), linearFit(t, data, 2), dataset.HoldOut(data))
	if err != nil {
		t.Fatal(err)
	}
	report, err := score.Evaluate(t.Context(), model, waves(4), score.Options{Band: 0.9})
	if err != nil {
		t.Fatal(err)
	}
	if fit := report.Band.Columns["u"]; fit.Coverage < 0.85 || fit.OverRMSE > 2.5 {
		t.Errorf("the band is %+v", fit)
	}
}
