package train

import (
	"bytes"
	"context"
	"errors"
	"image"
	"iter"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/record/recordtest"
)

func TestCpAELearnsAnOrbitFromPixels(t *testing.T) {
	j, err := newJob(t.Context(), dataset.HoldOut(orbits()), Model{}, Options{Effort: 0.2})
	if err != nil {
		t.Fatal(err)
	}
	d, err := fitCpAE(j)
	if err != nil {
		t.Fatal(err)
	}
	model, err := d.model()
	if err != nil {
		t.Fatal(err)
	}

	t.Run("its forecast is good for two turns", func(t *testing.T) {
		const steps = 60
		twin, clip := model.NewTwin(), orbit{0.4}
		forecast := clip.frame(0)
		if err := errors.Join(twin.ResetFrames([]image.Image{clip.frame(0), clip.frame(1)}), twin.Step(steps, nil), twin.OutputFrame(forecast)); err != nil {
			t.Fatal(err)
		}
		if share := score.PixelMSE(forecast, clip.frame(1+steps)) / score.PixelMSE(clip.frame(1), clip.frame(1+steps)); share > 0.05 {
			t.Errorf("the forecast has %.2g of the frozen frame's error", share)
		}
		if allocations := testing.AllocsPerRun(100, func() { _ = twin.Step(0.5, nil) }); allocations != 0 {
			t.Errorf("Step allocates %v times", allocations)
		}
	})

	t.Run("its tapes match GoMLX", func(t *testing.T) {
		match := func(fn fit.Graph, shapes ...[]int) {
			t.Helper()
			recordtest.Match(t, func(g *graph.Graph, in []*graph.Node) []*graph.Node { return fn(nets.NewScope(g, nil, nil), in) }, shapes...)
		}
		// The arguments are noise from −1 to 1. A little of it goes on top of two real frames.
		var frames []float32
		for i := range 2 {
			picture := make([]float32, d.header.Framing.PictureLen())
			d.header.Framing.NewResampler().Shrink(picture, orbit{}.frame(i))
			frames = append(frames, picture...)
		}
		pair, state := d.observationShape(2), []int{1, d.header.State}
		match(func(s *nets.Scope, noise []*graph.Node) []*graph.Node {
			return d.encode(s, []*graph.Node{graph.Add(s.Const(frames, pair...), graph.MulScalar(noise[0], 0.01))})
		}, pair)
		match(d.step, state, []int{1})
		match(d.jacobian, state, []int{1})
		match(d.ofCode(d.decode), state)
	})
}

func TestFramesResumeToTheSameModel(t *testing.T) {
	// train is interrupted when it reaches a stage, and returns the model's file.
	train := func(options Options, stopAt string) ([]byte, error) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		options.Effort, options.Device = 0.03, "cpu"
		options.Progress = func(p Progress) {
			if p.Stage == stopAt {
				stop()
			}
		}
		model, err := Fit(ctx, dataset.HoldOut(orbits()), Model{Keypoints: 1}, options)
		return fileOf(t, model), err
	}
	journal := filepath.Join(t.TempDir(), "journal")
	whole, err := train(Options{}, "never")
	if err != nil {
		t.Fatal(err)
	}
	part, err := train(Options{Journal: journal}, "learning the motion")
	if !errors.Is(err, context.Canceled) || len(part) == 0 || bytes.Equal(part, whole) {
		t.Fatalf("an interrupted training gave %d bytes and the error %v; want an unfinished model", len(part), err)
	}
	resumed, err := train(Options{Journal: journal, Resume: true}, "never")
	if err != nil || !bytes.Equal(resumed, whole) {
		t.Errorf("the resumed training gave another model, and the error %v", err)
	}
	if _, err := train(Options{Journal: journal, Resume: true, Seed: 1}, "never"); err == nil {
		t.Error("resumed a training of another seed")
	}
}

