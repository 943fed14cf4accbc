package frame

import (
	"bytes"
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// randomFrame is opaque noise whose bounds do not start at the origin, as an image and as RGB.
func randomFrame(size image.Point, seed uint64) (*image.RGBA, []uint8) {
	random := rand.New(rand.NewPCG(seed, 0))
	img := image.NewRGBA(image.Rect(-3, -3, size.X+9, size.Y+9)).SubImage(image.Rectangle{Max: size}.Add(image.Pt(2, 5))).(*image.RGBA)
	var rgb []uint8
	for y := range size.Y {
		for x := range size.X {
			pixel := []uint8{uint8(random.Uint32()), uint8(random.Uint32()), uint8(random.Uint32()), 255}
			copy(img.Pix[y*img.Stride+4*x:], pixel)
			rgb = append(rgb, pixel[:3]...)
		}
	}
	return img, rgb
}

func toPixels(rgb []uint8) []float64 {
	pixels := make([]float64, len(rgb))
	for i, v := range rgb {
		pixels[i] = float64(v) / 255
	}
	return pixels
}

func drawFraming(t *rapid.T) *Framing {
	between := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "n") }
	f := &Framing{Size: image.Pt(between(1, 24), between(1, 24))}
	f.Crop.Min = image.Pt(between(0, f.Size.X-1), between(0, f.Size.Y-1))
	f.Crop.Max = image.Pt(between(f.Crop.Min.X+1, f.Size.X+3), between(f.Crop.Min.Y+1, f.Size.Y+3))
	f.Picture = f.Crop.Size()
	if rapid.Bool().Draw(t, "scaled") {
		f.Picture = image.Pt(between(1, f.Crop.Dx()), between(1, f.Crop.Dy()))
	}
	_, f.Background = randomFrame(f.Size, 1)
	if err := f.Check(); err != nil {
		t.Fatal(err)
	}
	return f
}

// areaMean cuts every pixel of the crop into as many parts as the picture has pixels, so that
// each part falls in exactly one.
func areaMean(f *Framing, pixels []float64) []float64 {
	mean, w, h := make([]float64, f.PictureLen()), f.Crop.Dx(), f.Crop.Dy()
	for y := range h * f.Picture.Y {
		for x := range w * f.Picture.X {
			from := min(f.Crop.Min.Y+y/f.Picture.Y, f.Size.Y-1)*f.Size.X + min(f.Crop.Min.X+x/f.Picture.X, f.Size.X-1)
			for c := range 3 {
				mean[3*(y/h*f.Picture.X+x/w)+c] += pixels[3*from+c] / float64(w*h)
			}
		}
	}
	return mean
}

func TestEveryFormOfFrameShrinksToItsAreaMean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFraming(t)
		img, rgb := randomFrame(f.Size, 2)
		other := image.NewNRGBA(img.Rect)
		draw.Draw(other, img.Rect, img, img.Rect.Min, draw.Src)
		r, want := f.NewResampler().Clone(), areaMean(f, toPixels(rgb))
		for name, shrink := range map[string]func([]float32) error{
			"RGBA":   func(p []float32) error { return r.Shrink(p, img) },
			"NRGBA":  func(p []float32) error { return r.Shrink(p, other) },
			"pixels": func(p []float32) error { return r.ShrinkPixels(p, toPixels(rgb)) },
		} {
			got := make([]float32, f.PictureLen())
			if err := shrink(got); err != nil || !slices.EqualFunc(got, want, func(a float32, b float64) bool { return math.Abs(float64(a)-b) < 5e-6 }) {
				t.Fatalf("%s: got %v (%v), want %v", name, got, err, want)
			}
		}
	})
}

