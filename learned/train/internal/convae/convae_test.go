package convae_test

import (
	"bytes"
	"image"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func TestFlatMethodsForecastAnOrbit(t *testing.T) {
	const steps = 6
	for _, model := range []train.Model{{Encoder: convae.CpAEName, FilterPenalty: new(3e-4), Flat: convae.Flat{LargeFilters: convae.LargeFilters{LargeLayers: 1}}}, {Dynamics: dynamics.HybridKind}} {
		model.Width, model.Latent, model.Horizon = 16, 4, 8
		twin, clip := traintest.Fit(t, recipetest.Orbits(), model, train.Options{Effort: 0.025}).NewTwin(), recipetest.Orbit{Phase: 0.4}
		forecast := clip.Frame(0)
		err := twin.ResetFrames([]image.Image{clip.Frame(0), clip.Frame(1)})
		if err != nil || twin.Step(steps, nil) != nil || twin.OutputFrame(forecast) != nil {
			t.Fatal("the forecast failed: ", err)
		}
		miss := func(img *image.RGBA) (sum float64) {
			for i, level := range clip.Frame(1 + steps).Pix {
				sum += math.Pow(float64(level)-float64(img.Pix[i]), 2)
			}
			return sum
		}
		// Drawing nothing would score a half.
		if share := miss(forecast) / miss(clip.Frame(1)); share > 0.1 {
			t.Errorf("%s%s: the forecast has %.2g of the frozen frame's error", model.Encoder, model.Dynamics, share)
		}
	}
}

func TestSharingAnAutoencoderChangesNothing(t *testing.T) {
	file := func(dynamics, journal string) (content []byte, trained bool) {
		options := train.Options{Effort: 0.002, EncoderJournal: journal, Progress: func(p train.Progress) {
			trained = trained || p.Stage == "learning the autoencoder"
		}}
		var b bytes.Buffer
		if _, err := traintest.Fit(t, recipetest.Orbits(), train.Model{Encoder: convae.PlainName, Dynamics: dynamics, VAE: train.VAE{Horizon: 1}}, options).WriteTo(&b); err != nil {
			t.Fatal(err)
		}
		return b.Bytes(), trained
	}
	journal := filepath.Join(t.TempDir(), "journal")
	file(dynamics.LinearKind, journal)
	alone, trainedAlone := file(dynamics.DecayKind, "")
	if shared, trained := file(dynamics.DecayKind, journal); trained || !trainedAlone || !bytes.Equal(shared, alone) {
		t.Errorf("the shared autoencoder was trained again (%v), or gave another model", trained)
	}
}

func TestUnusableFlatSettingsAreRefused(t *testing.T) {
	for want, model := range map[string]train.Model{
		"give 3 numbers":            {Encoder: convae.PlainName, Flat: convae.Flat{Channels: []int{}}},
		"give an even number":       {Encoder: convae.CpAEName, Flat: convae.Flat{LargeFilters: convae.LargeFilters{FilterSize: 7}}},
		"large_layers is 4":         {Encoder: convae.CpAEName, Flat: convae.Flat{LargeFilters: convae.LargeFilters{LargeLayers: 4}}},
		"no use for filter_size":    {Encoder: convae.PlainName, Flat: convae.Flat{LargeFilters: convae.LargeFilters{FilterSize: 8}}},
		"no use for channels":       {Flat: convae.Flat{Channels: []int{8, 8, 8}}},
		"no use for period":         {Encoder: convae.PlainName, Flat: convae.Flat{HybridScheme: convae.HybridScheme{Period: 4}}},
		"no use for the dynamics":   {Encoder: "cpae", Dynamics: dynamics.HybridKind},
		"no use for filter_penalty": {Encoder: convae.PlainName, FilterPenalty: new(1.0)},
		"no use for keypoints":      {Encoder: convae.PlainName, Keypoints: 2},
		"no use for volume_penalty": {Dynamics: dynamics.HybridKind, Flat: convae.Flat{VolumePenalty: new(1.0)}},
	} {
		if _, err := train.Fit(t.Context(), dataset.HoldOut(recipetest.Orbits()), model, train.Options{Device: "cpu"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