func fileOf(t *testing.T, model *learned.Model) []byte {
	var file bytes.Buffer
	if model != nil {
		if _, err := model.WriteTo(&file); err != nil {
			t.Fatal(err)
		}
	}
	return file.Bytes()
}

func TestSettingsOfOtherEncodersAreRefused(t *testing.T) {
	if _, err := recipeFor(Model{Encoder: cpaeEncoder, LatentSpace: LatentSpace{Manifold: "torus"}}, orbits()); err == nil || !strings.Contains(err.Error(), "manifold") {
		t.Errorf("a CpAE on a torus: got %v", err)
	}
	if _, err := recipeFor(Model{VAE: VAE{Horizon: 4, Jitter: 1}}, orbits()); err == nil || !strings.Contains(err.Error(), "no use for jitter") {
		t.Errorf("a CpAE with a VAE's jitter: got %v", err)
	}
	if _, err := recipeFor(Model{Keypoints: 2}, dataset.Set{Runs: []dataset.Run{{Times: []float64{0}}}}); err == nil || !strings.Contains(err.Error(), "keypoints") {
		t.Errorf("keypoints of a table: got %v", err)
	}
}

// poses tabulates the keypoints of n random poses of up to two angles.
func poses(n int, keypoints func(a, b float64) []float64) *fit.Table {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = keypoints(2*math.Pi*rng.Float64(), 2*math.Pi*rng.Float64())
	}
	return singleRows(rows)
}

func TestChartKeepsTheComponentsThatTellPosesApart(t *testing.T) {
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
		if chart, err := principalChart(keypoints); err != nil || chart.dimension != c.dimension {
			t.Errorf("%s: %d dimensions and the error %v; want %d", c.name, chart.dimension, err, c.dimension)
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
	if squaredDistance(got, want) > 1e-6 {
		t.Errorf("the gains and the pivot are %v, want %v", got, want)
	}
}

func TestStrideSpansAnEasyTurnThroughNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, c := range []struct {
		name        string
		turn, noise float64 // radians a row, and a share of the amplitude
		least, most int
	}{{"fast", 0.25, 0, 1, 1}, {"slow and noisy", 0.01, 0.002, 24, 30}, {"only noise", 0, 1, 1, 1}} {
		p := &paths{rows: &fit.Table{Width: 1}, ends: []int{3000}}
		for i := range p.ends[0] {
			p.rows.Floats = append(p.rows.Floats, float32(math.Sin(c.turn*float64(i))+c.noise*rng.NormFloat64()))
		}
		if got := p.stride(); got < c.least || got > c.most {
			t.Errorf("%s: stride %d, want %d to %d", c.name, got, c.least, c.most)
		}
	}
}

func TestBarelyTrainedManifoldModelCanBeSaved(t *testing.T) {
	model := fitSet(t, orbits(), Model{Keypoints: 3, Width: 16, LatentSpace: LatentSpace{Manifold: "torus"}}, Options{Effort: 1e-9})
	if info := model.Info(); info.Encoder != vaeEncoder || info.Code != 4 {
		t.Errorf("got a %s with a code of %d, want a VAE with 4", info.Encoder, info.Code)
	}
}

// halted is the first frame of an orbit, over and over.
type halted struct{ orbit }

func (h halted) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return h.orbit.Read(make([]int, len(indices)))
}

func TestStillHeldOutFramesDoNotChooseCheckpoints(t *testing.T) {
	for frames, replaced := range map[dataset.Frames]bool{orbit{}: false, halted{}: true} {
		set := orbits()
		heldOut := set.With([]dataset.Run{{Times: set.Runs[0].Times, Frames: frames}})
		j, err := newJob(t.Context(), dataset.Split{Train: set, Validation: heldOut}, Model{}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if f, err := readFootage(j); err != nil || (f.validation == f.train) != replaced {
			t.Errorf("%T: want the training frames to stand in: %v; got the error %v", frames, replaced, err)
		}
	}
}
