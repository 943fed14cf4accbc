package frame

import (
	"image"
	"image/draw"
	"math"
	"testing"

	"github.com/doppel/doppel/learned/frame/internal/register"
)

// vantage is that of a stage filmed at ten frames a second, for a model that draws the frames of known without fault.
func (s stage) vantage(t *testing.T, f *Framing, known stage) *Vantage {
	t.Helper()
	run := s.set().Runs[0]
	for i := range run.Times {
		run.Times[i] /= 10
	}
	indices, _ := lastFrames(run)
	stride := f.watchScenery(len(indices)).stride
	v, err := f.NewVantage(run, func(Steady) (*image.RGBA, error) {
		drawn := known.frame(indices[0], nil)
		indices = indices[min(stride, len(indices)):]
		return drawn, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// inner leaves out the edges, since a vantage cannot know what came into view there.
func inner(img *image.RGBA) *image.RGBA {
	part := image.NewRGBA(image.Rect(8, 8, 72, 56))
	draw.Draw(part, part.Rect, img, part.Rect.Min, draw.Src)
	return part
}

func TestAVantageIsWhereTheCameraEnded(t *testing.T) {
	s := stage{frames: 40, wall: cluttered, things: pendulum(4)}
	f := s.find(t, Options{})
	for name, shift := range map[string]func(i int) complex128{
		"knocked":  func(i int) complex128 { return complex(-6, 2.5) * complex(float64(i/20), 0) },
		"creeping": func(i int) complex128 { return complex(0.1, -0.1) * complex(float64(i), 0) },
	} {
		moved := s
		moved.camera, moved.light = func(i int) register.Pose { return register.Pose{M: 1, T: shift(i)} }, func(int) float64 { return 0.8 }
		if off := difference(inner(moved.vantage(t, f, s).Show(s.frame(39, nil))), inner(moved.frame(39, nil))); off > 3 {
			t.Errorf("from a %s camera's vantage a frame is off by %.1f levels", name, off)
		}
	}
}

func TestAVantageRefusesTimesThatDoNotSuitItsFrames(t *testing.T) {
	s := stage{frames: 3, wall: cluttered}
	run := s.set().Runs[0]
	f := &Framing{Size: run.Frames.Size()}
	for _, run.Times = range [][]float64{{}, {0}, {9, 6, 3}, {0, 1, math.NaN()}} {
		if _, err := f.NewVantage(run, nil); err == nil {
			t.Errorf("it took the times %v", run.Times)
		}
	}
}

func TestAVantageShowsNewSceneryButNotASubjectThatLingered(t *testing.T) {
	s := stage{frames: 40, wall: cluttered, things: pendulum(4)}
	f, cup := s.find(t, Options{}), disc(coat, 5, func(int) complex128 { return complex(40, 44) })
	resting := s
	resting.things = []thing{disc(red, 4, func(int) complex128 { return complex(20, 20) })}
	filmed, later := resting, s
	filmed.things, later.things = append([]thing{cup}, resting.things...), append([]thing{cup}, s.things...)
	v := filmed.vantage(t, f, resting)
	// The bob is clear of the cup in the first of these, and before it in the second.
	for _, i := range []int{0, 7} {
		if off, plain := difference(v.Show(s.frame(i, nil)), later.frame(i, nil)), difference(s.frame(i, nil), later.frame(i, nil)); off > plain/4 {
			t.Errorf("frame %d is off by %.1f levels, and by %.1f with the old scenery", i, off, plain)
		}
	}
}
