package frame

import (
	"image"
	"math"
)

// scenery is how what stands still has changed since the background was filmed, as when a cup is moved or a shadow
// falls. It is the levels to add to the background, and nil for no change.
type scenery []int16

// sceneryWatch finds the scenery of some steady frames. It takes the model's subject out of each, and keeps
// a median of the earlier frames and one of the later.
type sceneryWatch struct {
	framing *Framing
	// Of the frames on offer, one in stride is wanted, and the first half of those are the earlier.
	stride, half, taken int
	medians             [2]*median
	cleared             *image.RGBA
}

// watchScenery is nil if a number of frames is too few, or if too little of them is still.
func (f *Framing) watchScenery(frames int) *sceneryWatch {
	const fewest, most = 10, 30
	if f.Camera == nil || frames < fewest {
		return nil
	}
	stride := (frames + most - 1) / most
	half := (frames/stride + 2) / 2
	return &sceneryWatch{f, stride, half, 0, [2]*median{newMedian(f.Size, half), newMedian(f.Size, half)}, f.BackgroundImage()}
}

func (w *sceneryWatch) wants(frame int) bool { return w != nil && frame%w.stride == 0 }

// add takes a steady frame, and the model's drawing of it.
func (w *sceneryWatch) add(steady, drawn *image.RGBA) {
	w.framing.eachPixel(drawn, func(at image.Point, still, painted []uint8, bare bool) {
		filmed, cleared := steady.Pix[at.Y*steady.Stride+4*at.X:], w.cleared.Pix[at.Y*w.cleared.Stride+4*at.X:]
		for c, level := range still {
			if cleared[c] = level; bare {
				cleared[c] = shifted(filmed[c], int(level)-int(painted[c]))
			}
		}
	})
	w.medians[w.taken/w.half].add(w.cleared)
	w.taken++
}

// result is the mean m of the two medians' changes a and b, times a·b / m·m. That is the share of it that lasts, and is not noise.
func (w *sceneryWatch) result() scenery {
	if w == nil || w.taken <= w.half*3/2 {
		return nil
	}
	earlier, later := w.medians[0].result(), w.medians[1].result()
	twice := make(scenery, len(earlier))
	var lasting, all float64
	for i, level := range w.framing.Background {
		a, b := int(earlier[i])-int(level), int(later[i])-int(level)
		twice[i], lasting, all = int16(a+b), lasting+float64(a*b), all+float64((a+b)*(a+b))/4
	}
	if lasting <= 0 {
		return nil
	}
	for i, change := range twice {
		twice[i] = int16(math.Round(float64(change) / 2 * lasting / all))
	}
	return twice
}

// draw writes a model's frame with the scenery behind its subject.
func (s scenery) draw(dst, drawn *image.RGBA, f *Framing) {
	f.eachPixel(drawn, func(at image.Point, _, painted []uint8, bare bool) {
		out, change := dst.Pix[at.Y*dst.Stride+4*at.X:][:4], s[3*(at.Y*f.Size.X+at.X):][:3]
		if copy(out, painted); bare {
			for c, by := range change {
				out[c] = shifted(painted[c], int(by))
			}
		}
	})
}

// eachPixel visits the pixels of a model's frame, with the background's. One is bare if the model has put at most a faint shadow on it.
func (f *Framing) eachPixel(drawn *image.RGBA, visit func(at image.Point, still, painted []uint8, bare bool)) {
	const faint = 12
	for y := range f.Size.Y {
		for x := range f.Size.X {
			still, painted := f.Background[3*(y*f.Size.X+x):][:3], drawn.Pix[y*drawn.Stride+4*x:][:4]
			r, g, b := int(painted[0])-int(still[0]), int(painted[1])-int(still[1]), int(painted[2])-int(still[2])
			visit(image.Pt(x, y), still, painted, r*r+g*g+b*b <= 3*faint*faint)
		}
	}
}

func shifted(level uint8, by int) uint8 { return uint8(max(0, min(255, int(level)+by))) }
