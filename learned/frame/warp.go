package frame

import (
	"encoding/binary"
	"image"
	"math"
	"math/cmplx"

	"github.com/doppel/doppel/learned/frame/internal/register"
)

// Colours are interpolated three at a time, in 21 bits each of one word.
const (
	lanes = 1 | 1<<21 | 1<<42
	// phases is how many places between two pixels are told apart, and tapOne is a weight of 1.
	phases, tapBits = 64, 9
	tapOne          = 1 << tapBits
	// headroom is added to every level, so that a cubic's undershoot cannot borrow from the next lane.
	headroom = 128
)

// cubic has the four weights of Catmull and Rom's spline at each phase. Linear weights would blur a
// frame by an amount that changes with the pose, and so make the edges of still things flicker.
var cubic = func() (taps [phases][4]uint64) {
	for phase := range taps {
		t, left := float64(phase)/phases, tapOne
		for i, weight := range []float64{((2-t)*t - 1) * t / 2, ((3*t-5)*t*t + 2) / 2, ((4-3*t)*t + 1) * t / 2} {
			rounded := int(math.Round(weight * tapOne))
			taps[phase][i], left = uint64(rounded), left-rounded
		}
		taps[phase][3] = uint64(left)
	}
	return taps
}()

func spreadLanes(pix []uint8) uint64 {
	v := uint64(binary.LittleEndian.Uint32(pix))
	return v&0xff | v&0xff00<<13 | v&0xff0000<<26
}

// weigh interpolates four words of levels, and gives their levels plus added.
func weigh(taps *[4]uint64, a, b, c, d, added uint64) uint64 {
	return (taps[0]*a + taps[1]*b + taps[2]*c + taps[3]*d + (added*tapOne+tapOne/2)*lanes) >> tapBits & (0x1ff * lanes)
}

// tones takes each channel's level, plus headroom, to the level under the background's exposure.
type tones [3][512]uint8

func (t *tones) set(e exposure) {
	for c := range t {
		for i := range t[c] {
			t[c][i] = toByte(e.undo(float32(i-headroom)/255, c))
		}
	}
}

// apply fills out from as many pixels of in.
func (t *tones) apply(out, in []uint8) {
	for ; len(out) >= 4 && len(in) >= 4; out, in = out[4:], in[4:] {
		binary.LittleEndian.PutUint32(out, uint32(t[0][int(in[0])+headroom])|uint32(t[1][int(in[1])+headroom])<<8|uint32(t[2][int(in[2])+headroom])<<16|255<<24)
	}
}

// expose writes part of a frame under the background's exposure.
func (s *steadier) expose(dst, frame *image.RGBA, part image.Rectangle) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		s.tones.apply(dst.Pix[y*dst.Stride+4*part.Min.X:][:4*part.Dx()], frame.Pix[y*frame.Stride+4*part.Min.X:])
	}
}

// warp is expose for a frame in a pose. What the frame does not show is left to [steadier.fill].
func (s *steadier) warp(dst, frame *image.RGBA, part image.Rectangle, v view) {
	s.tones.set(v.exposure)
	// A frame of over largeFrame pixels is soft already, and is averaged down before a model sees it.
	const largeFrame = 1 << 17
	switch size := s.framing.Size; {
	case v.pose == register.Level:
		s.expose(dst, frame, part)
	case size.X*size.Y > largeFrame:
		s.warpLinear(dst, frame, part, v)
	default:
		s.warpCubic(dst, frame, part, v.pose)
	}
}

// warpLinear interpolates linearly, two pixels at a time. The pixels of a run share their weights, so a run is
// as short as keeps each within a twentieth of a pixel of its place.
func (s *steadier) warpLinear(dst, frame *image.RGBA, part image.Rectangle, v view) {
	const evens, one, longest = 0x00ff00ff00ff00ff, 256, 64
	size, length := s.framing.Size, max(1, int(min(longest, 0.1/cmplx.Abs(v.pose.M-1)))&^1)
	var mixed [4*longest + 8]uint8
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x, n := part.Min.X, 0; x < part.Max.X; x += n {
			n = min(length, part.Max.X-x)
			z := v.pose.At(complex(float64(x)+float64(n)/2, float64(y)+0.5)) - complex(float64(n)/2, 0.5)
			left, top := math.Floor(real(z)), math.Floor(imag(z))
			column, row, out := int(left), int(top), dst.Pix[y*dst.Stride+4*x:]
			if column < 0 || row < 0 || column+n+2 > size.X || row+2 > size.Y {
				for k := range n {
					s.fill((*[4]uint8)(out[4*k:]), frame, image.Pt(x+k, y), image.Pt(int(math.Round(real(z)))+k, int(math.Round(imag(z)))))
				}
				continue
			}
			right, down := uint64(one*(real(z)-left)+0.5), uint64(one*(imag(z)-top)+0.5)
			d := (right*down + one/2) / one
			a, b, c := one-right-down+d, right-d, down-d
			upper, lower := frame.Pix[row*frame.Stride+4*column:], frame.Pix[(row+1)*frame.Stride+4*column:]
			for i := 0; i < 4*n; i += 8 {
				above, below := upper[i:i+12], lower[i:i+12]
				p, q, r, t := binary.LittleEndian.Uint64(above), binary.LittleEndian.Uint64(above[4:]), binary.LittleEndian.Uint64(below), binary.LittleEndian.Uint64(below[4:])
				even := a*(p&evens) + b*(q&evens) + c*(r&evens) + d*(t&evens) + one/2*0x0001000100010001
				odd := a*(p>>8&evens) + b*(q>>8&evens) + c*(r>>8&evens) + d*(t>>8&evens) + one/2*0x0001000100010001
				binary.LittleEndian.PutUint64(mixed[i:], even>>8&evens|odd&^evens)
			}
			if v.exposure == sameExposure {
				copy(out, mixed[:4*n])
			} else {
				s.tones.apply(out[:4*n], mixed[:])
			}
		}
	}
}

