package train_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

// pulses is a field that travels at a pace which each run has for a parameter.
func pulses() dataset.Set {
	const cells, rows = 600, 14
	set := dataset.Set{Inputs: []dataset.Column{{Name: "pace", Parameter: true}}, Fields: []dataset.Field{{Name: "height", Shape: []int{cells}}}}
	for r := range 6 {
		pace, run, values := 0.02+0.003*float64(r), dataset.Run{Inputs: dataset.Table{Columns: 1}}, dataset.Table{Columns: cells}
		for k := range rows {
			run.Times, run.Inputs.Values = append(run.Times, float64(k)), append(run.Inputs.Values, pace)
			for i := range cells {
				values.Values = append(values.Values, math.Exp(-math.Pow((float64(i)/cells-0.2-pace*float64(k))/0.06, 2)))
			}
		}
		run.Cells = dataset.CellsOf(values)
		set.Runs = append(set.Runs, run)
	}
	return set
}

// saturatingLag is a log with gaps in its input.
func saturatingLag() dataset.Set {
	rng, rows, pushes := rand.New(rand.NewPCG(1, 2)), [][]float64{}, dataset.Table{Columns: 1}
	for y := 0.0; len(rows) < 400; {
		push := rng.NormFloat64()
		rows, pushes.Values = append(rows, []float64{y + 0.001*rng.NormFloat64()}), append(pushes.Values, push)
		y = 0.8*y + math.Tanh(push)
	}
	pushes.Values[123], pushes.Values[345] = math.NaN(), math.NaN()
	set := recipetest.TableSet(1, rows)
	set.Inputs, set.Runs[0].Inputs = []dataset.Column{{Name: "push"}}, pushes
	return set
}

func TestOneCoreAndEightGiveTheSameFile(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for dynamics, set := range map[string]dataset.Set{"kernel": pulses(), "network": saturatingLag()} {
		var files [2]bytes.Buffer
		for i, cores := range []int{1, 8} {
			runtime.GOMAXPROCS(cores)
			if _, err := traintest.Fit(t, set, train.Model{Dynamics: dynamics}, train.Options{Effort: 0.02}).WriteTo(&files[i]); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
			t.Errorf("the files of the %s differ", dynamics)
		}
	}
}
