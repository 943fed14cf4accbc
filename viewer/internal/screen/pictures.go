package screen

import (
	"encoding/binary"
	"image"

	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// pictures is the figure of frames.
type pictures struct {
	// mixed is a difference or a ghost. It has one pixel for each stride of a frame's.
	mixed  *image.RGBA
	stride int
	// background is a recording's scene with nothing moving in it, and nil for a simulator.
	background *image.RGBA
	// glow is the colour of each size of difference, for each model.
	glow [len(modelColours)][256]uint32
}

// fullContrast is the difference in a colour channel that shows at full strength.
const fullContrast = 110

func newPictures(session *play.Session) *pictures {
	const longestSide = 512
	size := session.Run.FrameSize
	p := &pictures{stride: (max(size.X, size.Y) + longestSide - 1) / longestSide}
	p.mixed = image.NewRGBA(image.Rect(0, 0, max(1, size.X/p.stride), max(1, size.Y/p.stride)))
	if session.Run.Picture() == nil && len(session.Tracks) > 0 {
		p.background = session.Tracks[0].Background()
	}
	for k, colour := range modelColours {
		for d := range p.glow[k] {
			strength := float64(d) / fullContrast
			p.glow[k][d] = surface.Mix(colour, strength).Mix(ink, (strength-1)/2).Pixel()
		}
	}
	return p
}

func (f *pictures) paint(s *Screen, room canvas.Rect) float64 {
	size := s.session.Run.FrameSize
	return s.paintPanes(room, max(0.6, min(2, float64(size.X)/float64(size.Y))), f.paintPane)
}

func (f *pictures) paintPane(s *Screen, p pane) {
	c, size := s.canvas, s.session.Run.FrameSize
	r, frame := p.Fit(float64(size.X)/float64(size.Y)), s.truth
	switch p.view {
	case truth:
		s.paintGauges(p.Rect)
	case prediction:
		frame = s.session.Tracks[p.model].Shown.Frame
	case difference:
		frame = f.difference(s.truth, s.session.Tracks[p.model].Shown.Frame, p.model)
	case ghost:
		frame = f.ghost(s, p.model)
	}
	c.Picture(r, frame)
	c.RoundOff(r, radius, backdrop)
	if p.view == truth || len(s.session.Tracks) == 1 && !s.session.Run.Alone {
		s.grabIn(r)
	}
	if p.view == truth && s.choosesRegion() {
		s.paintRegion(r)
	}
	if !s.keypoints || p.view == difference || len(s.session.Tracks) == 0 {
		return
	}
	if p.view == truth {
		p.model = s.session.Selected
	}
	t := s.session.Tracks[p.model]
	shown, scale := t.Shown, r.W/float64(size.X)
	for i := 0; i < len(shown.Keypoints) && !shown.Blank; i += 2 {
		at := canvas.Pt(r.X+scale*shown.Keypoints[i], r.Y+scale*shown.Keypoints[i+1])
		if s.showsBand(t) {
			half := t.Bands.Row(s.session.Cursor)[i:]
			box := canvas.Box(at.X, at.Y, 0, 0).Centred(2*scale*half[0], 2*scale*half[1])
			paintOutline(c.Clip(r), box, 1.2, modelColours[p.model])
		}
		c.Clip(r).Dot(at, 2+r.W/100, backdrop)
		c.Clip(r).Dot(at, 0.8+r.W/100, modelColours[p.model])
	}
}

// contrast is the largest difference between two pixels in any colour channel.
func contrast(a, b []byte) uint8 {
	a, b = a[:3], b[:3]
	return max(max(a[0], b[0])-min(a[0], b[0]), max(a[1], b[1])-min(a[1], b[1]), max(a[2], b[2])-min(a[2], b[2]))
}

// mix fills f.mixed, given each pixel's offset in a frame that is rowBytes wide.
func (f *pictures) mix(rowBytes int, pixel func(offset int) uint32) *image.RGBA {
	for y := range f.mixed.Rect.Dy() {
		row, start := f.mixed.Pix[y*f.mixed.Stride:][:f.mixed.Stride], y*f.stride*rowBytes
		for x := 0; x < len(row); x += 4 {
			binary.LittleEndian.PutUint32(row[x:], pixel(start+x*f.stride))
		}
	}
	return f.mixed
}

// difference glows in the model's colour wherever two frames differ.
func (f *pictures) difference(a, b *image.RGBA, model int) *image.RGBA {
	glow := &f.glow[model]
	return f.mix(a.Stride, func(i int) uint32 { return glow[contrast(a.Pix[i:], b.Pix[i:])] })
}

// ghost shows what stands out from the background: of the truth in white, and over that, of the
// prediction in the model's colour.
func (f *pictures) ghost(s *Screen, model int) *image.RGBA {
	// faint is the contrast below which a pixel is taken for the background's noise.
	const faint = 12
	actual, predicted := s.truth.Pix, s.session.Tracks[model].Shown.Frame.Pix
	// A simulator's background is as plain as its corner.
	background, scenic := actual[:4], f.background != nil
	if scenic {
		background = f.background.Pix
	}
	plain := surface.Pixel()
	return f.mix(s.truth.Stride, func(i int) uint32 {
		behind, colour := background, surface
		if scenic {
			behind = background[i:]
			colour = surface.Mix(muted, float64(behind[1])/255/2)
		}
		a, b := contrast(actual[i:], behind), contrast(predicted[i:], behind)
		if a <= faint && b <= faint && !scenic {
			return plain
		}
		strength := func(contrast uint8) float64 { return min(1, (float64(contrast)-faint)/(fullContrast-faint)) }
		return colour.Mix(ink, 0.9*strength(a)).Mix(modelColours[model], 0.8*strength(b)).Pixel()
	})
}
