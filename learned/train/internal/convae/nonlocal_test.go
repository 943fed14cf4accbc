package convae

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// bruteForceJ sums (Wᵢ − Wⱼ)²·k(i, j) over every pair of cells of every filter, with its margin of zeros.
func bruteForceJ(n vision.Nonlocal, filters *nets.Weight) (sum float64) {
	side, count := filters.Shape[0], filters.Shape[2]*filters.Shape[3]
	at := func(filter, y, x int) float64 {
		if min(x, y) < 0 || max(x, y) >= side {
			return 0
		}
		return float64(filters.Values[(y*side+x)*count+filter])
	}
	padded := side + 2*n.Margin
	for filter := range count {
		for i := range padded * padded {
			for j := range padded * padded {
				i1, i2, j1, j2 := i/padded-n.Margin, i%padded-n.Margin, j/padded-n.Margin, j%padded-n.Margin
				difference := at(filter, i1, i2) - at(filter, j1, j2)
				sum += difference * difference * math.Exp(-float64((i1-j1)*(i1-j1)+(i2-j2)*(i2-j2))/n.Reach)
			}
		}
	}
	return sum
}

func ofFilters(t *testing.T, f nets.Mapping, filters *nets.Weight) float64 {
	t.Helper()
	compiled, err := fit.Compile(nil, fit.Unary(func(s *nets.Scope, w *graph.Node) *graph.Node { return graph.Reshape(f(s, w), 1) }), filters.Shape)
	if err != nil {
		t.Fatal(err)
	}
	return float64(compiled.Call(filters.Values)[0])
}

func TestNonlocalPenaltyIsTheDoubleSum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, n := range []vision.Nonlocal{vision.PublishedNonlocal, {Reach: 10}, {Reach: 0.7, Margin: 1}, {Reach: 50, Margin: 5}} {
		for _, side := range []int{2, 5, 12} {
			filters := nets.Normal(rng, 1, side, side, 2, 3)
			if got, want := ofFilters(t, n.Penalty, filters), bruteForceJ(n, filters); math.Abs(got-want) > 1e-5*want {
				t.Errorf("%+v on filters of %d: J is %v, and by brute force %v", n, side, got, want)
			}
		}
	}
}

func TestRoughnessSeesShapeAndNotSize(t *testing.T) {
	const side = 12
	bump, faint := nets.Zeros(side, side, 1, 1), nets.Zeros(side, side, 1, 1)
	for i := range bump.Values {
		bump.Values[i] = float32(math.Sin(math.Pi*(float64(i/side)+0.5)/side) * math.Sin(math.Pi*(float64(i%side)+0.5)/side))
		faint.Values[i] = bump.Values[i] / 100
	}
	smooth, noise := ofFilters(t, vision.PublishedNonlocal.Roughness, bump), ofFilters(t, vision.PublishedNonlocal.Roughness, nets.Normal(rand.New(rand.NewPCG(1, 0)), 1, side, side, 8, 8))
	if scaled := ofFilters(t, vision.PublishedNonlocal.Roughness, faint); math.Abs(scaled-smooth) > 1e-5 {
		t.Errorf("shrinking a filter changes its roughness from %v to %v", smooth, scaled)
	}
	if smooth > 0.25 || math.Abs(noise-1) > 0.15 {
		t.Errorf("a bump has roughness %v, and noise %v", smooth, noise)
	}
}
