package frame

import (
	"image"
	"iter"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame/internal/register"
)

// stage is a clip of things before a wall. Places are x + iy in a scene 80 wide and 64 high, whatever the frames' size.
type stage struct {
	frames int
	// scale is the pixels to a unit of the scene; 0 means 1.
	scale float64
	wall  func(z complex128) tint
	// things are drawn in order.
	things []thing
	// camera takes a frame's places to the scene's, and light is its gain. Either may be nil.
	camera func(i int) register.Pose
	light  func(i int) float64
	input  func(i int) float64
}

// thing is a line with round ends, which is a disc if they meet.
type thing struct {
	colour tint
	radius float64
	ends   func(i int) (a, b complex128)
}

func disc(colour tint, radius float64, path func(i int) complex128) thing {
	return thing{colour, radius, func(i int) (a, b complex128) { return path(i), path(i) }}
}

var red, dark, skin, coat = tint{210, 40, 30}, tint{40, 40, 40}, tint{150, 100, 70}, tint{40, 90, 170}

func bobAt(i int) complex128 {
	return complex(40, 6) + cmplx.Rect(34, math.Pi/2+0.7*math.Exp(-float64(i)/900)*math.Cos(float64(i)/4.3))
}

func pendulum(radius float64) []thing {
	return []thing{{dark, radius / 5, func(i int) (a, b complex128) { return complex(40, 6), bobAt(i) }}, disc(red, radius, bobAt)}
}

// cluttered is like a bent chessboard, so that a wrong shift matches it nearly as well as the right one.
func cluttered(z complex128) tint {
	x, y := real(z), imag(z)
	v := float32(170 + 28*max(-1, min(1, 2*(math.Sin(x/3.1+y/7.3+math.Sin(x/17))+math.Sin(y/2.7-x/8.9+x*x/900)))))
	return tint{v, 0.97 * v, 0.9 * v}
}

func plain(complex128) tint { return tint{200, 200, 200} }

// wander is a smooth random path, of about unit size each way.
func wander(seed uint64, frames, width int) func(i int) complex128 {
	random, noise := rand.New(rand.NewPCG(seed, 7)), make([]complex128, frames+6*width)
	for i := range noise {
		noise[i] = complex(random.NormFloat64(), random.NormFloat64())
	}
	path := make([]complex128, frames)
	for i := range path {
		for k, v := range noise[i : i+6*width] {
			path[i] += v * complex(math.Exp(-math.Pow(float64(k)/float64(width)-3, 2)/2)/math.Sqrt(1.8*float64(width)), 0)
		}
	}
	return func(i int) complex128 { return path[i] }
}

func (s stage) Len() int { return s.frames }

func (s stage) Size() image.Point { return image.Pt(int(80*max(1, s.scale)), int(64*max(1, s.scale))) }

// frame draws frame i, with a level or so of noise.
func (s stage) frame(i int, walls []tint) *image.RGBA {
	img, pose, gain, scale := image.NewRGBA(image.Rectangle{Max: s.Size()}), register.Level, float32(1), max(1, s.scale)
	if s.camera != nil {
		pose = s.camera(i)
	}
	if s.light != nil {
		gain = float32(s.light(i))
	}
	ends, random := make([][2]complex128, len(s.things)), rand.NewPCG(uint64(i), 1)
	for k, t := range s.things {
		ends[k][0], ends[k][1] = t.ends(i)
	}
	for p := range len(img.Pix) / 4 {
		z := pose.At(complex((float64(p%img.Rect.Dx())+0.5)/scale, (float64(p/img.Rect.Dx())+0.5)/scale))
		var c tint
		if pose == register.Level && walls != nil && walls[p] != c {
			c = walls[p]
		} else if c = s.wall(z); pose == register.Level && walls != nil {
			walls[p] = c
		}
		for k, t := range s.things {
			from, along := z-ends[k][0], ends[k][1]-ends[k][0]
			if share := real(from*cmplx.Conj(along)) / real(along*cmplx.Conj(along)); share > 0 {
				from -= along * complex(min(1, share), 0)
			}
			if squared := real(from * cmplx.Conj(from)); squared < (t.radius+1)*(t.radius+1) {
				for channel := range c {
					c[channel] = mix(c[channel], t.colour[channel], clamp(float32(0.5+scale*(t.radius-math.Sqrt(squared)))))
				}
			}
		}
		noise := float32(random.Uint64()%64)/16 - 2
		copy(img.Pix[4*p:], []uint8{toByte((gain*c[0] + noise) / 255), toByte((gain*c[1] + noise) / 255), toByte((gain*c[2] + noise) / 255), 255})
	}
	return img
}

func (s stage) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		walls := make([]tint, s.Size().X*s.Size().Y)
		for _, i := range indices {
			if !yield(s.frame(i, walls), nil) {
				return
			}
		}
	}
}

func (s stage) set() dataset.Set {
	set, run := dataset.Set{}, dataset.Run{Name: "stage", Frames: s}
	for i := range s.frames {
		if run.Times = append(run.Times, float64(i)); s.input != nil {
			set.Inputs, run.Inputs = []dataset.Column{{Name: "u"}}, dataset.Table{Columns: 1, Values: append(run.Inputs.Values, s.input(i))}
		}
	}
	return set.With([]dataset.Run{run})
}

func (s stage) find(t testing.TB, o Options) *Framing {
	t.Helper()
	f, err := Find(t.Context(), s.set(), o)
	if err == nil {
		err = f.Check()
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// steady is a copy of frame i, once it is steady.
func (s stage) steady(r *Resampler, i int) (*image.RGBA, Movement) {
	steady, movement, _ := r.Steady(s.frame(i, nil))
	return &image.RGBA{Pix: append([]uint8(nil), steady.Pix...), Stride: steady.Stride, Rect: steady.Rect}, movement
}

// bobMiss is the RMS pixels by which the centre of the bob in some steady frames is off its path, but for a constant offset.
func (s stage) bobMiss(t *testing.T, f *Framing) float64 {
	t.Helper()
	r := f.NewResampler()
	var frames []*image.RGBA
	var truths, hints []complex128
	for i := 0; i < s.frames; i += s.frames/12 + 1 {
		img, _ := s.steady(r, i)
		truth := bobAt(i) * complex(max(1, s.scale), 0)
		frames, truths, hints = append(frames, img), append(truths, truth), append(hints, truth+cmplx.Rect(1, float64(i)))
	}
	blob := FindBlob(f.BackgroundImage(), frames, hints)
	if blob == nil {
		t.Fatal("the bob is no blob")
	}
	var sum complex128
	squares, n := 0.0, float64(len(frames))
	for i, img := range frames {
		centre, _ := blob.Centre(img, hints[i])
		sum, squares = sum+centre-truths[i], squares+math.Pow(cmplx.Abs(centre-truths[i]), 2)
	}
	return math.Sqrt(squares/n - math.Pow(cmplx.Abs(sum)/n, 2))
}

// difference is the RMS levels by which two frames of one size differ.
func difference(a, b *image.RGBA) float64 {
	sum := 0.0
	for i, v := range a.Pix {
		sum += math.Pow(float64(v)-float64(b.Pix[i]), 2)
	}
	return math.Sqrt(sum / float64(3*len(a.Pix)/4))
}
