package train_test

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

// A narrow pulse goes round a ring, seen as a pressure in large units and a strain in tiny ones. One cell is a wall.
func TestATravellingPulseIsForecastInEachFieldsOwnUnit(t *testing.T) {
	const cells, wall, rows, pace = 96, 7, 160, 0.0137
	at := func(time float64) []float64 {
		row := make([]float64, 1+2*cells)
		row[0] = math.Sin(2 * math.Pi * pace * time)
		for i := range cells {
			pulse := math.Exp(-math.Pow(math.Remainder(float64(i)/cells-pace*time, 1)/0.04, 2))
			row[1+i], row[1+cells+i] = 101325+50*pulse, 1e-9*pulse*pulse
		}
		row[1+wall] = math.NaN()
		return row
	}
	run, values := dataset.Run{Outputs: dataset.Table{Columns: 1}}, dataset.Table{Columns: 2 * cells}
	for k := range rows {
		row := at(float64(k))
		run.Times, run.Outputs.Values, values.Values = append(run.Times, float64(k)), append(run.Outputs.Values, row[0]), append(values.Values, row[1:]...)
	}
	run.Cells = dataset.CellsOf(values)
	model := traintest.Fit(t, dataset.Set{
		Outputs: []dataset.Column{{Name: "lift"}}, Runs: []dataset.Run{run},
		Fields: []dataset.Field{{Name: "pressure", Shape: []int{8, 12}, Offset: 1}, {Name: "strain", Shape: []int{cells}, Offset: 1 + cells}},
	}, train.Model{}, train.Options{Effort: 0.02})

	twin, got, want := model.NewTwin(), make([]float64, 1+2*cells), at(230.5)
	if err := twin.Reset(at(200.5)); err != nil || twin.Step(30, nil) != nil || twin.Output(got) != nil {
		t.Fatalf("the twin does not run: %v", err)
	}
	for i := range want {
		height := []float64{1, 50, 1e-9}[(i+cells-1)/cells]
		if math.IsNaN(got[i]) != math.IsNaN(want[i]) || math.Abs(got[i]-want[i]) > 0.02*height {
			t.Fatalf("output %d is %v, want %v", i, got[i], want[i])
		}
	}
	// No plane of so few dimensions holds the pulse.
	if code, modes := model.Info().Code, model.Bases()[0].Rank; code > 16 || modes < 30 {
		t.Errorf("the code has %d numbers, and the pressure %d modes", code, modes)
	}
}
