package render

import (
	"bytes"
	"image"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/doppel/doppel/sim"
)

func chainOf(links int) *sim.Chain {
	return &sim.Chain{Lengths: slices.Repeat([]float64{0.3}, links), Masses: slices.Repeat([]float64{1}, links)}
}

func newScene(t testing.TB, system sim.System, options Options, examples ...[]float64) *Scene {
	t.Helper()
	scene, err := New(system, options, examples)
	if err != nil {
		t.Fatal(err)
	}
	return scene
}

func frameOf(scene *Scene, state ...float64) *image.RGBA {
	frame := scene.NewFrame()
	scene.Draw(frame, state)
	return frame
}

// moments are the area and centroid of white on black.
func moments(frame *image.RGBA) (area float64, centroid Point) {
	for y := range frame.Rect.Dy() {
		for x := range frame.Rect.Dx() {
			cover := float64(frame.RGBAAt(x, y).R) / 255
			area += cover
			centroid = centroid.plus(Point{float64(x) + 0.5, float64(y) + 0.5}.times(cover))
		}
	}
	return area, centroid.times(1 / area)
}

var white = Colour{255, 255, 255}

func TestBarHasItsAreaAndCentreAtAnySize(t *testing.T) {
	for _, size := range []int{48, 128, 301} {
		scene := newScene(t, chainOf(1), Options{Size: size, Scale: 150, Widths: []float64{8}, Colours: []Colour{white}, Background: &Colour{}})
		zoom := float64(size) / 128
		for _, angle := range []float64{0, 0.01, 0.7, math.Pi / 2, 2.5, math.Pi, -2} {
			area, centroid := moments(frameOf(scene, angle, 0))
			want := Point{64 + 22.5*math.Sin(angle), 64 + 22.5*math.Cos(angle)}.times(zoom)
			if math.Abs(area/(45*8*zoom*zoom)-1) > 0.01 || centroid.minus(want).length() > 0.05 {
				t.Errorf("size %d, angle %v: area %v, centroid %v, want %v", size, angle, area, centroid, want)
			}
		}
	}
}

func TestATenthOfAPixelShows(t *testing.T) {
	rod := newScene(t, chainOf(1), Options{})
	bodies := newScene(t, &sim.TwoBody{G: 1, Masses: []float64{1, 1}}, Options{Scale: 1, Colours: []Colour{white, {}}, Background: &Colour{}})
	for step := range 100 {
		angle := float64(step) * math.Pi / 50
		if bytes.Equal(frameOf(rod, angle, 0).Pix, frameOf(rod, angle+0.1/fitRadius, 0).Pix) {
			t.Errorf("the rod at %v does not show the move", angle)
		}
		x := float64(step) / 10
		if _, centroid := moments(frameOf(bodies, x, 20, -40, -40)); centroid.minus(Point{64 + x, 44}).length() > 0.02 {
			t.Errorf("the disc at x = %v is drawn at %v", x, centroid)
		}
	}
}

func TestAnyChainFitsTheFrameInDistinctColours(t *testing.T) {
	for _, links := range []int{1, 2, 3, 7, sim.MaxLinks} {
		for _, background := range []Colour{paper, {}, {17, 93, 234}} {
			scene := newScene(t, chainOf(links), Options{Background: &background})
			if tip := scene.Parts(make([]float64, 2*links))[links-1].Tip; tip.minus(Point{64, 124}).length() > 1e-9 {
				t.Errorf("%d links hang down to %v", links, tip)
			}
			colours := distinctColours(links, background)
			for i, colour := range colours {
				if colour.clearance([]Colour{background}) < 100 || colour.clearance(colours[:i]) < 50 {
					t.Errorf("%d links on %v: colour %d, %v, is hard to tell apart", links, background, i, colour)
				}
			}
		}
	}
}

