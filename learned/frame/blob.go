package frame

import (
	"image"
	"math"
	"math/cmplx"
	"slices"

	"github.com/doppel/doppel/learned/internal/quantile"
)

// rays is how many directions a blob's outline is measured in.
const rays = 48

// Blob is a compact thing of about one colour, such as a bob, a ball or a cart. Its centre can be measured in a frame
// much more finely than a network places a keypoint. Points are x + iy, in pixels from a frame's top left corner.
type Blob struct {
	background *image.RGBA
	colour     tint
	// contrast is the usual distance of that colour from the background's.
	contrast float32
	// radius is the median distance from the centre to the outline.
	radius float64
}

// FindBlob gives the blob that lies under a point in some steady frames, or nil if there is none in most of them.
func FindBlob(background *image.RGBA, frames []*image.RGBA, points []complex128) *Blob {
	const leastContrast, leastRadius, mostMissed = 12, 1, 0.25
	b := &Blob{background: background}
	median := func(value func(i int) float32) float32 {
		values := make([]float32, len(frames))
		for i := range values {
			values[i] = value(i)
		}
		return quantile.InPlace(values, 0.5)
	}
	for c := range b.colour {
		b.colour[c] = median(func(i int) float32 { return tintAt(frames[i], pixelOf(points[i]))[c] })
	}
	// A thing that is mostly in one place is part of the background there, so the contrast is the greatest that is common.
	contrasts := make([]float32, len(points))
	for i, point := range points {
		contrasts[i] = b.colour.distance(tintAt(background, pixelOf(point)))
	}
	if b.contrast = quantile.InPlace(contrasts, 0.9); b.contrast < leastContrast {
		return nil
	}
	// The point may be near the outline, so the radius is taken again from the centre that it leads to.
	centres := slices.Clone(points)
	for range 4 {
		if b.radius = float64(median(func(i int) float32 { return b.width(frames[i], centres[i]) / 2 })); b.radius < leastRadius {
			return nil
		}
		missed := 0
		for i := range centres {
			var found bool
			if centres[i], found = b.settle(frames[i], points[i]); !found {
				missed++
			}
		}
		if float64(missed) <= mostMissed*float64(len(frames)) && math.Abs(float64(median(func(i int) float32 { return b.width(frames[i], centres[i]) }))/2-b.radius) < 0.1*b.radius {
			return b
		}
	}
	return nil
}

// Width is about how many pixels the blob is across.
func (b *Blob) Width() float64 { return 2 * b.radius }

// Centre is that of the blob near a point of a steady frame. If the blob is not seen whole there, it is the point and false.
func (b *Blob) Centre(frame *image.RGBA, near complex128) (complex128, bool) {
	if centre, found := b.settle(frame, near); found {
		return centre, true
	}
	return near, false
}

// settle moves a point to where the blob reaches equally far in opposite directions. An offset d from there makes
// the two rays along u differ by 2·d·u. Pairs that differ by much more have met a string or a stalk, and count for little.
func (b *Blob) settle(frame *image.RGBA, near complex128) (centre complex128, found bool) {
	const mostSteps, settled, mostEndless = 12, 0.005, 3
	reach, centre, tolerance := 2*b.radius+1, near, 2*b.radius
	for range mostSteps {
		var xx, xy, yy, weights, chords float64
		var pull complex128
		endless := 0
		for k := range rays / 2 {
			u := direction(k)
			ahead, behind := b.extent(frame, centre, u, reach), b.extent(frame, centre, -u, reach)
			for _, extent := range [...]float64{ahead, behind} {
				if extent > reach-1 {
					endless++
				}
			}
			offset := (ahead - behind) / 2
			weight := 1 / (1 + offset*offset/(tolerance*tolerance))
			weight *= weight
			xx, xy, yy = xx+weight*real(u)*real(u), xy+weight*real(u)*imag(u), yy+weight*imag(u)*imag(u)
			pull, weights, chords = pull+complex(weight*offset, 0)*u, weights+weight, chords+ahead+behind
		}
		step := complex(yy*real(pull)-xy*imag(pull), xx*imag(pull)-xy*real(pull)) / complex(xx*yy-xy*xy+1e-9, 0)
		fine := 0.2 + b.radius/20
		centre += step
		found = endless <= mostEndless && weights > rays/5 && math.Abs(chords/rays/b.radius-1) < 0.4 && cmplx.Abs(centre-near) < reach
		if tolerance == fine && cmplx.Abs(step) < settled {
			break
		}
		tolerance = max(fine, 2*cmplx.Abs(step), tolerance/3)
	}
	return centre, found
}

func direction(ray int) complex128 { return cmplx.Rect(1, 2*math.Pi*(float64(ray)+0.5)/rays) }

// extent is the length of a ray that the blob covers, up to a reach.
func (b *Blob) extent(frame *image.RGBA, from, along complex128, reach float64) (length float64) {
	steps := min(int(2*reach), 64)
	for i := range steps {
		length += b.cover(frame, from+along*complex((float64(i)+0.5)*reach/float64(steps), 0))
	}
	return length * reach / float64(steps)
}

// width is the median length of the blob's chords through a point.
func (b *Blob) width(frame *image.RGBA, point complex128) float32 {
	const step = 0.5
	chords, longest := make([]float32, rays/2), float64(min(frame.Rect.Dx(), frame.Rect.Dy()))/3
	for ray := range rays {
		for along := step / 2; along < longest && b.cover(frame, point+direction(ray)*complex(along, 0)) > 0.5; along += step {
			chords[ray%len(chords)] += step
		}
	}
	return quantile.InPlace(chords, 0.5)
}

// cover interpolates the share of each pixel that the blob covers. For a mixture of its colour with the background's,
// that is 1 − |pixel − colour| / |background − colour|. The ends of the range are cut off, so shading counts for nothing.
func (b *Blob) cover(frame *image.RGBA, point complex128) float64 {
	const shading = 0.2
	point -= complex(0.5, 0.5)
	corner := pixelOf(point)
	var covers [4]float32
	for i := range covers {
		at := corner.Add(image.Pt(i%2, i/2))
		if !at.In(b.background.Rect) {
			continue
		}
		full := b.colour.distance(tintAt(b.background, at))
		if full < b.contrast/3 {
			full = b.contrast
		}
		covers[i] = clamp((1 - shading - b.colour.distance(tintAt(frame, at))/full) / (1 - 2*shading))
	}
	across, down := float32(real(point)-float64(corner.X)), float32(imag(point)-float64(corner.Y))
	return float64(mix(mix(covers[0], covers[1], across), mix(covers[2], covers[3], across), down))
}

func pixelOf(point complex128) image.Point {
	return image.Pt(int(math.Floor(real(point))), int(math.Floor(imag(point))))
}

// tintAt is the colour of the pixel nearest to a place, which is measured from the frame's corner.
func tintAt(frame *image.RGBA, at image.Point) tint {
	return tintOf(frame.Pix[max(0, min(at.Y, frame.Rect.Dy()-1))*frame.Stride+4*max(0, min(at.X, frame.Rect.Dx()-1)):])
}

func (t tint) distance(other tint) float32 {
	r, g, b := t[0]-other[0], t[1]-other[1], t[2]-other[2]
	return float32(math.Sqrt(float64(r*r + g*g + b*b)))
}
