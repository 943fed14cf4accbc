package sequence

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestThinningKeepsASlowSensorAndHoldsTheSameRowsOut(t *testing.T) {
	const rows, slower = seriesRows + 10_000, 30
	run := dataset.Run{Outputs: dataset.Table{Columns: 2}}
	for k := range rows {
		slow := math.NaN()
		if k%slower == 1 {
			slow = float64(k)
		}
		run.Times, run.Outputs.Values = append(run.Times, float64(k)), append(run.Outputs.Values, math.Sin(float64(k)/300), slow)
	}
	data := dataset.HoldOut(dataset.Set{Outputs: []dataset.Column{{Name: "fast"}, {Name: "slow"}}, Runs: []dataset.Run{run}})
	train, all, err := NewSeries(data, Recordings(data), false)
	if err != nil || all.Unit != 2 {
		t.Fatalf("the log was not halved: %v", err)
	}
	measured := func(s *Series) (count int) {
		for _, y := range s.Traces[0].Outputs[1] {
			if !math.IsNaN(y) {
				count++
			}
		}
		return count
	}
	if got, want := [2]int{measured(train), measured(all)}, [2]int{data.Train.Len() / slower, rows / slower}; got != want {
		t.Errorf("the training series and the whole one have %v of the slow sensor's values, want %v", got, want)
	}
}
