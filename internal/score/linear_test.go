package score

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

// chord is one column with two tones, so that a row shows one of four states.
func chord(phase float64) dataset.Set {
	run := tabulate(600, 0, func(t float64) []float64 { return []float64{math.Sin(9*t+phase) + math.Sin(31*t-phase)} })
	return dataset.Set{Outputs: []dataset.Column{{Name: "x"}}, Runs: []dataset.Run{run}}
}

func fitted(t *testing.T, set dataset.Set, settings train.Model) *learned.Model {
	t.Helper()
	data := dataset.HoldOut(set)
	model, err := train.Fit(t.Context(), data, settings, train.Options{Effort: 0.001, Device: "cpu"})
	if err == nil {
		model, err = WithBaselines(t.Context(), model, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestTheLinearBaselineHasItsOwnHistoryUnlessOneIsGiven(t *testing.T) {
	model := fitted(t, chord(0), train.Model{Dynamics: "second-order"})
	linear, err := linearOf(model, math.MaxInt)
	if err != nil || linear == nil {
		t.Fatal("there is no linear baseline: ", err)
	}
	r := evaluate(t, model, chord(1))
	if want := max(model.Info().History, linear.Info().History); r.History != want {
		t.Errorf("the forecasts start from %d rows, want %d", r.History, want)
	}
	near(t, "the RMSE from its own history", float64(r.Linear.RMSE["x"]), 0, 0.01)
	if r, err = Evaluate(t.Context(), model, chord(1), Options{History: 2}); err != nil {
		t.Fatal(err)
	}
	if rmse := r.Linear.RMSE["x"]; rmse < 0.1 {
		t.Errorf("two rows cannot fix four states, yet the RMSE is %v", rmse)
	}
}

func TestALinearNoteOfAnotherShapeIsAnError(t *testing.T) {
	var other bytes.Buffer
	if _, err := fitted(t, chord(0), train.Model{Order: 1}).WriteTo(&other); err != nil {
		t.Fatal(err)
	}
	model := circling(t)
	for name, note := range map[string][]byte{"no model": []byte("{"), "cut short": other.Bytes()[:other.Len()/2], "other columns": other.Bytes()} {
		if _, err := Evaluate(t.Context(), model.WithNote(linearNote, note), plane(circle(10, 1)), Options{}); err == nil || !strings.Contains(err.Error(), "linear baseline is damaged") {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
	if r := evaluate(t, model.WithNote(linearNote, nil), plane(circle(10, 1))); r.Linear != nil {
		t.Error("a model with no linear baseline has scores for one")
	}
}
