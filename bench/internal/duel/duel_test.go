package duel

import (
	"math"
	"testing"
)

func TestReachingNeedsEveryFigure(t *testing.T) {
	rival := Result{Figures: []float64{2, 2}}
	for _, c := range []struct {
		figures       []float64
		higher, lower bool
	}{
		{[]float64{2, 3}, true, false},
		{[]float64{1, 2}, false, true},
		{[]float64{1, 3}, false, false},
		{[]float64{2, math.NaN()}, false, false},
	} {
		result := Result{Figures: c.figures}
		if (&Job{higher: true}).Reaches(result, rival) != c.higher || (&Job{}).Reaches(result, rival) != c.lower {
			t.Errorf("%v against %v is misjudged", c.figures, rival.Figures)
		}
	}
}

// A few steps show that a script reads the data and answers in the form expected.
func TestPrototypeRunsOnOurData(t *testing.T) {
	python, err := FindPython(t.Context(), "cpu")
	if err != nil {
		t.Skip(err)
	}
	job, err := Burgers()
	if err != nil {
		t.Fatal(err)
	}
	// Forecasting zero has an error of 1.
	if r, err := job.Prototype(t.Context(), python, "100"); err != nil || !(r.Seconds > 0 && r.Figures[0] < 0.5) {
		t.Errorf("got %+v, %v", r, err)
	}
}
