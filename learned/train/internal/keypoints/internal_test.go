package keypoints

import (
	"errors"
	"image"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/record/recordtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCpAELearnsAnOrbitFromPixels(t *testing.T) {
	j := recipe.NewJob(t.Context(), dataset.HoldOut(recipetest.Orbits()), &fit.Trainer{Effort: 0.2}, recipe.Watchers{})
	d := must(must(must(must(Begin(j, must(footage.Read(j)), Options{})).Finish()).WithMotion(j)).Model())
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

	t.Run("it reports one point, which is on the spot", func(t *testing.T) {
		twin, clip, point := model.NewTwin(), recipetest.Orbit{Phase: 0.4}, make([]float64, 2)
		if err := errors.Join(twin.ResetFrames([]image.Image{clip.Frame(0), clip.Frame(1)}), twin.Keypoints(point)); err != nil {
			t.Fatal(err)
		}
		if sin, cos := math.Sincos(0.65); math.Hypot(point[0]-12-7*cos, point[1]-8-4*sin) > 0.5 {
			t.Errorf("the point is at %v, want %.2f, %.2f", point, 12+7*cos, 8+4*sin)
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

func TestACoderKeepsItsCoverWhenAnotherIsMadeOfIt(t *testing.T) {
	j := recipe.NewJob(t.Context(), dataset.HoldOut(recipetest.Orbits()), &fit.Trainer{Effort: 1e-9}, recipe.Watchers{})
	plain := must(must(Begin(j, must(footage.Read(j)), Options{Keypoints: 1, Width: 8})).Finish())
	plain.textures, plain.painter.Cover = []vision.Texture{{}}, vision.Cover{Tiles: plain.painter.Tiles(), Segments: []int{0}}
	if must(plain.WithMotion(j)); plain.painter.Cover.Tiles != plain.painter.Tiles() {
		t.Errorf("its cover has become %+v", plain.painter.Cover)
	}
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
		if coordinates, err := principalCoordinates(keypoints, false); err != nil || coordinates.dimension != c.dimension {
			t.Errorf("%s: %d dimensions and the error %v; want %d", c.name, coordinates.dimension, err, c.dimension)
		}
		if got := alongCurve(keypoints); got != c.alongCurve {
			t.Errorf("%s: along a curve is %v", c.name, got)
		}
	}
}

func TestTheRiseOfALoadIsKeptToShowItsBarUnlessNoiseHidesIt(t *testing.T) {
	for _, c := range []struct {
		showBars  bool
		noise     float64
		dimension int
	}{{false, 0.002, 2}, {true, 0.002, 3}, {true, 0.007, 2}} {
		rng := rand.New(rand.NewPCG(1, 2))
		keypoints := poses(2000, func(a, b float64) []float64 {
			sin, cos := math.Sincos(0.5 * math.Sin(b))
			return []float64{math.Sin(a) / 2, c.noise * rng.NormFloat64(), math.Sin(a)/2 + sin, cos}
		})
		if got := must(principalCoordinates(keypoints, c.showBars)).dimension; got != c.dimension {
			t.Errorf("%+v: got %d dimensions", c, got)
		}
	}
}

func TestTheCodeOfAWideSwingIsItsAngle(t *testing.T) {
	angles := poses(500, func(a, _ float64) []float64 { return []float64{math.Sin(a)} })
	bobs := poses(500, func(a, _ float64) []float64 { return []float64{2 * math.Sin(math.Sin(a)), 2 * math.Cos(math.Sin(a))} })
	c := must(arcCoordinates(bobs, must(principalCoordinates(bobs, false))))
	if c.dimension != 1 {
		t.Fatalf("the code has %d numbers", c.dimension)
	}
	codes := must(fit.Map(c.project, bobs))
	if miss := untold(codes, angles); miss > 1e-3 {
		t.Errorf("the code is off a multiple of the angle by %.2g rad", miss)
	}
	if miss := numeric.SquaredDistance(must(fit.Map(c.unproject, codes)).Floats, bobs.Floats); miss > 1e-3 {
		t.Errorf("the bobs come back with squared errors of %.2g in all", miss)
	}
}

func TestTheCodeOfABallIsSquareToTheWallsOfATiltedBox(t *testing.T) {
	const frames = 200
	// The ball meets a side every 40 frames. With a flight of 24, every fifth bounce is in a corner.
	for _, flight := range []float64{23.7, 24} {
		tilt, ball, height := cmplx.Rect(1, 0.4), &numeric.Table{Width: 2}, &numeric.Table{Width: 1}
		for k := range frames {
			phase := math.Mod(float64(k)/flight, 1)
			z := complex(math.Abs(math.Remainder(float64(k)/40, 2)), 4*phase*(1-phase))
			ball.Floats, height.Floats = append(ball.Floats, float32(real(z*tilt)), float32(imag(z*tilt))), append(height.Floats, float32(imag(z)))
		}
		c := must(must(principalCoordinates(ball, false)).squareToWalls(ball, dataset.Range(0, frames-2)))
		gains := linearMap(must(fit.Map(c.project, ball)), height).Matrix.Values
		if ratio := math.Abs(float64(gains[0] / gains[1])); min(ratio, 1/ratio) > 0.002 {
			t.Errorf("with a flight of %v frames the height is %v times the code, want a multiple of one of its numbers", flight, gains)
		}
	}
}

func TestMarksLieOnThePartsAndAreNoMoreThanTheyNeed(t *testing.T) {
	t.Run("a cart and its load", func(t *testing.T) {
		wantTwoMarks(t, func(a, b float64) (cart, load complex128) {
			return complex(2*math.Sin(a), -1), complex(2*math.Sin(a), -1) + cmplx.Rect(2, math.Pi/2+math.Sin(b))
		})
	})
	t.Run("two bodies that mirror each other", func(t *testing.T) {
		wantTwoMarks(t, func(a, _ float64) (complex128, complex128) { return cmplx.Rect(1, a), cmplx.Rect(-1.5, a) })
	})
}

// wantTwoMarks has three keypoints hover round one part, and two round another.
func wantTwoMarks(t *testing.T, parts func(a, b float64) (cart, load complex128)) {
	keypoints := poses(200, func(a, b float64) (row []float64) {
		cart, load := parts(a, b)
		for _, z := range []complex128{cart + 0.5, cart - 0.6i, cart - 0.4, load + 0.5i, load - 0.3} {
			row = append(row, real(z), imag(z))
		}
		return row
	})
	moving := poses(200, func(a, b float64) []float64 {
		cart, load := parts(a, b)
		row := make([]float64, 2*movingPixels)
		for i := range movingPixels {
			z := []complex128{cart, load}[i%2] + cmplx.Rect(0.1, 2*math.Pi*float64(i)/movingPixels)
			row[i], row[movingPixels+i] = real(z), imag(z)
		}
		return row
	})
	marks := findMarks(keypoints, moving)
	if len(marks) != 2 {
		t.Fatalf("got %d marks, want 2", len(marks))
	}
	for _, mark := range marks {
		if gap := math.Sqrt(slices.Min(squaredDistances(affine(mark, keypoints.Row(0)), moving.Row(0)))); math.Abs(gap-0.1) > 0.02 {
			t.Errorf("a mark is %.2g from the rim of a part, want it at the centre, 0.1 from that", gap)
		}
	}
}

func TestATextureTurnsWithItsPart(t *testing.T) {
	backdrop := vision.Backdrop{Size: image.Pt(32, 24), Contrast: 1}
	xs, ys := backdrop.Axes(1)
	// A striped patch goes round the picture's centre, and keeps one side towards it.
	stripes := func(at, centre complex128) float32 {
		z := (at - centre) / centre
		return float32(math.Sin(4*real(z)+2*imag(z)) * math.Exp(-3*cmplx.Abs(z*z)))
	}
	l := &leftover{backdrop: backdrop, keypoints: poses(100, func(a, _ float64) []float64 { return []float64{1.2 * math.Cos(a), 1.2 * math.Sin(a)} })}
	for i := range l.keypoints.Len() {
		var pixels []missedPixel
		for _, y := range ys {
			for _, x := range xs {
				k := l.keypoints.Row(i)
				pixels = append(pixels, missedPixel{complex(x, y), [3]float32{0, stripes(complex128(complex(x, y)), complex128(complex(k[0], k[1])))}, 1})
			}
		}
		l.pixels = append(l.pixels, pixels)
	}
	texture := vision.Texture{Pose: beside(keypoint(0, 2), nets.Dense{Matrix: nets.Zeros(2, 2), Bias: nets.Zeros(2)}), Side: 32, Colours: make([]float32, 3*32*32)}
	for range 3 {
		l.improve(texture)
	}
	draw := must(fit.Compile(nil, fit.Unary(func(s *nets.Scope, k *graph.Node) *graph.Node { return texture.Apply(s, backdrop, k) }), []int{1, 2}))
	picture := draw.Call([]float32{0.72, -0.96})
	for i := range len(xs) * len(ys) {
		want := stripes(complex128(complex(xs[i%len(xs)], ys[i/len(xs)])), 0.72-0.96i)
		if miss := math.Abs(float64(picture[3*i+1] - want)); miss > 0.08 || picture[3*i] != 0 {
			t.Fatalf("pixel %d is %v, want a green of %v", i, picture[3*i:][:3], want)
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
