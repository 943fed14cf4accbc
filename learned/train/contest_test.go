package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func contestOf(t *testing.T, model *learned.Model) *train.Contest {
	t.Helper()
	contest, err := train.ContestOf(model)
	if err != nil || contest == nil {
		t.Fatalf("the model has no contest: %v", err)
	}
	return contest
}

func lag(u []float64) []float64 {
	y := make([]float64, len(u))
	for k := 1; k < len(u); k++ {
		y[k] = 0.9*y[k-1] + 0.1*u[k-1]
	}
	return y
}

func TestALeaderAtTheNoiseEndsTheContest(t *testing.T) {
	contest := contestOf(t, traintest.Fit(t, recipetest.Driven(recipetest.Levels(1, 800, 20), 0.01, lag), train.Model{}, train.Options{}))
	if winner := contest.Contestants[contest.Winner]; winner.Dynamics != "state-space" || !contest.Refitted {
		t.Errorf("the winner is %+v, and was refitted: %v", winner, contest.Refitted)
	}
	for _, later := range contest.Contestants[contest.Winner+1:] {
		if later.Error != nil || !strings.Contains(later.Absent, "white noise") {
			t.Errorf("a later contestant is %+v", later)
		}
	}
}

func TestOneShortStepGivesAPlainLag(t *testing.T) {
	u := slices.Concat(make([]float64, 10), slices.Repeat([]float64{1}, 70))
	model := traintest.Fit(t, recipetest.Driven(u, 0.01, lag), train.Model{}, train.Options{})
	if contest := contestOf(t, model); !strings.HasPrefix(contest.Contestants[contest.Winner].Detail, "order 1") || model.Info().Dynamics != "state-space" {
		t.Errorf("the winner is %+v", contest.Contestants[contest.Winner])
	}
	if miss := recipetest.FreeRunError(t, model, recipetest.Driven(recipetest.Levels(2, 300, 40), 0, lag).Runs[0], 1); miss > 0.05 {
		t.Errorf("the error under other inputs is %v", miss)
	}
}

func TestNothingBeatsTheMeanOnNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	set := recipetest.SignalSet(1500, 1, func(float64) float64 { return rng.NormFloat64() })
	if model := traintest.Fit(t, set, train.Model{}, train.Options{Effort: 0.02}); model.Info().Dynamics != "mean" {
		t.Errorf("the winner is %s: %+v", model.Info().Dynamics, contestOf(t, model))
	}
}

func TestOnlyTheLastFitSeesTheHeldOutRows(t *testing.T) {
	data := dataset.HoldOut(recipetest.Driven(recipetest.Levels(1, 700, 20), 0.01, lag))
	forecasts := func() (before, after float64) {
		var earlier *learned.Model
		model, err := train.Fit(t.Context(), data, train.Model{StateSpace: train.StateSpace{Order: 1, FeedThrough: new(false)}},
			train.Options{BeforeRefit: func(m *learned.Model) { earlier = m }})
		if err != nil || earlier == nil {
			t.Fatalf("there was no refit: %v", err)
		}
		start := data.Train.Runs[0].Slice(0, 1)
		return recipetest.CarriedOn(t, earlier, start, 200, 1, 1)[0], recipetest.CarriedOn(t, model, start, 200, 1, 1)[0]
	}
	before, after := forecasts()
	held := &data.Validation.Runs[0]
	held.Outputs.Values = slices.Clone(held.Outputs.Values)
	for k := range held.Outputs.Values {
		held.Outputs.Values[k] += 0.02
	}
	if movedBefore, movedAfter := forecasts(); math.Abs(movedBefore-before) > 2e-4 || math.Abs(movedAfter-after) < 1e-3 {
		t.Errorf("an offset in the held-out rows moves the steady state by %.2g before the refit, and %.2g after it", movedBefore-before, movedAfter-after)
	}
}

func TestAPlantThatIsFarBehindIsNotTrainedInFull(t *testing.T) {
	// The output jumps with the input, which no plant can follow. A slow wobble keeps the errors from being white.
	set := recipetest.Driven(recipetest.Levels(1, 300, 3), 0, func(u []float64) []float64 {
		y := lag(u)
		for k := range y {
			y[k] += u[k] + 0.005*math.Sin(float64(k*k)/900)
		}
		return y
	})
	contest := contestOf(t, traintest.Fit(t, set, train.Model{}, train.Options{Effort: 0.02}))
	if last := contest.Contestants[len(contest.Contestants)-1]; last.Dynamics != "plant" || !strings.Contains(last.Absent, "times the leader's error") {
		t.Errorf("the contest is %+v", contest.Contestants)
	}
}
