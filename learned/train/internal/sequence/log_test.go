package sequence

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestSlowRowsAfterABurstAreKeptOrCounted(t *testing.T) {
	const burst, slow = 1000, 50
	for name, c := range map[string]struct {
		rate, wait float64
		stranded   int
	}{
		"within a pause": {100, 5, 0},
		"beyond the held-out piece's short steps": {200, 5, 0},
		"too slow for the motion":                 {100, 500, slow},
	} {
		times := func(i int) float64 { return float64(min(i, burst-1))/c.rate + float64(max(0, i-burst+1))*c.wait }
		run := recipetest.Logged(burst+slow, 0, times, func(time float64) []float64 { return []float64{math.Exp(-time / 2)} })
		data := dataset.HoldOut(dataset.Set{Outputs: []dataset.Column{{Name: "x"}}, Runs: []dataset.Run{run}})
		l, err := NewLog(data)
		if err != nil {
			t.Fatal(err)
		}
		if l.Stranded != c.stranded {
			t.Errorf("%s: %d rows are stranded, want %d", name, l.Stranded, c.stranded)
		}
		want := times(burst + slow - 1 - c.stranded)
		track := l.Tracks[l.TrainTracks-1]
		paths := l.Paths(data.Train, format.Header{Interval: l.Interval, Outputs: []format.Channel{{Scale: 1}}})
		recipetest.WantNear(t, name+": the end of the tracks", track.Times[track.Len()-1], want, l.Unit)
		recipetest.WantNear(t, name+": the end of the paths", paths.Times[len(paths.Times)-1], want, 0.3*want)
	}
}
