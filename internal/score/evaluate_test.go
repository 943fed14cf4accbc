package score

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

const interval = 0.01

// tabulate is a run of rows, each the outputs and then the given number of inputs.
func tabulate(rows, inputs int, row func(t float64) []float64) dataset.Run {
	var run dataset.Run
	for i := range rows {
		t := float64(i) * interval
		values := row(t)
		run.Times = append(run.Times, t)
		appendRow(&run.Outputs, values[:len(values)-inputs])
		appendRow(&run.Inputs, values[len(values)-inputs:])
	}
	return run
}

func plane(runs ...dataset.Run) dataset.Set {
	return dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "y"}}, Runs: runs}
}

// circle turns at omega rad/s from the point (1, 0).
func circle(rows int, omega float64) dataset.Run {
	return tabulate(rows, 0, func(t float64) []float64 {
		return []float64{math.Cos(omega * t), math.Sin(omega * t)}
	})
}

// circling is an exact model of one turn a second.
func circling(t *testing.T) *learned.Model {
	t.Helper()
	data := dataset.Split{Train: plane(circle(400, 2*math.Pi)), Validation: plane(circle(100, 2*math.Pi))}
	model, err := train.Fit(t.Context(), data, train.Model{Encoder: "dmd"}, train.Options{Baseline: true})
	if err == nil {
		model, err = WithBaselines(t.Context(), model, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func evaluate(t *testing.T, model *learned.Model, set dataset.Set) *Report {
	t.Helper()
	report, err := Evaluate(t.Context(), model, set, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestScoresOnACircleHaveClosedForms(t *testing.T) {
	r := evaluate(t, circling(t), plane(circle(201, 2*math.Pi), circle(1, 0)))
	if r.Runs != 1 || r.Rows != 200 || len(r.Skipped) != 1 {
		t.Errorf("scored %d rows of %d runs and skipped %d, want 200, 1 and 1", r.Rows, r.Runs, len(r.Skipped))
	}
	near(t, "the model's RMSE", float64(r.Model.RMSE["x"]), 0, 1e-4)
	near(t, "the linear model's RMSE", float64(r.Linear.RMSE["x"]), 0, 1e-4)
	near(t, "the mean's RMSE", float64(r.Mean.RMSE["x"]), math.Sqrt(0.5), 1e-9)
	near(t, "the frozen row's RMSE", float64(r.Frozen.RMSE["x"]), math.Sqrt(1.5), 1e-9)
	near(t, "the model's valid time", r.Model.Valid.Time, 2, 1e-9)
	// The frozen row's error is 2 − 2 cos ωt, which passes 1/3 at t = 0.0932.
	near(t, "the frozen row's valid time", r.Frozen.Valid.Time, 0.09, 1e-9)
	near(t, "continuity", float64(r.Continuity), 1, 1e-3)
}

func TestForecastsKeepToTheRecordingsClock(t *testing.T) {
	dropped := circle(300, 2*math.Pi)
	dropped.Times, dropped.Outputs.Values = slices.Delete(dropped.Times, 40, 57), slices.Delete(dropped.Outputs.Values, 2*40, 2*57)
	near(t, "RMSE across dropped rows", float64(evaluate(t, circling(t), plane(dropped)).Model.RMSE["y"]), 0, 1e-4)
}

func TestEpsilonIsFixedInTraining(t *testing.T) {
	// About a centre 100 away, an error of 2 is a small share of the mean's, and 8 times the training variance.
	model, far := circling(t), circle(50, 2*math.Pi)
	for i := range far.Len() {
		far.Outputs.Row(i)[0] = 100*far.Outputs.Row(i)[0] + 2*float64(min(i, 1))
		far.Outputs.Row(i)[1] *= 100
	}
	var b baselines
	if err := json.Unmarshal(model.Note(baselinesNote), &b); err != nil {
		t.Fatal(err)
	}
	b.Spread = nil
	withoutSpread, _ := json.Marshal(b)
	for name, model := range map[string]*learned.Model{"stored spread": model, "own scales": model.WithNote(baselinesNote, withoutSpread)} {
		r := evaluate(t, model, plane(far))
		near(t, name+": valid time", r.Model.Valid.Time, 0, 0)
		near(t, name+": the mean's MSE", float64(r.Mean.MSE), 1, 1e-9)
		near(t, name+": the viewer's error", RowError(model, plane(far))([]float64{100, 0}, []float64{102, 0}), 4, 1e-3)
	}
}

func TestAShortPieceIsScoredFromTheRowsBeforeIt(t *testing.T) {
	data := dataset.HoldOut(plane(circle(700, 1)))
	info := learned.Info{Interval: interval, Code: 2, State: 9, MinHistory: 150, History: 200}
	set, history := leadIn(info, info.History, data.Validation, data.Whole())
	if run := set.Runs[0]; history != 200 || run.Len() != 300 || run.Times[200] != data.Validation.Runs[0].Times[0] {
		t.Errorf("got %d rows from %v s and a history of %d, want the 200 before the piece", run.Len(), run.Times[0], history)
	}
}

func TestDamagedNotesAreErrors(t *testing.T) {
	model, set := circling(t), plane(circle(10, 1))
	for _, note := range []string{`{`, `{"mean_row":[0]}`, `{"mean_row":[0,0],"spread":[1]}`} {
		if _, err := Evaluate(t.Context(), model.WithNote(baselinesNote, []byte(note)), set, Options{}); err == nil {
			t.Errorf("baselines %s were accepted", note)
		}
	}
	for _, note := range []string{`[`, `{}`, `{"kind":"frames","model":{}}`} {
		if _, err := StoredReport(model.WithNote(scoresNote, []byte(note))); err == nil {
			t.Errorf("scores %s were accepted", note)
		}
	}
}

func TestAColumnOfGapsIsNamed(t *testing.T) {
	run := circle(20, 2*math.Pi)
	for i := range run.Len() {
		run.Outputs.Row(i)[1] = math.NaN()
	}
	_, err := Evaluate(t.Context(), circling(t), plane(run), Options{})
	if !errors.Is(err, ErrNoForecast) || !strings.Contains(err.Error(), `cannot be scored: "y" has values in only 0 of 20 rows`) {
		t.Errorf("got error %v", err)
	}
	_, err = Evaluate(t.Context(), circling(t), plane(circle(20, 2*math.Pi).Slice(0, 1)), Options{})
	if !errors.Is(err, ErrNoForecast) || !strings.Contains(err.Error(), "it has 1 row, and") {
		t.Errorf("of one row, got error %v", err)
	}
}
