package frame

import (
	"errors"
	"image"
	"math"
	"math/cmplx"
	"slices"
	"testing"
)

const watched = 240

// roaming is a disc that wanders round a place.
func roaming(seed uint64, colour tint, radius float64, place complex128, reach float64) thing {
	path := wander(seed, watched, 6)
	return disc(colour, radius, func(i int) complex128 { return place + path(i)*complex(reach, 0) })
}

// digits are the segments of a stopwatch's hundredths and tenths, which come back every 3 and 30 frames.
func digits(corner complex128) (segments []thing) {
	for k := range 8 {
		segments = append(segments, thing{dark, 0.8, func(i int) (a, b complex128) {
			at := corner + complex(float64(k/4*7), float64(k%4*3))
			if digit := []int{i * 10 / 3 % 10, i / 3 % 10}[k/4]; digit*7>>(k%4)&1 == 0 {
				at = -99
			}
			return at, at + 3
		}})
	}
	return segments
}

// unlike counts the values of two frames that differ by more than noise.
func unlike(a, b *image.RGBA) (count float64) {
	for i, v := range a.Pix {
		if max(v, b.Pix[i])-min(v, b.Pix[i]) > 12 {
			count++
		}
	}
	return count
}

func TestBystandersAreLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		others          []thing
		place           image.Point
		jumps, crossing bool
	}{
		"hand":          {others: []thing{roaming(1, skin, 6, complex(68, 58), 2)}, place: image.Pt(68, 58)},
		"digits":        {others: digits(complex(3, 50)), place: image.Pt(11, 54), jumps: true},
		"person behind": {others: []thing{roaming(2, coat, 7, complex(58, 42), 7)}, place: image.Pt(58, 42), crossing: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage{frames: watched, wall: cluttered, things: append(c.others, pendulum(3)...)}
			f := s.find(t, Options{})
			if len(f.Bystanders) != 1 || !c.place.In(f.Bystanders[0].Box) || f.Bystanders[0].Jumps != c.jumps || (f.Crossing != nil) != c.crossing {
				t.Fatalf("left out %v, crossing as %v", f.Bystanders, f.Crossing)
			}
			// What is left is the pendulum before the background.
			alone, r, background := s, f.NewResampler(), f.BackgroundImage()
			alone.things, alone.wall = pendulum(3), func(z complex128) tint {
				if pixelOf(z).In(f.Bystanders[0].Box) {
					return tintAt(background, pixelOf(z))
				}
				return cluttered(z)
			}
			var before, after float64
			for i := 0; i < watched; i += 17 {
				steady, _ := s.steady(r, i)
				before, after = before+unlike(s.frame(i, nil), alone.frame(i, nil)), after+unlike(steady, alone.frame(i, nil))
			}
			if miss := s.bobMiss(t, f); after > before/10 || miss > 0.15 {
				t.Errorf("%.2f of the bystander is left, and the bob is off by %.2f pixels", after/before, miss)
			}
		})
	}
}

func TestPartsOfTheSystemAreKept(t *testing.T) {
	chaos := wander(3, watched, 5)
	circling := func(i int) complex128 { return complex(9, 55) + cmplx.Rect(4, float64(i)/3) }
	for name, s := range map[string]stage{
		"a second swing": {things: append(pendulum(3), disc(coat, 3, circling))},
		"a driven part": {things: append(pendulum(3), disc(coat, 3, func(i int) complex128 { return complex(40+8*real(chaos(max(0, i-3))), 57) })),
			input: func(i int) float64 { return real(chaos(i)) }},
		"a chaotic limb":           {things: append(pendulum(3), thing{coat, 2, func(i int) (a, b complex128) { return bobAt(i), bobAt(i) + cmplx.Rect(16, 3*real(chaos(i))) }})},
		"chaos, and a fan besides": {things: []thing{roaming(4, red, 4, complex(44, 28), 6), disc(coat, 3, circling)}},
	} {
		s.frames, s.wall = watched, cluttered
		if f := s.find(t, Options{}); f.Bystanders != nil || f.Blank.Runs != nil {
			t.Errorf("%s: left out %v", name, f.Bystanders)
		}
	}
}

func TestASmallBobKeepsItsResolution(t *testing.T) {
	small := disc(red, 0.8, func(i int) complex128 { return complex(36+6*math.Sin(float64(i)/3), 24) })
	s := stage{frames: 80, scale: 2, wall: cluttered, things: []thing{small, roaming(5, skin, 9, complex(68, 55), 3)}}
	if f := s.find(t, Options{}); f.Picture != f.Crop.Size() || !image.Rect(58, 46, 86, 50).In(f.Crop) {
		t.Errorf("the crop %v is seen at %v, without %v", f.Crop, f.Picture, f.Bystanders)
	}
	s.frames, s.scale, s.wall, s.things = 8, 3.5, plain, []thing{disc(red, 0.4, func(i int) complex128 { return complex(40, 32) + cmplx.Rect(28, float64(i)) })}
	if f := s.find(t, Options{}); f.Picture.X*f.Picture.Y < 2*DefaultArea {
		t.Errorf("a speck that goes all round the frame is seen at %v", f.Picture)
	}
}

func TestARegionOverridesTheChoice(t *testing.T) {
	s := stage{frames: 30, wall: cluttered, things: append(pendulum(3), roaming(1, skin, 4, complex(68, 56), 2))}
	region := image.Rect(56, 47, 80, 64)
	f := s.find(t, Options{Region: region})
	steady, _ := s.steady(f.NewResampler(), 7)
	frame, background := s.frame(7, nil), f.BackgroundImage()
	for i := range 80 * 64 {
		want := background
		if image.Pt(i%80, i/80).In(region) {
			want = frame
		}
		if !slices.Equal(steady.Pix[4*i:][:4], want.Pix[4*i:][:4]) {
			t.Fatalf("pixel %d, %d is wrong", i%80, i/80)
		}
	}
	if _, err := Find(t.Context(), s.set(), Options{Region: image.Rect(0, 50, 20, 64)}); !errors.Is(err, ErrStill) {
		t.Errorf("a still region gives the error %v", err)
	}
	if _, err := Find(t.Context(), s.set(), Options{Region: image.Rect(60, 0, 90, 20)}); err == nil {
		t.Error("a region beyond the frame passes")
	}
}

func TestARodIsNoBlob(t *testing.T) {
	s := stage{frames: 12, wall: cluttered, things: pendulum(8)[:1]}
	var frames []*image.RGBA
	var points []complex128
	for i := range s.frames {
		frames, points = append(frames, s.frame(i, nil)), append(points, (bobAt(i)+complex(40, 6))/2)
	}
	if s.things = nil; FindBlob(s.frame(0, nil), frames, points) != nil {
		t.Error("the middle of a rod is taken for a centre")
	}
}
