package keypoints

import (
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/record/recordtest"
)

func TestCpAELearnsAnOrbitFromPixels(t *testing.T) {
	d, err := Fit(recipe.NewJob(t.Context(), dataset.HoldOut(recipetest.Orbits()), &fit.Trainer{Effort: 0.2}, recipe.Watchers{}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	model, err := d.Build()
	if err != nil {
		t.Fatal(err)
	}

	t.Run("its forecast is good for two turns", func(t *testing.T) {
		const steps = 60
		twin, clip := model.NewTwin(), recipetest.Orbit{Phase: 0.4}
		forecast := clip.Frame(0)
		if err := errors.Join(twin.ResetFrames([]image.Image{clip.Frame(0), clip.Frame(1)}), twin.Step(steps, nil), twin.OutputFrame(forecast)); err != nil {
			t.Fatal(err)
		}
		if share := score.PixelMSE(forecast, clip.Frame(1+steps)) / score.PixelMSE(clip.Frame(1), clip.Frame(1+steps)); share > 0.05 {
			t.Errorf("the forecast has %.2g of the frozen frame's error", share)
		}
		if allocations := testing.AllocsPerRun(100, func() { _ = twin.Step(0.5, nil) }); allocations != 0 {
			t.Errorf("Step allocates %v times", allocations)
		}
	})

	t.Run("its codes are those that it embeds", func(t *testing.T) {
		recipetest.WantCodes(t, model, dataset.HoldOut(recipetest.Orbits()), d.Codes)
	})

	t.Run("its tapes match GoMLX", func(t *testing.T) {
		match := func(fn fit.Graph, shapes ...[]int) {
			t.Helper()
			recordtest.Match(t, func(g *graph.Graph, in []*graph.Node) []*graph.Node { return fn(nets.NewScope(g, nil, nil), in) }, shapes...)
		}
		// The arguments are noise from −1 to 1. A little of it goes on top of two real frames.
		var frames []float32
		for i := range 2 {
			picture := make([]float32, d.Header.Framing.PictureLen())
			d.Header.Framing.NewResampler().Shrink(picture, recipetest.Orbit{}.Frame(i))
			frames = append(frames, picture...)
		}
		pair, state := d.ObservationShape(2), []int{1, d.Header.State}
		match(func(s *nets.Scope, noise []*graph.Node) []*graph.Node {
			return d.Encode(s, []*graph.Node{graph.Add(s.Const(frames, pair...), graph.MulScalar(noise[0], 0.01))})
		}, pair)
		match(d.Step, state, []int{1})
		match(d.Jacobian, state, []int{1})
		match(d.OfCode(d.Decode), state)
	})
}

// poses tabulates the keypoints of n random poses of up to two angles.
func poses(n int, keypoints func(a, b float64) []float64) *numeric.Table {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = keypoints(2*math.Pi*rng.Float64(), 2*math.Pi*rng.Float64())
	}
	return numeric.SingleRows(rows)
}

func TestCodeKeepsTheComponentsThatTellPosesApart(t *testing.T) {
	for _, c := range []struct {
		name       string
		keypoints  func(a, b float64) []float64
		dimension  int
		alongCurve bool
	}{
		{"a gentle arc", func(a, _ float64) []float64 { return []float64{math.Sin(a / 20), math.Cos(a / 20), 1, 1} }, 1, true},
		{"a thin loop", func(a, _ float64) []float64 { return []float64{math.Sin(a), 0.08 * math.Cos(a), 1, 1} }, 2, true},
		{"two links and a point between", func(a, b float64) []float64 {
			x, y := math.Sin(a), math.Cos(a)
			return []float64{x, y, x / 2, y / 2, x + math.Sin(b), y + math.Cos(b)}
		}, 4, false},
	} {
		keypoints := poses(2000, c.keypoints)
		if coordinates, err := principalCoordinates(keypoints); err != nil || coordinates.dimension != c.dimension {
			t.Errorf("%s: %d dimensions and the error %v; want %d", c.name, coordinates.dimension, err, c.dimension)
		}
		if got := alongCurve(keypoints); got != c.alongCurve {
			t.Errorf("%s: along a curve is %v", c.name, got)
		}
	}
}

func TestLinkageIsFoundFromBarsThatPointEitherWay(t *testing.T) {
	// A long bar turns about (0.3, −0.2). A short one hangs from its end, close to its own middle.
	rng := rand.New(rand.NewPCG(2, 2))
	free := poses(200, func(a, b float64) []float64 {
		long, short := complex(2*math.Cos(a), 2*math.Sin(a)), complex(1.4*math.Cos(b), 1.4*math.Sin(b))
		either := func(z complex128) complex128 { return z * complex(float64(1-2*rng.IntN(2)), 0) }
		var row []float64
		for _, z := range []complex128{0.3 - 0.2i + 0.5*long, 0.3 - 0.2i - 0.5*long + 0.1*short, either(long), either(short)} {
			row = append(row, real(z), imag(z))
		}
		return row
	})
	levers, _ := findLinkage(free, rng)
	for i, gain := range levers.Gains.Values {
		levers.Gains.Values[i] = max(gain, -gain)
	}
	got, want := slices.Concat(levers.Gains.Values, levers.Offsets.Values), []float32{0.5, 0, 0.5, 0.1, 0.3, -0.2, 0.3, -0.2}
	if numeric.SquaredDistance(got, want) > 1e-6 {
		t.Errorf("the gains and the pivot are %v, want %v", got, want)
	}
}
