package experiments

import (
	"bytes"
	"testing"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/internal/baseline"
	"github.com/doppel/doppel/learned"
)

func bundled(t *testing.T, name string) (*trial, *learned.Model) {
	t.Helper()
	tr, err := newTrial(cell{scenario: name}, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	file, _ := assets.Model(name)
	model, err := learned.Read(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return tr, model
}

func TestBundledBurgersHasAQuarterOfThePublishedError(t *testing.T) {
	tr, model := bundled(t, "burgers")
	system, _ := tr.burgers()
	path, err := unroll(model, baseline.Solution(system, 0), baseline.Steps)
	if err != nil {
		t.Fatal(err)
	}
	for i, published := range publishedVAE {
		at := float64(i+1) * baseline.Interval
		if got := baseline.RelativeError(path[i+1], baseline.Solution(system, at)); !(got <= float64(published)/4) {
			t.Errorf("at t = %g the error is %g, and the published one %g", at, got, published)
		}
	}
}

func TestBundledBurgersTrustsTheEndOfItsRuns(t *testing.T) {
	tr, model := bundled(t, "burgers")
	system, _ := tr.burgers()
	twin := model.NewTwin()
	if err := twin.Reset(baseline.Solution(system, 1).RawRowView(baseline.Alphas / 2)); err != nil || twin.Distance() > 1 {
		t.Errorf("the distance is %g, or %v", twin.Distance(), err)
	}
}

func TestBundledPointModelsBeatThePublishedErrors(t *testing.T) {
	exact := map[string]Number{"torus": 0.0638, "klein": 0.0535}
	for _, s := range surfaces {
		tr, model := bundled(t, s.scenario)
		test, err := newPointTest(tr)
		if err != nil {
			t.Fatal(err)
		}
		errs, err := test.errors(reconstruct(model), addedNoise)
		if err != nil {
			t.Fatal(err)
		}
		for i, published := range s.published[0][3:] {
			if !(errs[i] < published) {
				t.Errorf("%s at σ = %g: the error is %g, and the published one %g", s.name, addedNoise[i], errs[i], published)
			}
		}
		if !(errs[0] <= 1.02*exact[s.name]) {
			t.Errorf("%s: the error is %g, and that of exact projection %g", s.name, errs[0], exact[s.name])
		}
	}
}