func TestAutomaticScaleHoldsTheExamples(t *testing.T) {
	for system, state := range map[sim.System][]float64{
		&sim.Elastic{RestLength: 1, Length: 1}:        {0, 0, 3, 0, 0, 0},
		&sim.TwoBody{Masses: []float64{6e24, 7.3e22}}: {0, 0, 0, -3.8e8, 0, 0, 0, 0},
	} {
		if tip := newScene(t, system, Options{}, state).Parts(state)[1].Tip; tip.Y < 110 || tip.Y > 124.001 {
			t.Errorf("%T reaches %v", system, tip)
		}
	}
}

func TestDrawStaysWithinASubimageWhateverTheState(t *testing.T) {
	scene := newScene(t, &sim.Elastic{RestLength: 1, Length: 1}, Options{})
	for _, v := range []float64{0, 5, -5, 1e300, math.Inf(1), math.NaN()} {
		whole, pane := image.NewRGBA(image.Rect(0, 0, 60, 60)), image.Rect(10, 20, 50, 45)
		scene.Draw(whole.SubImage(pane).(*image.RGBA), []float64{1, v, v})
		for i := range 60 * 60 {
			if at := image.Pt(i%60, i/60); at.In(pane) != (whole.RGBAAt(at.X, at.Y).A == 255) {
				t.Fatalf("state %v: pixel %v is wrong", v, at)
			}
		}
	}
}

func TestPullBringsTheGrabbedPointToTheMouse(t *testing.T) {
	chain := chainOf(3)
	chain.Pivots, chain.Hinges = []float64{0.2, 0, 0}, []float64{0, 0.3}
	scene := newScene(t, chain, Options{Size: 256})
	rapid.Check(t, func(t *rapid.T) {
		state := []float64{2 * math.Pi, 2, 1, 5, 5, 5}
		grip, ok := scene.Grab(state, scene.Parts(state)[2].Tip)
		if !ok || grip.Part != 2 {
			t.Fatalf("grabbed %v, %v", grip, ok)
		}
		way := direction(rapid.Float64Range(-3, 3).Draw(t, "angle"))
		distance, centre := rapid.Float64Range(10, 200).Draw(t, "distance"), Point{128, 128}
		scene.Pull(state, grip, centre.plus(way.times(distance)))
		want := centre.plus(way.times(min(distance, 2*fitRadius)))
		if tip := scene.Parts(state)[2].Tip; tip.minus(want).length() > 0.5 || !slices.Equal(state[3:], []float64{0, 0, 0}) {
			t.Fatalf("the tip is at %v, want %v; state %v", tip, want, state)
		}
	})
	if _, ok := scene.Grab(make([]float64, 6), Point{5, 5}); ok {
		t.Error("grabbed the background")
	}
}

func TestPulledBodyKeepsItsPartnerInBalance(t *testing.T) {
	scene := newScene(t, &sim.TwoBody{G: 1, Masses: []float64{2, 1}, Centred: true}, Options{Scale: 40})
	state := []float64{-0.25, 0, 0.5, 0, 0, 0, 0, 0}
	grip, _ := scene.Grab(state, Point{85, 65})
	scene.Pull(state, grip, Point{64, 24})
	if !slices.Equal(state[:4], []float64{0, -0.5, 0, 1}) || state[6] == 0 {
		t.Errorf("state is %v", state)
	}
}

func TestDrawAllocatesNothing(t *testing.T) {
	scene := newScene(t, chainOf(2), Options{})
	frame, state := scene.NewFrame(), []float64{1, 2, 0, 0}
	if n := testing.AllocsPerRun(10, func() { scene.Draw(frame, state) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDraw(b *testing.B) {
	scene := newScene(b, chainOf(2), Options{Widths: []float64{7.2, 7.2}})
	frame, state := scene.NewFrame(), make([]float64, 4)
	for b.Loop() {
		state[0], state[1] = state[0]+0.1, state[1]+0.23
		scene.Draw(frame, state)
	}
}
