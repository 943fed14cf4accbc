package frame

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/draw"
)

// Shrink writes the picture of a frame, once that is steady, from 0 to 1. Each pixel is the mean of the area
// that it covers, so a move of a fraction of a pixel still changes the picture.
func (r *Resampler) Shrink(picture []float32, frame image.Image) error {
	if err := r.framing.checkImage(frame.Bounds()); err != nil {
		return err
	}
	steady, isSteady := frame.(Steady)
	if isSteady {
		frame = steady.RGBA
	}
	if s := r.steadier; s != nil && isSteady {
		s.movement = Movement{}
	} else if s != nil {
		frame = s.part(s.toRGBA(frame), r.visible)
	}
	r.shrinkImage(picture, frame)
	return nil
}

func (r *Resampler) shrinkImage(picture []float32, frame image.Image) {
	for y := range r.rows {
		r.shrinkRow(pictureRow(r.plan, picture, y), frame, y)
	}
}

// ShrinkPixels is Shrink for a frame given as RGB values from 0 to 1, row by row. Noise may take
// a value somewhat outside that range, but NaN and values such as 255 are refused.
func (r *Resampler) ShrinkPixels(picture []float32, pixels []float64) error {
	if err := r.checkPixels(pixels); err != nil {
		return err
	}
	for i, v := range pixels {
		if !(v >= -1 && v <= 2) {
			return fmt.Errorf("value %d of the frame is %v, but pixels go from 0 to 1", i, v)
		}
	}
	if s := r.steadier; s != nil {
		for rgb, pix := pixels, s.converted.Pix; len(rgb) >= 3 && len(pix) >= 4; rgb, pix = rgb[3:], pix[4:] {
			pix[0], pix[1], pix[2], pix[3] = toByte(float32(rgb[0])), toByte(float32(rgb[1])), toByte(float32(rgb[2])), 255
		}
		// A frame that needs no change keeps its digits.
		if steady := s.part(s.converted, r.visible); steady != s.converted {
			r.shrinkImage(picture, steady)
			return nil
		}
	}
	shrinkValues(r, picture, pixels, 1)
	return nil
}

// shrinkValues writes gain times the picture of a frame of RGB values.
func shrinkValues[T uint8 | float64](r *Resampler, picture []float32, frame []T, gain float32) {
	for y, rows := range r.rows {
		dst := pictureRow(r.plan, picture, y)
		if r.exact {
			for i, v := range visibleRow(r.plan, frame, y) {
				dst[i] = gain * float32(v)
			}
			continue
		}
		clear(r.line)
		for k, weight := range rows.weights {
			src := visibleRow(r.plan, frame, rows.first+k)
			line, weight := r.line[:len(src)], weight*gain
			for i, v := range src {
				line[i] += weight * float32(v)
			}
		}
		r.narrow(dst)
	}
}

// weightOne is 1 as a fixed-point weight. 255 times it fits in 31 bits.
const weightOne = 1 << 23

// shrinkRow writes row y of the picture of a frame.
func (r *Resampler) shrinkRow(dst []float32, frame image.Image, y int) {
	if r.exact {
		unpack(dst, r.pix(frame, y))
		return
	}
	clear(r.sums)
	for k, weight := range r.rows[y].weights {
		accumulate(r.sums, r.pix(frame, r.rows[y].first+k), uint64(weight*weightOne+0.5))
	}
	const unit = 1.0 / (255 * weightOne)
	for i := range r.sums {
		sum, line := &r.sums[i], (*[6]float32)(r.line[6*i:])
		line[0], line[3] = unit*float32(int32(sum[0])), unit*float32(int32(sum[0]>>32))
		line[1], line[4] = unit*float32(int32(sum[1])), unit*float32(int32(sum[1]>>32))
		line[2], line[5] = unit*float32(int32(sum[2])), unit*float32(int32(sum[2]>>32))
	}
	r.narrow(dst)
}

// unpack converts RGBA bytes to RGB values, four pixels to a bounds check.
func unpack(dst []float32, pix []uint8) {
	pixel := func(rgb []float32, rgba []uint8) {
		rgb[0], rgb[1], rgb[2] = fromByte[rgba[0]], fromByte[rgba[1]], fromByte[rgba[2]]
	}
	i := 0
	for ; i+4 <= len(pix)/4; i += 4 {
		rgb, rgba := (*[12]float32)(dst[3*i:]), (*[16]uint8)(pix[4*i:])
		pixel(rgb[0:], rgba[0:])
		pixel(rgb[3:], rgba[4:])
		pixel(rgb[6:], rgba[8:])
		pixel(rgb[9:], rgba[12:])
	}
	for ; i < len(pix)/4; i++ {
		pixel(dst[3*i:], pix[4*i:])
	}
}

var fromByte = func() (values [256]float32) {
	for i := range values {
		values[i] = float32(i) / 255
	}
	return values
}()

// pix is row y of the visible crop as RGBA bytes.
func (r *Resampler) pix(frame image.Image, y int) []uint8 {
	if img, ok := frame.(*image.RGBA); ok {
		return r.visiblePix(img, y)
	}
	start := frame.Bounds().Min.Add(r.visible.Min).Add(image.Pt(0, y))
	draw.Draw(r.rgba, r.rgba.Rect, frame, start, draw.Src)
	return r.rgba.Pix
}

// accumulate adds weight times a row of RGBA bytes to sums, two pixels to a multiplication.
func accumulate(sums [][3]uint64, pix []uint8, weight uint64) {
	const lanes = 0x000000ff_000000ff
	add := func(sum *[3]uint64, pair uint64) {
		sum[0] += (pair & lanes) * weight
		sum[1] += (pair >> 8 & lanes) * weight
		sum[2] += (pair >> 16 & lanes) * weight
	}
	for i := range sums {
		if len(pix) < 8 {
			add(&sums[i], uint64(binary.LittleEndian.Uint32(pix)))
			return
		}
		add(&sums[i], binary.LittleEndian.Uint64(pix))
		pix = pix[8:]
	}
}

// narrow averages r.line into one row of a picture.
func (r *Resampler) narrow(dst []float32) {
	for x, columns := range r.columns {
		var red, green, blue float32
		line := r.line[3*columns.first:]
		for k, weight := range columns.weights {
			pixel := (*[3]float32)(line[3*k:])
			red += weight * pixel[0]
			green += weight * pixel[1]
			blue += weight * pixel[2]
		}
		dst[3*x], dst[3*x+1], dst[3*x+2] = red, green, blue
	}
}
