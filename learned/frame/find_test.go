package frame

import (
	"errors"
	"image"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/doppel/doppel/learned/dataset"
)

// clip is a disc that swings sideways about the point (0.6, 0.4) of a wall. Lengths are shares
// of the width, and levels go from 0 to 255.
type clip struct {
	size                       image.Point
	frames                     int
	radius, swing, contrast    float64
	texture, noise, drift, hum float64
}

func (c clip) Len() int          { return c.frames }
func (c clip) Size() image.Point { return c.size }

func (c clip) wall(x, y int) float64 {
	return 120 + c.texture*(float64((x/5*7+y/3*13)%11)/5-1)
}

// swept is the box that the disc moves in.
func (c clip) swept() image.Rectangle {
	w, h := float64(c.size.X), float64(c.size.Y)
	return image.Rect(int((0.6-c.swing-c.radius)*w), int(0.4*h-c.radius*w), int((0.6+c.swing+c.radius)*w), int(0.4*h+c.radius*w))
}

func (c clip) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		img, w := image.NewRGBA(image.Rectangle{Max: c.size}), float64(c.size.X)
		for _, i := range indices {
			random := rand.New(rand.NewPCG(uint64(i), 1))
			cx, cy := w*(0.6+c.swing*math.Sin(0.7*float64(i))), 0.4*float64(c.size.Y)
			gain := 1 + c.drift*(float64(i)/float64(c.frames)-0.5)
			for y := range c.size.Y {
				for x := range c.size.X {
					level := c.wall(x, y)
					if dx, dy := float64(x)-cx, float64(y)-cy; dx*dx+dy*dy < c.radius*c.radius*w*w {
						level = 120 + c.contrast
					}
					// Compression shifts whole blocks by a level or two.
					level = gain*level + c.hum*float64((x/16*31+y/16*17+i*i)%3-1)
					if c.noise > 0 {
						level += c.noise * random.NormFloat64()
					}
					grey := uint8(min(max(level+0.5, 0), 255))
					copy(img.Pix[y*img.Stride+4*x:], []uint8{grey, grey, grey, 255})
				}
			}
			if !yield(img, nil) {
				return
			}
		}
	}
}

func (c clip) set() dataset.Set { return dataset.Set{Runs: []dataset.Run{{Name: "clip", Frames: c}}} }

func TestFindCropsToWhatMoves(t *testing.T) {
	for name, c := range map[string]clip{
		"clean":          {radius: 0.04, contrast: 100},
		"noisy":          {radius: 0.04, contrast: 60, noise: 12},
		"low contrast":   {radius: 0.04, contrast: 7, noise: 2},
		"exposure drift": {radius: 0.04, contrast: -50, texture: 60, drift: 0.4},
		"flicker":        {radius: 0.04, contrast: 40, texture: 30, hum: 2},
		"speck":          {radius: 0.008, contrast: 100, texture: 40, noise: 5, drift: 0.1, hum: 1},
	} {
		t.Run(name, func(t *testing.T) {
			c.size, c.frames, c.swing = image.Pt(320, 180), 30, 0.15
			f, err := Find(t.Context(), c.set(), Options{})
			if err != nil {
				t.Fatal(err)
			}
			if swept := c.swept(); !swept.In(f.Crop) || !f.Crop.In(swept.Inset(-24)) {
				t.Errorf("the crop is %v round a motion in %v", f.Crop, swept)
			}
			squares := 0.0
			for i, v := range f.Background {
				squares += math.Pow(float64(v)-c.wall(i/3%320, i/3/320), 2)
			}
			if rms := math.Sqrt(squares / float64(len(f.Background))); rms > 0.5+c.noise/3+c.hum+10*c.drift {
				t.Errorf("the background is off by %.2f levels", rms)
			}
		})
	}
}

func TestFindRefusesStillFrames(t *testing.T) {
	for _, c := range []clip{{}, {texture: 50, noise: 10}, {texture: 50, drift: 0.3, noise: 1, hum: 1}, {drift: 0.3}} {
		c.size, c.frames = image.Pt(160, 120), 30
		if f, err := Find(t.Context(), c.set(), Options{}); !errors.Is(err, ErrStill) {
			t.Errorf("%+v gives %v (%v)", c, f.Crop, err)
		}
	}
}

