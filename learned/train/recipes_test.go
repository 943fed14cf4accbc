package train

import (
	"errors"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

func TestSettingsOfOtherEncodersAreRefused(t *testing.T) {
	if _, err := recipeFor(Model{Encoder: keypoints.Name, LatentSpace: vae.LatentSpace{Manifold: "torus"}}, recipetest.Orbits()); err == nil || !strings.Contains(err.Error(), "manifold") {
		t.Errorf("a CpAE on a torus: got %v", err)
	}
	if _, err := recipeFor(Model{VAE: VAE{Horizon: 4, Jitter: 1}}, recipetest.Orbits()); err == nil || !strings.Contains(err.Error(), "no use for jitter") {
		t.Errorf("a CpAE with a VAE's jitter: got %v", err)
	}
	if _, err := recipeFor(Model{Keypoints: 2}, dataset.Set{Runs: []dataset.Run{{Times: []float64{0}}}}); err == nil || !strings.Contains(err.Error(), "keypoints") {
		t.Errorf("keypoints of a table: got %v", err)
	}
}

func TestDecayRefusesInputsWithAnyEncoder(t *testing.T) {
	for _, set := range []dataset.Set{recipetest.ShortLogs(8, 2), recipetest.Orbits()} {
		set.Inputs = []dataset.Column{{Name: "u"}}
		if _, err := recipeFor(Model{Dynamics: dynamics.DecayKind}, set); !errors.Is(err, dynamics.ErrDrivenDecay) {
			t.Errorf("got %v, want %v", err, dynamics.ErrDrivenDecay)
		}
	}
}
