package learned_test

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"math"
	"testing"

	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

func TestObserveFrameUndoesTheCamera(t *testing.T) {
	m := testmodel.Oscillator{Sight: testmodel.Frames}.Model()
	f := m.Framing
	f.Camera = &frame.Camera{Moves: true, Match: 0.9}
	// The wall is outside the crop, so that the model sees the spot on black.
	wall := func(at image.Point) uint8 {
		x, y := float64(at.X), float64(at.Y)
		return uint8(128 + 60*math.Sin(x*x/300+y/3) + 60*math.Sin(y*y/90-x/4))
	}
	film := func(x float64, shift image.Point) *image.RGBA {
		img := image.NewRGBA(image.Rectangle{Max: f.Size})
		for i := range f.Size.X * f.Size.Y {
			at := image.Pt(i%f.Size.X, i/f.Size.X)
			img.Set(at.X, at.Y, color.Gray{wall(at.Sub(shift))})
		}
		draw.Draw(img, f.Crop.Add(shift), testmodel.Draw(x), f.Crop.Min, draw.Src)
		return img
	}
	for i := range f.Background {
		if at := image.Pt(i/3%f.Size.X, i/3/f.Size.X); !at.In(f.Crop) {
			f.Background[i] = wall(at)
		}
	}
	r := rig{x: testmodel.Rest + testmodel.Amplitude/2}
	steady, shaken := twinAt(t, m, r), twinAt(t, m, r)
	var img *image.RGBA
	for i := range 12 {
		r.step(testmodel.Interval, 0)
		img = film(r.x, image.Pt(i%5-2, i%3-1))
		must(t, errors.Join(steady.Step(testmodel.Interval, nil), steady.ObserveFrame(film(r.x, image.Point{}))))
		must(t, errors.Join(shaken.Step(testmodel.Interval, nil), shaken.ObserveFrame(img)))
	}
	before := stateOf(t, shaken)
	if want := stateOf(t, steady); !near(before, want, 0.005) {
		t.Errorf("shaken frames give the state %v, and steady ones %v", before, want)
	}
	if err := shaken.ObserveFrame(image.NewGray(img.Rect)); !errors.Is(err, frame.ErrLost) || !near(stateOf(t, shaken), before, 0) {
		t.Errorf("a covered lens gives the error %v", err)
	}
	if err := shaken.Observe(make([]float64, f.FrameLen())); !errors.Is(err, frame.ErrLost) || !near(stateOf(t, shaken), before, 0) {
		t.Errorf("the pixels of a covered lens give the error %v", err)
	}
	if n := testing.AllocsPerRun(2, func() { shaken.ObserveFrame(img) }); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func TestTheResultOfAFailedSteadyFrameIsRefused(t *testing.T) {
	twin := twinAt(t, testmodel.Oscillator{Sight: testmodel.Frames}.Model(), rig{x: testmodel.Rest})
	steady, _, err := twin.SteadyFrame(image.NewRGBA(image.Rect(0, 0, 1, 1)))
	if next := twin.ObserveFrame(steady); err == nil || next == nil {
		t.Errorf("got the errors %v and %v", err, next)
	}
}