func TestPasteAddsTheChangeToTheSharpBackground(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFraming(t)
		r, change := f.NewResampler(), rapid.Float32Range(-0.5, 0.5).Draw(t, "change")
		picture := slices.Clone(r.Background())
		for i := range picture {
			picture[i] += change
		}
		img, _ := randomFrame(f.Size, 3)
		pixels := make([]float64, f.FrameLen())
		if r.Paste(img, picture) != nil || r.PastePixels(pixels, picture) != nil {
			t.Fatal("a frame of the right size was refused")
		}
		for i, want := range toPixels(f.Background) {
			at := image.Pt(i/3%f.Size.X, i/3/f.Size.X)
			if at.In(f.Crop) {
				want = min(max(want+float64(change), 0), 1)
			}
			pixel := img.Pix[at.Y*img.Stride+4*at.X:]
			if math.Abs(pixels[i]-want) > 1e-5 || math.Abs(float64(pixel[i%3])-255*want) > 0.501 || pixel[3] != 255 {
				t.Fatalf("at %v got %v and %v, want %v", at, pixels[i], pixel[:4], want)
			}
		}
	})
}

func centroid[T float32 | float64](values []T, size image.Point) (x, y float64) {
	sum := 0.0
	for i, v := range values {
		x, y, sum = x+float64(v)*(float64(i/3%size.X)+0.5), y+float64(v)*(float64(i/3/size.X)+0.5), sum+float64(v)
	}
	return x / sum, y / sum
}

func TestATenthOfAPixelSurvivesTheRoundTrip(t *testing.T) {
	f := &Framing{Size: image.Pt(200, 120), Crop: image.Rect(31, 10, 190, 101), Picture: image.Pt(40, 24)}
	f.Background = make([]uint8, f.FrameLen())
	r, pixels, picture := f.NewResampler(), make([]float64, f.FrameLen()), make([]float32, f.PictureLen())
	for _, wantX := range []float64{90, 90.1, 90.2} {
		const wantY = 47.3
		for i := range pixels {
			pixels[i] = math.Exp(-math.Pow(math.Hypot(float64(i/3%200)+0.5-wantX, float64(i/3/200)+0.5-wantY)/7, 2))
		}
		r.ShrinkPixels(picture, pixels)
		u, v := centroid(picture, f.Picture)
		if x, y := f.Locate((u-20)/20, (v-12)/20); math.Hypot(x-wantX, y-wantY) > 0.01 {
			t.Errorf("the spot at %v, %v is located at %v, %v", wantX, wantY, x, y)
		}
		r.PastePixels(pixels, picture)
		if x, y := centroid(pixels, f.Size); math.Hypot(x-wantX, y-wantY) > 0.02 {
			t.Errorf("the spot at %v, %v is pasted at %v, %v", wantX, wantY, x, y)
		}
	}
}

func fullHD() (*Framing, *image.RGBA) {
	f := &Framing{Size: image.Pt(1920, 1080), Crop: image.Rect(0, 0, 1920, 1080), Picture: image.Pt(168, 96)}
	f.Background = bytes.Repeat([]byte{90}, f.FrameLen())
	return f, f.BackgroundImage()
}

func TestResamplingDoesNotAllocate(t *testing.T) {
	f := &Framing{Size: image.Pt(64, 48), Crop: image.Rect(3, 1, 60, 41), Picture: image.Pt(24, 16)}
	img, rgb := randomFrame(f.Size, 1)
	f.Background = rgb
	r, pixels, picture := f.NewResampler(), toPixels(rgb), make([]float32, f.PictureLen())
	frames := []image.Image{img, image.NewGray16(img.Rect), image.NewYCbCr(img.Rect, image.YCbCrSubsampleRatio420)}
	if n := testing.AllocsPerRun(3, func() {
		for _, frame := range frames {
			r.Shrink(picture, frame)
		}
		r.ShrinkPixels(picture, pixels)
		r.Paste(img, picture)
		r.PastePixels(pixels, picture)
	}); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func BenchmarkShrinkFullHD(b *testing.B) {
	f, img := fullHD()
	r, picture := f.NewResampler(), make([]float32, f.PictureLen())
	for b.Loop() {
		r.Shrink(picture, img)
	}
}

func BenchmarkPasteFullHD(b *testing.B) {
	f, img := fullHD()
	r := f.NewResampler()
	for b.Loop() {
		r.Paste(img, r.Background())
	}
}
