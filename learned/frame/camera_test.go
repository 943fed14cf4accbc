package frame

import (
	"errors"
	"image"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/frame/internal/register"
)

// shaking moves by about shift each way, and turns and zooms by about twist. Its poses add up to none.
func shaking(frames int, shift, twist float64) func(int) register.Pose {
	return func(i int) register.Pose {
		phase := 2 * math.Pi * float64(i) / float64(frames)
		m := 1 + complex(twist*math.Sin(2*phase), twist*math.Cos(5*phase))
		return register.Pose{M: m, T: complex(shift*math.Sin(3*phase), shift*math.Cos(7*phase)) + (1-m)*complex(40, 32)}
	}
}

func TestAHandHeldCameraIsUndone(t *testing.T) {
	for name, s := range map[string]stage{
		"shake":      {frames: 12, camera: shaking(12, 3, 0.02), light: func(i int) float64 { return 1 + 0.15*math.Sin(float64(i)) }},
		"wide shake": {frames: 16, camera: shaking(16, 10, 0.06)},
		"large":      {frames: 6, scale: 5.1, camera: shaking(6, 1, 0.01)},
	} {
		t.Run(name, func(t *testing.T) {
			s.wall, s.things = cluttered, pendulum(4)
			f := s.find(t, Options{})
			shift := 0.0
			for i := range s.frames {
				shift = max(shift, max(1, s.scale)*cmplx.Abs(s.camera(i).Inverse().Shift(image.Pt(80, 64))))
			}
			if f.Camera == nil || !f.Camera.Moves || math.Abs(f.Camera.Seen.Shift-shift) > 0.15 || f.Camera.Seen.Lost > 0 {
				t.Fatalf("the camera moved by %.2f pixels, and the notes are %q", shift, f.Notes())
			}
			if miss := s.bobMiss(t, f); miss > 0.1 {
				t.Errorf("the bob is off by %.2f pixels", miss)
			}
			tripod := s
			tripod.camera, tripod.light = nil, nil
			steady, _ := s.steady(f.NewResampler(), 2)
			if off, before := difference(steady, tripod.frame(2, nil)), difference(s.frame(2, nil), tripod.frame(2, nil)); off > before/4 {
				t.Errorf("a steady frame is off by %.1f levels, and was by %.1f", off, before)
			}
		})
	}
}

func TestWhatIsNoCameraComesThroughUnchanged(t *testing.T) {
	// A camera that moves before a wall draws waves that fill the frame.
	waves := func(second float64) stage {
		return stage{
			camera: func(i int) register.Pose { return register.Pose{M: 1, T: complex(3.3*float64(i), 1000*float64(i))} },
			wall: func(z complex128) tint {
				time := math.Floor(imag(z) / 1000)
				x, y := real(z), imag(z)-1000*time
				v := float32(128 + 50*math.Sin(x/6+2*math.Sin(y/5)) + second*math.Sin(x/4.3-y/7+0.15*time))
				return tint{v, v, v}
			},
		}
	}
	var plate []thing
	for k := range 9 {
		plate = append(plate, disc(dark, 3, func(i int) complex128 {
			return complex(float64(24+k%3*14)+1.5*math.Sin(float64(i)), float64(20+k/3*11))
		}))
	}
	for name, s := range map[string]stage{
		"tripod":                      {wall: cluttered, things: pendulum(4)},
		"plain wall":                  {wall: plain, things: pendulum(4)},
		"vibration before plain wall": {wall: plain, things: plate},
		"vibration before clutter":    {wall: cluttered, things: plate},
		"waves of hue": {camera: waves(0).camera, wall: func(z complex128) tint {
			v := float32(100 * math.Sin(real(z)/9))
			return tint{128 + v, 128, 128 - v}
		}},
		"travelling wave":              waves(0),
		"waves that change their form": waves(35),
	} {
		t.Run(name, func(t *testing.T) {
			s.frames = 16
			if s.camera != nil {
				s.frames = 24 // They then travel as far as a pan that is refused.
			}
			r := s.find(t, Options{}).NewResampler()
			for i := 0; i < s.frames; i += 3 {
				if steady, movement := s.steady(r, i); !slices.Equal(steady.Pix, s.frame(i, nil).Pix) || movement != (Movement{Frames: 1}) {
					t.Fatalf("frame %d is changed: %+v", i, movement)
				}
			}
		})
	}
}

