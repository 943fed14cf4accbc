//go:build clients

package export

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/testmodel"
	"github.com/doppel/doppel/learned/train"
)

// lagging is a log of a damped oscillator that its input reaches three rows late, and whose sensor feels that input at once.
func lagging() dataset.Set {
	const rows, late, interval = 400, 3, 0.1
	random := rand.New(rand.NewPCG(1, 2))
	run := dataset.Run{Outputs: dataset.Table{Columns: 1}, Inputs: dataset.Table{Columns: 1}}
	x, v, inputs := testmodel.Rest, 0.0, make([]float64, late)
	for i := range rows {
		u := 4 * random.NormFloat64()
		inputs = append(inputs, u)
		run.Times, run.Outputs.Values = append(run.Times, float64(i)*interval), append(run.Outputs.Values, x+u/20)
		x, v = testmodel.Solve(x, v*math.Exp(-interval), inputs[i], interval)
	}
	run.Inputs.Values = inputs[late:]
	return dataset.Set{Outputs: []dataset.Column{{Name: "y"}}, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{run}}
}

func TestTrainedModelsWithClocksAgreeWithGo(t *testing.T) {
	for name, c := range map[string]struct {
		settings train.Model
		part     string
	}{
		"dead time and feed-through": {train.Model{Order: 2, Delays: []float64{0.3}, FeedThrough: new(true)}, "delays"},
		"map of lags":                {train.Model{Lags: 5}, "lags"},
		"dmd":                        {train.Model{Encoder: "dmd"}, "clock"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, err := train.Fit(t.Context(), dataset.HoldOut(lagging()), c.settings, train.Options{Device: "cpu"})
			must(t, err)
			if parts := model.Info().Parts; !slices.ContainsFunc(parts, func(p learned.Part) bool { return p.Name == c.part }) {
				t.Fatalf("the state %v has no %s", parts, c.part)
			}
			agreeEverywhere(t, model, longRun, 1, 0.3, 7.7, 1e-3)
		})
	}
}
