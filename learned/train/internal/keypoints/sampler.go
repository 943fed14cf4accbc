package keypoints

import (
	"math/rand/v2"

	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
)

// sampler feeds a loss with a sample's pixels.
type sampler struct {
	sample     *footage.Sample
	background []float32
	// xs and ys are the positions of a picture's columns and rows.
	xs, ys []float32
}

// The planes [B, P] of a sampler's feed.
const (
	positionPlanes   = 0 // x and y
	backgroundPlanes = 2 // red, green and blue
	truthPlanes      = 5
	weightPlane      = 8
	planeCount       = 9
	// paintedPixels is P, the number of pixels painted in each picture of a batch.
	paintedPixels = 192
)

func newSampler(backdrop vision.Backdrop, a *footage.Sample) sampler {
	xs, ys := backdrop.Axes(1)
	return sampler{a, backdrop.Colours, xs, ys}
}

func (c sampler) feed(pictures int) fit.Feed {
	return fit.Feed{Shape: []int{planeCount, pictures, paintedPixels}}
}

// draw fills picture b of a feed with pixels from all over one of the sample's frames.
func (c sampler) draw(rng *rand.Rand, feed []float32, b, frame int) {
	pixels := c.sample.PixelsOf(frame)
	for i := range paintedPixels {
		c.put(feed, b*paintedPixels+i, pixels[(i*len(pixels)+rng.IntN(len(pixels)))/paintedPixels])
	}
}

func (c sampler) put(feed []float32, at int, p footage.Pixel) {
	plane, index := len(feed)/planeCount, int(p.Index)
	feed[positionPlanes*plane+at] = c.xs[index%len(c.xs)]
	feed[(positionPlanes+1)*plane+at] = c.ys[index/len(c.xs)]
	for k, level := range p.Colour {
		feed[(backgroundPlanes+k)*plane+at] = c.background[3*index+k]
		feed[(truthPlanes+k)*plane+at] = float32(level) / 255
	}
	feed[weightPlane*plane+at] = p.Weight
}
