package train

import (
	"errors"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestDecayRefusesInputsWithAnyEncoder(t *testing.T) {
	for _, set := range []dataset.Set{recipetest.ShortLogs(8, 2), recipetest.Orbits()} {
		set.Inputs = []dataset.Column{{Name: "u"}}
		if _, err := recipeFor(Model{Dynamics: dynamics.DecayKind}, set); !errors.Is(err, dynamics.ErrDrivenDecay) {
			t.Errorf("got %v, want %v", err, dynamics.ErrDrivenDecay)
		}
	}
}
