package keypoints_test

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

func TestFramesResumeToTheSameModelOnAnyCores(t *testing.T) {
	// learn is interrupted when it reaches a stage, and returns the model's file.
	learn := func(options train.Options, stopAt string) ([]byte, error) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		options.Effort, options.Device = 0.03, "cpu"
		options.Progress = func(p train.Progress) {
			if p.Stage == stopAt {
				stop()
			}
		}
		model, err := train.Fit(ctx, dataset.HoldOut(recipetest.Orbits()), train.Model{Keypoints: 1, Width: 16}, options)
		return recipetest.FileOf(t, model), err
	}
	journal := filepath.Join(t.TempDir(), "journal")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	whole, err := learn(train.Options{}, "never")
	if err != nil {
		t.Fatal(err)
	}
	runtime.GOMAXPROCS(5)
	part, err := learn(train.Options{Journal: journal}, "learning the motion")
	if !errors.Is(err, context.Canceled) || len(part) == 0 || bytes.Equal(part, whole) {
		t.Fatalf("an interrupted training gave %d bytes and the error %v; want an unfinished model", len(part), err)
	}
	resumed, err := learn(train.Options{Journal: journal, Resume: true}, "never")
	if err != nil || !bytes.Equal(resumed, whole) {
		t.Errorf("the resumed training gave another model, and the error %v", err)
	}
	if _, err := learn(train.Options{Journal: journal, Resume: true, Seed: 1}, "never"); err == nil {
		t.Error("resumed a training of another seed")
	}
}

func TestAShortClipTakesInputs(t *testing.T) {
	clips := recipetest.Orbits()
	clips.Runs, clips.Inputs = clips.Runs[:7], []dataset.Column{{Name: "u"}}
	for i := range clips.Runs {
		clips.Runs[i].Inputs = dataset.Table{Columns: 1, Values: clips.Runs[i].Times}
	}
	model := traintest.Fit(t, clips, train.Model{Keypoints: 1, Dynamics: "state-space"}, train.Options{Effort: 1e-9})
	if inputs := model.Info().Inputs; len(inputs) != 1 {
		t.Errorf("got the inputs %v, want one", inputs)
	}
}

func TestBarelyTrainedManifoldModelCanBeSaved(t *testing.T) {
	model := traintest.Fit(t, recipetest.Orbits(), train.Model{Keypoints: 3, Width: 16, LatentSpace: vae.LatentSpace{Manifold: "torus"}}, train.Options{Effort: 1e-9})
	if info := model.Info(); info.Encoder != vae.Name || info.Code != 4 {
		t.Errorf("got a %s with a code of %d, want a VAE with 4", info.Encoder, info.Code)
	}
}
