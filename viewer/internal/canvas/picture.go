package canvas

import (
	"encoding/binary"
	"image"
	"slices"
)

// Picture paints src stretched over r, with bilinear filtering.
//
// Each source row is stretched once, and each canvas row is then a blend of two of those. That
// is some twenty times faster than x/image/draw, which a window full of pictures needs.
func (c Canvas) Picture(r Rect, src *image.RGBA) {
	whole := c.Pixels(r)
	box := whole.Intersect(c.clip)
	if box.Empty() || src.Rect.Empty() {
		return
	}
	s := &c.scratch.scaler
	s.columns = s.columns[:0]
	for x := box.Min.X; x < box.Max.X; x++ {
		s.columns = append(s.columns, sample(x-whole.Min.X, whole.Dx(), src.Rect.Dx()))
	}
	upper, lower := -1, -1
	for y := box.Min.Y; y < box.Max.Y; y++ {
		t := sample(y-whole.Min.Y, whole.Dy(), src.Rect.Dy())
		if t.before != upper || t.after != lower {
			if t.before == lower {
				s.upper, s.lower = s.lower, s.upper
			} else {
				s.upper = s.stretch(s.upper, src.Pix[t.before*src.Stride:])
			}
			s.lower = s.stretch(s.lower, src.Pix[t.after*src.Stride:])
			upper, lower = t.before, t.after
			s.compare()
		}
		row := c.row(box.Min.X, box.Max.X, y)
		copy(row, s.upper)
		blendRows(row[s.from:s.to], s.lower[s.from:s.to], t.weight)
	}
}

// scaler is the memory that Picture works in.
type scaler struct {
	columns []tap
	// upper and lower are two source rows at the canvas's width. They differ only between the
	// bytes from and to, which in a picture with a plain background is a small part.
	upper, lower []byte
	from, to     int
}

// tap places a pixel between two source pixels, weight/256 of the way from before to after.
type tap struct {
	before, after int
	weight        uint32
}

// sample places pixel i of n among a source's pixels.
func sample(i, n, source int) tap {
	position := max(0, (2*i+1)*source*128/n-128)
	return tap{position >> 8, min(position>>8+1, source-1), uint32(position & 255)}
}

func (s *scaler) stretch(dst, src []byte) []byte {
	dst = slices.Grow(dst[:0], 4*len(s.columns))[:4*len(s.columns)]
	for x, t := range s.columns {
		pixel := binary.LittleEndian.Uint32(src[4*t.before:])
		if next := binary.LittleEndian.Uint32(src[4*t.after:]); next != pixel {
			pixel = blend(pixel, next, t.weight)
		}
		binary.LittleEndian.PutUint32(dst[4*x:], pixel)
	}
	return dst
}

func (s *scaler) compare() {
	same := func(at int) bool { return [16]byte(s.upper[at:]) == [16]byte(s.lower[at:]) }
	s.from, s.to = 0, len(s.upper)
	for s.to-s.from >= 16 && same(s.from) {
		s.from += 16
	}
	for s.to-s.from >= 16 && same(s.to-16) {
		s.to -= 16
	}
}

// blendRows moves dst w/256 of the way to src, two pixels at a time.
func blendRows(dst, src []byte, w uint32) {
	const even = 0x00ff00ff00ff00ff
	take, keep := uint64(w), uint64(256-w)
	for len(dst) >= 8 && len(src) >= 8 {
		a, b := binary.LittleEndian.Uint64(dst), binary.LittleEndian.Uint64(src)
		low := (a&even*keep + b&even*take) >> 8 & even
		high := (a>>8&even*keep + b>>8&even*take) &^ even
		binary.LittleEndian.PutUint64(dst, low|high)
		dst, src = dst[8:], src[8:]
	}
	if len(dst) >= 4 {
		cover(dst, binary.LittleEndian.Uint32(src), w)
	}
}
