package train_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

// The slow warming shows only in the last tenth of the rows, which are 500 times as far apart as the rest.
func TestALogThatSlowsDownIsLearnedAndFollowedToItsEnd(t *testing.T) {
	temperature := func(t float64) float64 { return 60 - 10*math.Exp(-t/2) - 30*math.Exp(-t/120) }
	random, run := rand.New(rand.NewPCG(1, 2)), dataset.Run{Outputs: dataset.Table{Columns: 1}}
	for i := range 1100 {
		time := max(0.01*float64(i), 10+5*float64(i-1000))
		run.Times, run.Outputs.Values = append(run.Times, time), append(run.Outputs.Values, temperature(time)+0.02*random.NormFloat64())
	}
	model := traintest.Fit(t, dataset.Set{Outputs: []dataset.Column{{Name: "temp"}}, Runs: []dataset.Run{run}}, train.Model{}, train.Options{})
	for _, rows := range []int{200, run.Len()} {
		got := recipetest.CarriedOn(t, model, run.Slice(0, rows), 1, 510-run.Times[rows-1])[0]
		recipetest.WantNear(t, "the temperature at 510 s", got, temperature(510), 0.3)
	}
}
