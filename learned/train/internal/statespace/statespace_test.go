package statespace_test

import (
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

// response is the exact output of z′ = pole·z + u(t − delay), y = Σ Re z + direct·u, from rest.
func response(delay int, direct float64, poles ...complex128) func([]float64) []float64 {
	return func(u []float64) []float64 {
		y := make([]float64, len(u))
		for _, pole := range poles {
			z, kept := 0i, cmplx.Exp(pole)
			for k := delay; k < len(u); k++ {
				y[k] += real(z)
				z = kept*z + (kept-1)/pole*complex(u[k-delay], 0)
			}
		}
		for k := range y {
			y[k] += direct * u[k]
		}
		return y
	}
}

func identify(t *testing.T, set dataset.Set, settings train.StateSpace) (model *learned.Model, found string) {
	t.Helper()
	model = traintest.Fit(t, set, train.Model{Dynamics: "state-space", StateSpace: settings}, train.Options{})
	contest, err := train.ContestOf(model)
	if err != nil {
		t.Fatal(err)
	}
	return model, contest.Contestants[contest.Winner].Detail
}

func TestTheStructureIsFoundThroughNoise(t *testing.T) {
	const noise = 0.02
	for want, system := range map[string]func([]float64) []float64{
		"order 1, u delayed 17 s": response(17, 0, -0.2),
		"order 1, feed-through":   response(0, -3, -0.2),
		"order 6":                 response(0, 0, -0.02+0.3i, -0.03+0.9i, -0.05+2i),
	} {
		model, found := identify(t, recipetest.Driven(recipetest.Levels(1, 1200, 4), noise, system), train.StateSpace{})
		if found != want {
			t.Errorf("found %q, want %q", found, want)
		}
		if e := recipetest.FreeRunError(t, model, recipetest.Driven(recipetest.Levels(2, 500, 9), 0, system).Runs[0], 100); e > noise/3 {
			t.Errorf("%s: the error is %.2g, where the noise was %v", want, e, noise)
		}
	}
}

func TestOrder64CanBeForced(t *testing.T) {
	var poles []complex128
	for k := range 32 {
		poles = append(poles, complex(-0.02, 0.09*float64(k+1)))
	}
	system := response(0, 0, poles...)
	model, found := identify(t, recipetest.Driven(recipetest.Levels(1, 2500, 1), 0, system), train.StateSpace{Order: 64, FeedThrough: new(false), Delays: []float64{0}})
	if e := recipetest.FreeRunError(t, model, recipetest.Driven(recipetest.Levels(2, 500, 1), 0, system).Runs[0], 300); found != "order 64" || e > 0.01 {
		t.Errorf("found %q, with an error of %.2g", found, e)
	}
}

func TestAPlantAtRestStaysThereFromOneRow(t *testing.T) {
	const level, gain = 0.6, 1/0.05 + 1/0.4
	model, _ := identify(t, recipetest.Driven(recipetest.Levels(1, 800, 30), 0, response(5, 0, -0.05, -0.4)), train.StateSpace{})
	rest := recipetest.Driven([]float64{level}, 0, func([]float64) []float64 { return []float64{gain * level} }).Runs[0]
	for _, steps := range []int{3, 10, 100} {
		recipetest.WantNear(t, "the output", recipetest.CarriedOn(t, model, rest, steps, 1, level)[0], gain*level, 0.02)
	}
}

func TestAnIntegratorGoesOn(t *testing.T) {
	model, _ := identify(t, recipetest.Driven(recipetest.Levels(1, 600, 10), 0, response(0, 0, -1e-9)), train.StateSpace{})
	rest := recipetest.Driven([]float64{0}, 0, func([]float64) []float64 { return []float64{0} }).Runs[0]
	recipetest.WantNear(t, "the integral", recipetest.CarriedOn(t, model, rest, 2000, 1, 0.5)[0], 1000, 5)
}

func TestSettingsThatCannotBeMetAreRefused(t *testing.T) {
	data := dataset.HoldOut(recipetest.Driven(recipetest.Levels(1, 60, 4), 0, response(0, 0, -0.2)))
	for want, settings := range map[string]train.StateSpace{
		"one for each of the 1 inputs": {Delays: []float64{1, 2}},
		"longer than the recordings":   {Delays: []float64{100}},
		"from 0 up":                    {Delays: []float64{math.NaN()}},
		"order is 1000":                {Order: 1000},
	} {
		if _, err := train.Fit(t.Context(), data, train.Model{StateSpace: settings}, train.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestFeedThroughNeedsAnInput(t *testing.T) {
	data := dataset.HoldOut(recipetest.SignalSet(60, 1, math.Sin))
	if _, err := train.Fit(t.Context(), data, train.Model{StateSpace: train.StateSpace{FeedThrough: new(true)}}, train.Options{}); err == nil || !strings.Contains(err.Error(), "no inputs") {
		t.Errorf("got %v, want a refusal", err)
	}
}

// The search shortens its windows to a quarter, which of three rows leaves none.
func TestManyOutputsInRunsOfThreeRowsAreFitted(t *testing.T) {
	var runs [][][]float64
	for i := range 28 {
		var rows [][]float64
		for k := range 3 {
			row := make([]float64, 8)
			for j := range row {
				row[j] = float64((i-13)*(j+1)) * math.Pow(0.8, float64(k))
			}
			rows = append(rows, row)
		}
		runs = append(runs, rows)
	}
	model := traintest.Fit(t, recipetest.TableSet(1, runs...), train.Model{Dynamics: "state-space"}, train.Options{})
	output, _ := recipetest.FreeRun(t, model, runs[20][0], 2, nil)
	recipetest.WantNear(t, "the first output after two rows", output[0], runs[20][2][0], 1e-3)
}
