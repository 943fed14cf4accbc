package frame

import (
	"fmt"
	"image"
	"math"
)

// Resampler turns frames into pictures and pictures into frames without allocating. Each
// goroutine needs its own. Passing it a picture of the wrong length panics.
type Resampler struct {
	*plan

	sums [][3]uint64 // weighted R, G and B of two neighbouring pixels, 32 bits each
	line []float32   // one row of the crop
	row  []float32   // one row of a picture
	rgba *image.RGBA // one row of the crop, from an image of another type

	steadier *steadier // nil if the framing takes every frame as it is
}

// plan is the part of a Resampler that never changes.
type plan struct {
	framing *Framing
	// visible is the crop without its overhang.
	visible image.Rectangle
	// exact says that a picture is the visible crop, pixel for pixel.
	exact bool
	// columns and rows say which visible pixels each pixel of a picture averages.
	columns, rows []span
	// across and down say between which pixels of a picture each visible pixel lies.
	across, down []blend
	background   []float32
	// landscape is what the steadiers share, if there are any.
	landscape *landscape
}

// span is a weighted run of pixels. The weights add up to 1.
type span struct {
	first   int
	weights []float32
}

// blend is the point (1−share)·low + share·high between two neighbouring pixels.
type blend struct {
	low, high int
	share     float32
}

// NewResampler makes a resampler for a framing that passes [Framing.Check].
func (f *Framing) NewResampler() *Resampler {
	r := newShrinker(f)
	r.across = blends(f.Crop.Dx(), r.visible.Dx(), f.Picture.X)
	r.down = blends(f.Crop.Dy(), r.visible.Dy(), f.Picture.Y)
	r.background = make([]float32, f.PictureLen())
	shrinkValues(r, r.background, f.Background, 1.0/255)
	if f.Camera != nil || f.Blank.Runs != nil || f.Crossing != nil {
		r.landscape = newLandscape(f, nil)
	}
	return r.Clone()
}

// newShrinker makes a resampler that has no background, and so cannot paste.
func newShrinker(f *Framing) *Resampler {
	visible := f.Crop.Intersect(image.Rectangle{Max: f.Size})
	p := &plan{
		framing: f,
		visible: visible,
		exact:   visible == f.Crop && f.Crop.Size() == f.Picture,
		columns: spans(f.Crop.Dx(), visible.Dx(), f.Picture.X),
		rows:    spans(f.Crop.Dy(), visible.Dy(), f.Picture.Y),
	}
	return p.resampler()
}

// Clone makes a resampler for another goroutine.
func (r *Resampler) Clone() *Resampler { return r.resampler() }

func (p *plan) resampler() *Resampler {
	width := p.visible.Dx()
	pairs := (width + 1) / 2
	r := &Resampler{
		plan: p,
		sums: make([][3]uint64, pairs),
		line: make([]float32, 6*pairs),
		row:  make([]float32, 3*p.framing.Picture.X),
		rgba: image.NewRGBA(image.Rect(0, 0, width, 1)),
	}
	if p.landscape != nil {
		r.steadier = p.landscape.newSteadier()
	}
	return r
}

// Steady is a frame as a camera on a tripod would have filmed it, under the background's light, and with the background in
// place of what is left out. [Resampler.Shrink] takes it as it is.
type Steady struct{ *image.RGBA }

// Steady steadies a frame, and says how far it was from that. The result is valid until another frame is steadied or shrunk,
// and is the frame itself if that needs no change. A frame that is lost keeps its pose.
func (r *Resampler) Steady(frame *image.RGBA) (Steady, Movement, error) {
	if err := r.framing.checkImage(frame.Rect); err != nil || r.steadier == nil {
		return Steady{frame}, Movement{Frames: 1}, err
	}
	steady := r.steadier.whole(frame)
	return Steady{steady}, r.steadier.movement, nil
}

// Lost reports whether the last frame that was shrunk did not show the background's scene.
func (r *Resampler) Lost() bool { return r.steadier != nil && r.steadier.movement.Lost > 0 }

// Background is the picture of the background, from 0 to 1. Do not change it.
func (r *Resampler) Background() []float32 { return r.background }

// spans divides length pixels into count equal parts. Pixels from visible on repeat the last one.
func spans(length, visible, count int) []span {
	parts := make([]span, count)
	for i := range parts {
		// Measured in 1/count of a pixel, every edge is a whole number.
		from, to := i*length, (i+1)*length
		first, last := min(from/count, visible-1), min((to-1)/count, visible-1)
		weights := make([]float32, last-first+1)
		for pixel := from / count; pixel*count < to; pixel++ {
			overlap := min(to, (pixel+1)*count) - max(from, pixel*count)
			weights[min(pixel, last)-first] += float32(overlap) / float32(length)
		}
		parts[i] = span{first, weights}
	}
	return parts
}

// blends places the centres of the first visible of length pixels among those of count pixels.
func blends(length, visible, count int) []blend {
	points := make([]blend, visible)
	for i := range points {
		at := (float64(i)+0.5)*float64(count)/float64(length) - 0.5
		low, share := math.Modf(max(0, at))
		points[i] = blend{int(low), min(int(low)+1, count-1), float32(share)}
	}
	return points
}

func (p *plan) checkPixels(pixels []float64) error {
	if len(pixels) != p.framing.FrameLen() {
		return fmt.Errorf("got %d values, but a frame of %s in RGB has %d", len(pixels), dimensions(p.framing.Size), p.framing.FrameLen())
	}
	return nil
}

// pictureRow is row y of a picture.
func pictureRow(p *plan, picture []float32, y int) []float32 {
	n := 3 * p.framing.Picture.X
	return picture[y*n : (y+1)*n]
}

// visibleRow is row y of the visible crop in a frame of RGB values.
func visibleRow[T uint8 | float64](p *plan, frame []T, y int) []T {
	start := 3 * ((p.visible.Min.Y+y)*p.framing.Size.X + p.visible.Min.X)
	return frame[start : start+3*p.visible.Dx()]
}

// visiblePix is row y of the visible crop in an image.
func (p *plan) visiblePix(img *image.RGBA, y int) []uint8 {
	corner := img.Rect.Min.Add(p.visible.Min)
	return img.Pix[img.PixOffset(corner.X, corner.Y+y):][:4*p.visible.Dx()]
}

// clamp limits v to the range from 0 to 1, and makes NaN 0.
func clamp(v float32) float32 {
	if v > 1 {
		return 1
	}
	if v > 0 {
		return v
	}
	return 0
}

func toByte(v float32) uint8 { return uint8(255*clamp(v) + 0.5) }
