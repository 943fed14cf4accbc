package sequence

import (
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestFoldsHoldOutEveryOtherPieceOnce(t *testing.T) {
	run := dataset.Run{Times: make([]float64, 45), Outputs: dataset.Table{Columns: 1, Values: make([]float64, 45)}}
	var got [][2]int
	for _, fold := range Folds([]Recording{{run, 22, 32}, {run, 0, 0}}) {
		if got = append(got, [2]int{fold[0].HeldFrom, fold[0].HeldTo}); fold[1].HeldTo != 0 {
			t.Errorf("a piece is held out of a recording that had none")
		}
	}
	if want := [][2]int{{2, 12}, {12, 22}, {32, 42}}; !slices.Equal(got, want) {
		t.Errorf("the pieces are %v, want %v", got, want)
	}
}