func TestSmallFramesAreWholeAndUnscaled(t *testing.T) {
	for size, want := range map[image.Point]image.Point{{128, 128}: {128, 128}, {100, 75}: {104, 80}, {40, 12}: {40, 16}} {
		f, err := Find(t.Context(), clip{size: size, frames: 9, radius: 0.06, swing: 0.2, contrast: 90}.set(), Options{})
		if err != nil || f.Picture != want || f.Crop != (image.Rectangle{Max: want}) {
			t.Errorf("frames of %v give %+v (%v)", size, f, err)
		}
	}
}

func TestPictureSuitsAnyCrop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		between := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "n") }
		f := &Framing{Size: image.Pt(between(1, 2000), between(1, 2000))}
		corner := image.Pt(between(0, f.Size.X-1), between(0, f.Size.Y-1))
		crop := image.Rectangle{corner, image.Pt(between(corner.X+1, f.Size.X), between(corner.Y+1, f.Size.Y))}
		f.fit(crop, DefaultArea)
		f.Background = make([]uint8, f.FrameLen())
		p := f.Picture
		if err := f.Check(); err != nil || !crop.In(f.Crop) || p.X%8+p.Y%8 != 0 || min(p.X, p.Y) < 16 {
			t.Fatalf("%v of %v becomes %v at %v (%v)", crop, f.Size, f.Crop, p, err)
		}
		stretch := float64(f.Crop.Dx()*p.Y) / float64(f.Crop.Dy()*p.X)
		if min(f.Size.X, f.Size.Y) >= 100 && (p.X*p.Y > DefaultArea*3/2 || max(stretch, 1/stretch) > 1.4) {
			t.Fatalf("%v of %v becomes %v at %v", crop, f.Size, f.Crop, p)
		}
	})
}

func TestAThinStripIsShrunkToTheArea(t *testing.T) {
	for _, size := range []image.Point{{1537, 1}, {1084, 17}, {943, 23}, {2, 9000}} {
		f := &Framing{Size: size}
		f.fit(image.Rectangle{Max: size}, DefaultArea)
		f.Background = make([]uint8, f.FrameLen())
		if err := f.Check(); err != nil || f.Picture.X*f.Picture.Y > DefaultArea {
			t.Errorf("frames of %v get pictures of %v (%v)", size, f.Picture, err)
		}
	}
}

func TestMedianOfMatchesSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames := rapid.SliceOfN(rapid.SliceOfN(rapid.Uint8(), 11, 11), 1, maxSamples).Draw(t, "frames")
		var want []uint8
		for i := range frames[0] {
			var values []uint8
			for _, frame := range frames {
				values = append(values, frame[i])
			}
			slices.Sort(values)
			want = append(want, values[(len(values)-1)/2])
		}
		if got := medianOf(frames); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestMedianOfLargeFramesKeepsToItsBudget(t *testing.T) {
	for _, size := range []image.Point{{1920, 1080}, {3840, 2160}} {
		m := newMedian(size, maxSamples)
		m.size = image.Pt(1, 1)
		for i := range maxSamples {
			level := uint8(50)
			if i%6 == 0 {
				level = 200
			}
			m.add(&image.RGBA{Pix: []uint8{level, level, level, 255}})
		}
		if held := (len(m.group) + len(m.medians) + len(m.spare)) * 3 * size.X * size.Y; held > medianBudget || m.result()[0] != 50 {
			t.Errorf("frames of %v hold %d bytes and give %v", size, held, m.result())
		}
	}
}

func TestSamplesCoverEveryRun(t *testing.T) {
	set := dataset.Set{Runs: []dataset.Run{{Frames: clip{frames: 300}}, {Frames: clip{}}, {Frames: clip{frames: 700}}}}
	picks := spread(set, 100)
	phases := map[int]bool{}
	for _, i := range picks[2] {
		phases[i%10] = true
	}
	if len(picks[0]) != 30 || len(picks[2]) != 70 || !slices.IsSorted(picks[2]) || slices.Max(picks[2]) >= 700 || len(phases) < 10 {
		t.Errorf("got %v", picks)
	}
}
