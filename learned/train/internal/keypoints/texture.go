package keypoints

import (
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// leftover is what the painter misses of some frames.
type leftover struct {
	backdrop  vision.Backdrop
	keypoints *numeric.Table
	pixels    [][]missedPixel
}

// missedPixel is the true colour at a point, less the painted one.
type missedPixel struct {
	at     complex64
	miss   [3]float32
	weight float32
}

// leftover takes up to so many of a sample's frames, given the keypoints of all.
func (c pixelLoss) leftover(keypoints *numeric.Table, frames int) (*leftover, error) {
	l := &leftover{backdrop: c.painter.Backdrop, keypoints: &numeric.Table{Width: keypoints.Width}}
	return l, c.paintEach(keypoints, frames, func(frame int, miss, _ []float32) {
		var pixels []missedPixel
		// The sample of a small picture has each pixel many times.
		for i, n := 0, c.sample.PerFrame; i < n; i += 1 + 2*n/(len(c.xs)*len(c.ys)) {
			p := c.sample.PixelsOf(frame)[i]
			index := int(p.Index)
			pixels = append(pixels, missedPixel{complex(c.xs[index%len(c.xs)], c.ys[index/len(c.xs)]), [3]float32{miss[i], miss[n+i], miss[2*n+i]}, p.Weight})
		}
		l.keypoints.Floats, l.pixels = append(l.keypoints.Floats, keypoints.Row(frame)...), append(l.pixels, pixels)
	})
}

// under visits each pixel with the four cells of a texture that give its colour, their shares in
// that, and what the texture leaves of its miss. It is [vision.Texture.Apply] on the host.
func (l *leftover) under(t vision.Texture, visit func(p *missedPixel, cells [4]int, shares [4]float32, left [3]float32)) {
	middle, last := float32(t.Side-1)/2, float32(t.Side-2)
	for frame, pixels := range l.pixels {
		pose := affine(t.Pose, l.keypoints.Row(frame))
		centre := complex(pose[0], pose[1])
		back := complex64(cmplx.Rect(1/l.backdrop.Pixel(), -cmplx.Phase(complex128(complex(pose[2], pose[3])-centre))))
		for i := range pixels {
			p := &pixels[i]
			z := p.at - centre
			x, y := middle+real(z)*real(back)-imag(z)*imag(back), middle+real(z)*imag(back)+imag(z)*real(back)
			if !(x > 0 && y > 0 && x < last && y < last) {
				x, y = 0, 0
			}
			first, right, down := int(y)*t.Side+int(x), x-float32(int(x)), y-float32(int(y))
			cells := [4]int{first, first + 1, first + t.Side, first + t.Side + 1}
			shares, red, green, blue := [4]float32{(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down}, p.miss[0], p.miss[1], p.miss[2]
			for k, cell := range cells {
				colour := (*[3]float32)(t.Colours[3*cell:])
				red, green, blue = red-shares[k]*colour[0], green-shares[k]*colour[1], blue-shares[k]*colour[2]
			}
			visit(p, cells, shares, [3]float32{red, green, blue})
		}
	}
}

// misfit is the error that a texture leaves, as a share of the mean picture's.
func (l *leftover) misfit(t vision.Texture) float64 {
	squares, count := 0.0, 0.0
	l.under(t, func(p *missedPixel, _ [4]int, _ [4]float32, left [3]float32) {
		squares, count = squares+float64(p.weight*(left[0]*left[0]+left[1]*left[1]+left[2]*left[2])), count+3
	})
	return squares / count / (l.backdrop.Contrast * l.backdrop.Contrast)
}

// improve moves a texture's cells to the mean of what is left of the pixels that they lie under.
// That is the mean of the real frames, each warped so as to hold the part still. To do it again
// takes out the blur of interpolation.
func (l *leftover) improve(t vision.Texture) {
	pull, seen := make([]float32, len(t.Colours)), make([]float32, t.Side*t.Side)
	l.under(t, func(p *missedPixel, cells [4]int, shares [4]float32, left [3]float32) {
		for k, cell := range cells {
			seen[cell] += shares[k] * p.weight
			for c := range left {
				pull[3*cell+c] += shares[k] * p.weight * left[c]
			}
		}
	})
	// A cell that was seldom sampled stays near zero.
	const doubt = 5
	for y := 1; y < t.Side-2; y++ {
		for i := 3 * (y*t.Side + 1); i < 3*((y+1)*t.Side-2); i++ {
			t.Colours[i] += (pull[i] - doubt*t.Colours[i]) / (seen[i/3] + doubt)
		}
	}
}

// findTextures gives each mark textures, for as long as one takes enough off the held-out frames' misfit.
func (m *Coder) findTextures(train, validation *numeric.Table) error {
	const worthwhile, trainFrames, heldOutFrames, mostEach, passes = 0.002, 300, 50, 3, 3
	if m.misfit < 4*worthwhile {
		return nil
	}
	seen, err := newPixelLoss(m.painter, m.footage.Train).leftover(train, trainFrames)
	if err != nil {
		return err
	}
	unseen, err := newPixelLoss(m.painter, m.footage.Validation).leftover(validation, heldOutFrames)
	if err != nil {
		return err
	}
	// A third of the frames are enough to choose a pose by.
	some := &leftover{seen.backdrop, numeric.Thin(seen.keypoints, trainFrames/3), numeric.Spaced(seen.pixels, trainFrames/3)}
	side := max(m.footage.Backdrop.Size.X, m.footage.Backdrop.Size.Y)
	blank := func(pose nets.Dense) vision.Texture {
		return vision.Texture{Pose: pose, Side: side, Colours: make([]float32, 3*side*side)}
	}
	for _, mark := range m.marks {
		poses := m.posesOf(mark, seen.keypoints)
		for range mostEach {
			textures, misfits := make([]vision.Texture, len(poses)), make([]float64, len(poses))
			parallel.For(len(poses), func(i int) {
				textures[i] = blank(poses[i])
				some.improve(textures[i])
				misfits[i] = unseen.misfit(textures[i])
			})
			best := floats.MinIdx(misfits)
			if !(misfits[best] < unseen.misfit(blank(poses[0]))-worthwhile) {
				break
			}
			for range passes {
				seen.improve(textures[best])
			}
			for _, l := range []*leftover{seen, unseen} {
				l.under(textures[best], func(p *missedPixel, _ [4]int, _ [4]float32, left [3]float32) { p.miss = left })
			}
			m.textures = append(m.textures, textures[best])
		}
	}
	return nil
}

// posesOf lists the ways in which a texture may go with a mark. It may turn with the line to another
// mark, to the anchor or to the centre of the mark's path, or lie on that centre as a wheel does.
// Or it stays upright, and goes as far as the mark does, or somewhat more or less far, as a shadow does.
func (m *Coder) posesOf(mark nets.Dense, keypoints *numeric.Table) (poses []nets.Dense) {
	path := tabulate(mark, keypoints)
	// On a circle about c, x² + y² is 2c·(x, y) and a constant.
	halfSquares := &numeric.Table{Width: 1}
	for i := range path.Len() {
		halfSquares.Floats = append(halfSquares.Floats, numeric.SquaredDistance(path.Row(i), []float32{0, 0})/2)
	}
	still := nets.Zeros(keypoints.Width, 2)
	hub := nets.Dense{Matrix: still, Bias: linearMap(path, halfSquares).Matrix}
	poses = append(poses, beside(hub, mark))
	for _, toward := range append([]nets.Dense{{Matrix: still, Bias: m.painter.Anchor}, hub}, m.marks...) {
		if toward != mark {
			poses = append(poses, beside(mark, toward))
		}
	}
	for _, gain := range []float64{1, 0.8, 0.9, 1.1, 1.2} {
		centre := nets.Dense{Matrix: &nets.Weight{Values: numeric.Singles(numeric.Scaled(numeric.Doubles(mark.Matrix.Values), gain))}, Bias: mark.Bias}
		right := nets.Dense{Matrix: centre.Matrix, Bias: &nets.Weight{Values: []float32{mark.Bias.Values[0] + 1, mark.Bias.Values[1]}}}
		poses = append(poses, beside(centre, right))
	}
	return poses
}