func TestLightIsMatched(t *testing.T) {
	for _, wall := range []func(complex128) tint{cluttered, plain} {
		s := stage{frames: 21, wall: wall, things: pendulum(4), light: func(i int) float64 { return 1.2 - 0.02*float64(i) }}
		f := s.find(t, Options{})
		steady, movement := s.steady(f.NewResampler(), 20)
		s.light = nil
		if off := difference(steady, s.frame(20, nil)); off > 1.5 || movement.Shift != 0 || math.Abs(movement.Light-0.2) > 0.01 {
			t.Errorf("a dim frame is off by %.1f levels, after %+v", off, movement)
		}
	}
}

func TestATripodThatIsKnockedLaterIsUndone(t *testing.T) {
	s := stage{frames: 20, wall: cluttered, things: pendulum(4)}
	f := s.find(t, Options{})
	r, knocked := f.NewResampler(), s
	knocked.camera, knocked.light = func(int) register.Pose { return register.Pose{M: 1, T: complex(-6, 2.5)} }, func(int) float64 { return 0.8 }
	if steady, movement := knocked.steady(r, 3); difference(steady, s.frame(3, nil)) > 3 || math.Abs(movement.Shift-6.5) > 0.05 {
		t.Errorf("a knocked frame is off by %.1f levels, after %+v", difference(steady, s.frame(3, nil)), movement)
	}
	knocked.camera = func(int) register.Pose { return register.Pose{M: 1, T: complex(150, 90)} }
	if _, movement := knocked.steady(r, 3); !errors.Is(movement.Check(), ErrLost) {
		t.Errorf("another view gives %+v", movement)
	}
}

func TestAWidePanIsRefused(t *testing.T) {
	for width, refused := range map[float64]bool{20: false, 120: true} {
		s := stage{frames: 25, wall: cluttered, things: pendulum(4), camera: func(i int) register.Pose {
			return register.Pose{M: 1, T: complex(width*(float64(i)/24-0.5), 0)}
		}}
		if f, err := Find(t.Context(), s.set(), Options{}); errors.Is(err, ErrLost) != refused || !refused && (err != nil || s.bobMiss(t, f) > 0.1) {
			t.Errorf("a pan of %v gives the error %v", width, err)
		}
	}
}

func TestSteadyingDoesNotAllocate(t *testing.T) {
	s := stage{frames: 12, wall: cluttered, things: pendulum(4), camera: shaking(12, 2, 0.01)}
	f := s.find(t, Options{Region: image.Rect(5, 5, 75, 60)})
	f.Crossing = &Crossing{[]colour{{210, 40, 30}}, []colour{{40, 40, 40}}}
	r, img, picture, pixels := f.NewResampler(), s.frame(1, nil), make([]float32, f.PictureLen()), toPixels(f.Background)
	frames := []image.Image{img, image.NewYCbCr(img.Rect, image.YCbCrSubsampleRatio420)}
	if n := testing.AllocsPerRun(2, func() {
		for _, frame := range frames {
			r.Shrink(picture, frame)
		}
		steady, _, _ := r.Steady(img)
		r.Shrink(picture, steady)
		r.ShrinkPixels(picture, pixels)
	}); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func TestADamagedFramingIsRefused(t *testing.T) {
	for i, spoil := range []func(*Framing){
		func(f *Framing) { f.Blank = Mask{image.Pt(4, 4), []int{3, 14}} },
		func(f *Framing) { f.Blank = Mask{image.Pt(4, 4), []int{-1, 2}} },
		func(f *Framing) { f.Camera = &Camera{Busy: Mask{image.Pt(99, 4), []int{0, 1}}} },
		func(f *Framing) { f.Camera = &Camera{Match: 2} },
		func(f *Framing) { f.Crossing = &Crossing{Subject: []colour{{}}} },
		func(f *Framing) { f.Bystanders = []Bystander{{Box: image.Rect(0, 0, 99, 9)}} },
	} {
		f := &Framing{Size: image.Pt(16, 16), Crop: image.Rect(0, 0, 16, 16), Picture: image.Pt(16, 16), Background: make([]uint8, 3*16*16)}
		if spoil(f); f.Check() == nil {
			t.Errorf("damage %d passes", i)
		}
	}
}

func BenchmarkShrinkHandHeld(b *testing.B) {
	for name, scale := range map[string]float64{"160×128": 2, "640×512": 8, "1600×1280": 20} {
		s := stage{frames: 9, scale: scale, wall: cluttered, things: pendulum(4), camera: shaking(9, 1, 0.005)}
		f := s.find(b, Options{})
		r, img, picture := f.NewResampler(), s.frame(1, nil), make([]float32, f.PictureLen())
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.Shrink(picture, img)
			}
		})
	}
}
