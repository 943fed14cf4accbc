package frame

import "image"

// Paste draws the frame that a picture stands for: the background, plus the picture's difference
// from the background's own picture, enlarged smoothly. What has not moved stays as sharp as it
// was filmed.
func (r *Resampler) Paste(frame *image.RGBA, picture []float32) error {
	if err := r.framing.checkImage(frame.Rect); err != nil {
		return err
	}
	if r.visible.Size() != r.framing.Size {
		r.framing.drawBackground(frame, image.Rectangle{Max: r.framing.Size})
	}
	for y := range r.down {
		pix := r.visiblePix(frame, y)
		for rgb := r.enlargeRow(picture, y); len(rgb) >= 3 && len(pix) >= 4; rgb, pix = rgb[3:], pix[4:] {
			pix[0], pix[1], pix[2], pix[3] = toByte(rgb[0]), toByte(rgb[1]), toByte(rgb[2]), 255
		}
	}
	return nil
}

// PastePixels is Paste for a frame of RGB values from 0 to 1, row by row.
func (r *Resampler) PastePixels(pixels []float64, picture []float32) error {
	if err := r.checkPixels(pixels); err != nil {
		return err
	}
	if r.visible.Size() != r.framing.Size {
		for i, v := range r.framing.Background {
			pixels[i] = float64(fromByte[v])
		}
	}
	for y := range r.down {
		dst := visibleRow(r.plan, pixels, y)
		for i, v := range r.enlargeRow(picture, y) {
			dst[i] = float64(clamp(v))
		}
	}
	return nil
}

// enlargeRow is row y of the visible crop of a picture's frame, not yet clamped.
func (r *Resampler) enlargeRow(picture []float32, y int) []float32 {
	if r.exact {
		return pictureRow(r.plan, picture, y)
	}
	down := r.down[y]
	upper, lower := pictureRow(r.plan, picture, down.low), pictureRow(r.plan, picture, down.high)
	stillUpper, stillLower := pictureRow(r.plan, r.background, down.low), pictureRow(r.plan, r.background, down.high)
	for i := range r.row {
		r.row[i] = mix(upper[i]-stillUpper[i], lower[i]-stillLower[i], down.share)
	}
	background := visibleRow(r.plan, r.framing.Background, y)
	for x, across := range r.across {
		left, right := (*[3]float32)(r.row[3*across.low:]), (*[3]float32)(r.row[3*across.high:])
		still, dst := (*[3]uint8)(background[3*x:]), (*[3]float32)(r.line[3*x:])
		dst[0] = fromByte[still[0]] + mix(left[0], right[0], across.share)
		dst[1] = fromByte[still[1]] + mix(left[1], right[1], across.share)
		dst[2] = fromByte[still[2]] + mix(left[2], right[2], across.share)
	}
	return r.line[:len(background)]
}

func mix(a, b, share float32) float32 { return a + share*(b-a) }

// BackgroundImage is a new image of the background.
func (f *Framing) BackgroundImage() *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: f.Size})
	f.drawBackground(img, img.Rect)
	return img
}

// drawBackground draws a part of the background, which is measured from the frame's corner.
func (f *Framing) drawBackground(frame *image.RGBA, part image.Rectangle) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		pix := frame.Pix[y*frame.Stride+4*part.Min.X:]
		for rgb := f.Background[3*(y*f.Size.X+part.Min.X):][:3*part.Dx()]; len(rgb) >= 3 && len(pix) >= 4; rgb, pix = rgb[3:], pix[4:] {
			pix[0], pix[1], pix[2], pix[3] = rgb[0], rgb[1], rgb[2], 255
		}
	}
}