// warpCubic interpolates by the cubic.
//
// A row of the result is a straight line in the frame. So the frame is interpolated down each column to
// that line, and then along it: eight weights for a pixel, in place of sixteen.
func (s *steadier) warpCubic(dst, frame *image.RGBA, part image.Rectangle, pose register.Pose) {
	const one = 1 << 32 // places are in fixed point
	size, fixed := s.framing.Size, func(v float64) int64 { return int64(math.Round(v * one)) }
	split := func(at int64) (int, *[4]uint64) {
		at += one / phases / 2
		return int(at >> 32), &cubic[uint32(at)/(one/phases)]
	}
	slope := imag(pose.M) / real(pose.M)
	stepX, stepY, rise := fixed(real(pose.M)), fixed(imag(pose.M)), fixed(slope)
	for y := part.Min.Y; y < part.Max.Y; y++ {
		start := pose.At(complex(float64(part.Min.X)+0.5, float64(y)+0.5)) - complex(0.5, 0.5)
		// line[i] is at column i − 2, since the frame's edge is repeated twice.
		first, last := max(-2, int(real(start))-2), min(size.X+1, int(real(start)+real(pose.M)*float64(part.Dx()))+3)
		for x, at := first, fixed(imag(start)+slope*(float64(first)-real(start))); x <= last; x, at = x+1, at+rise {
			row, taps := split(at)
			column := frame.Pix[4*max(0, min(x, size.X-1)):]
			if row >= 1 && row < size.Y-2 {
				column = column[(row-1)*frame.Stride:]
				s.line[x+2] = weigh(taps, spreadLanes(column), spreadLanes(column[frame.Stride:]), spreadLanes(column[2*frame.Stride:]), spreadLanes(column[3*frame.Stride:]), headroom)
				continue
			}
			near := func(row int) uint64 { return spreadLanes(column[max(0, min(row, size.Y-1))*frame.Stride:]) }
			s.line[x+2] = weigh(taps, near(row-1), near(row), near(row+1), near(row+2), headroom)
		}
		atX, atY, out := fixed(real(start)), fixed(imag(start)), dst.Pix[y*dst.Stride:]
		for x := part.Min.X; x < part.Max.X; x, atX, atY = x+1, atX+stepX, atY+stepY {
			pixel := (*[4]uint8)(out[4*x:])
			if uint64(atX+one/2) >= uint64(size.X)*one || uint64(atY+one/2) >= uint64(size.Y)*one {
				s.fill(pixel, frame, image.Pt(x, y), image.Pt(int(atX>>32), int(atY>>32)))
				continue
			}
			column, taps := split(atX)
			near := (*[4]uint64)(s.line[column+1:])
			v := weigh(taps, near[0], near[1], near[2], near[3], 0)
			*pixel = [4]uint8{s.tones[0][v&0x1ff], s.tones[1][v>>21&0x1ff], s.tones[2][v>>42&0x1ff], 255}
		}
	}
}

// fill colours the pixel at a place, which comes from on or beyond a frame's edge. The background shows beyond it. While
// that is being found, the pixel is in turn the edge's colour, white and black, so that a median takes what other frames
// show there, and the edge's colour only if few do.
func (s *steadier) fill(pixel *[4]uint8, frame *image.RGBA, at, from image.Point) {
	size := s.framing.Size
	edge, i := image.Pt(max(0, min(from.X, size.X-1)), max(0, min(from.Y, size.Y-1))), at.Y*size.X+at.X
	if edge != from && s.unseen != nil {
		s.unseen[i]++
	}
	switch {
	case edge == from || s.repeatsEdges || s.unseen != nil && s.unseen[i]%3 == 1:
		s.tones.apply(pixel[:], frame.Pix[edge.Y*frame.Stride+4*edge.X:])
	case s.unseen != nil:
		level := s.unseen[i] % 3 / 2 * 255
		*pixel = [4]uint8{level, level, level, 255}
	default:
		rgb := (*[3]uint8)(s.framing.Background[3*i:])
		*pixel = [4]uint8{rgb[0], rgb[1], rgb[2], 255}
	}
}
