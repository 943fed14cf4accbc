package kernel

import "github.com/doppel/doppel/learned/train/internal/recipe"

// fineField is an error on a field's code that is not worth lessening, since the code itself leaves about as much.
const fineField = 5e-4

// cubicSize is the functions that a cubic begins with. The late components of a field's code matter through their
// products, and a cubic that lacks some may seem useless, so it has all if they are not too many.
func cubicSize(t *recipe.Table) int {
	n, most := len(t.Series.Outputs)+len(t.Series.Inputs), manyFunctions
	if t.Quick {
		most /= 2
	}
	if all := (n + 1) * (n + 2) * (n + 3) / 6; t.IsOfField() && all <= most && 4*all <= t.Series.Len() {
		return max(all, fewFunctions)
	}
	return fewFunctions
}

// floorOf is the least ridge. A few runs are a few lines through a field's code, which a held-out run on the same
// grid of parameters hardly leaves. With less, a map is exact on those lines and wild between them.
func floorOf(t *recipe.Table) float64 {
	if t.IsOfField() {
		return 3e-9
	}
	return 0
}
