package experiments

import (
	"slices"
	"testing"
)

func TestFeaturesKeepWithinTheTheoremsBound(t *testing.T) {
	for _, m := range rigidMotions {
		amounts, byLayer := m.changes(128)
		for l, changes := range byLayer {
			// A bound that the first layer comes nowhere near would hold whatever the network did.
			if share := m.shareOfBound(l+1, amounts, changes); share > 1 || l == 0 && share < 0.4 {
				t.Errorf("%s with L* = %d reaches %.3f of its bound", m.name, l+1, share)
			}
		}
	}
}

func TestOnlyFiltersThatGrowKeepLatentChangeBounded(t *testing.T) {
	cells := continuityCells()
	trial, err := newTrial(cells[slices.IndexFunc(cells, func(c cell) bool { return c.name == filterCell })], t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	m, err := trial.measure(t.Context(), trial)
	if err != nil {
		t.Fatal(err)
	}
	// From the second resolution to the last, pixels shrink eightfold.
	for name, limits := range map[string][2]Number{"fixed": {6, 10}, "growing": {0, 1}, "smooth": {0.8, 1.25}} {
		if growth := m[name][len(resolutions)-1] / m[name][1]; !(growth > limits[0] && growth < limits[1]) {
			t.Errorf("with the %s filter, latent change over Δt grows %.2f times", name, growth)
		}
	}
}

func TestEveryCellLoadsUnderItsOwnName(t *testing.T) {
	for name, e := range experiments {
		seen := map[string]bool{}
		for _, c := range e.cells() {
			if _, err := newTrial(c, t.TempDir(), e.sets); err != nil || seen[c.name] {
				t.Errorf("%s: cell %s is repeated, or does not load: %v", name, c.name, err)
			}
			seen[c.name] = true
		}
	}
}
