package score

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

func TestAnInputIsFarBeyondAWholeRangeOrAnyChangeOfAConstant(t *testing.T) {
	info := learned.Info{
		Inputs:      []dataset.Column{{Name: "force"}, {Name: "heater"}, {Name: "valve"}, {Name: "unknown"}},
		InputRanges: []learned.Range{{Low: -1, High: 1}, {Low: 60, High: 60}, {}, {Low: math.Inf(-1), High: math.Inf(1)}},
	}
	for row, want := range map[[4]float64]string{
		{3, 60, 0, 1e9}:        "",
		{-3, 60.000001, 0, 0}:  "",
		{-3.01, 60, 0, 0}:      `"force" is -3.01, and training had -1 to 1`,
		{0, 0, 0, 0}:           `"heater" is 0, and in training it was always 60`,
		{0, 60, 0.00000001, 0}: `"valve" is 1e-08, and in training it was always 0`,
	} {
		if column, stray := FarInput(info, row[:]); (column < 0) != (want == "") || column >= 0 && stray.String() != want {
			t.Errorf("%v gives column %d and %v, want %q", row, column, stray, want)
		}
	}
}
