package pca

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

func TestGapsDoNotBendTheModes(t *testing.T) {
	const rows, cells, rank = 200, 150, 6
	rng := rand.New(rand.NewPCG(1, 2))
	whole, run := dataset.Table{Columns: cells, Values: make([]float64, rows*cells)}, dataset.Run{}
	for i := range rows {
		run.Times = append(run.Times, float64(i))
		for k := range rank {
			for c := range cells {
				whole.Row(i)[c] += math.Pow(0.3, float64(k)) * math.Sin(0.07*float64((k+1)*i)) * math.Cos(math.Pi*float64((k+1)*c)/cells)
			}
		}
	}
	gappy := dataset.Table{Columns: cells, Values: slices.Clone(whole.Values)}
	for k := range gappy.Values {
		if rng.Float64() < 0.05 || k/cells == 20 {
			gappy.Values[k] = math.NaN()
		}
	}
	run.Cells = dataset.CellsOf(gappy)
	job := recipe.NewJob(t.Context(), dataset.Split{}, new(fit.Trainer), recipe.Watchers{})
	bases, err := Bases(job, dataset.Set{Fields: []dataset.Field{{Name: "u", Shape: []int{cells}}}, Runs: []dataset.Run{run}})
	if err != nil {
		t.Fatal(err)
	}
	run.Cells = dataset.CellsOf(whole)
	if run, err = bases.ReduceRun(t.Context(), run); err != nil {
		t.Fatal(err)
	}
	// With each gap taken for its mean, it is some hundredths. The last mode is too small to tell from the gaps.
	if worst := slices.Max(run.Rest.Values) / bases[0].Scale; worst > 0.005 || bases[0].Rank > rank {
		t.Errorf("%d modes leave %.2g of a whole row", bases[0].Rank, worst)
	}
}
