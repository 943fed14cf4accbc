package keypoints

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
)

// pixelLoss measures how a painter paints a sample's pixels.
type pixelLoss struct {
	sampler
	painter *vision.Painter
}

func newPixelLoss(painter *vision.Painter, a *footage.Sample) pixelLoss {
	return pixelLoss{newSampler(painter.Backdrop, a), painter}
}

// paint gives the errors [3, B, P] and the opacities [1, B, P] of the pixels in a feed.
func (c pixelLoss) paint(s *nets.Scope, keypoints, feed *graph.Node) (miss, opacity *graph.Node) {
	colours, opacity := c.painter.Paint(s, keypoints,
		nets.Planes(feed, positionPlanes, backgroundPlanes), nets.Planes(feed, backgroundPlanes, truthPlanes))
	return graph.Sub(nets.Planes(feed, truthPlanes, weightPlane), colours), opacity
}

// misfit estimates the mean squared error of whole pictures, as a share of the mean picture's.
func (c pixelLoss) misfit(s *nets.Scope, keypoints, feed *graph.Node) *graph.Node {
	miss, _ := c.paint(s, keypoints, feed)
	weighted := graph.Mul(graph.Square(miss), nets.Planes(feed, weightPlane, planeCount))
	contrast := c.painter.Backdrop.Contrast
	return graph.DivScalar(graph.ReduceAllMean(weighted), contrast*contrast)
}

// paintEach paints the pixels of up to so many of the sample's frames, given the keypoints of all, and
// hands visit their errors [3, P] and opacities [P].
func (c pixelLoss) paintEach(keypoints *numeric.Table, frames int, visit func(frame int, miss, opacity []float32)) error {
	feed := c.feed(1)
	feed.Shape[2] = c.sample.PerFrame
	paint, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		miss, opacity := c.paint(s, args[0], args[1])
		return []*graph.Node{miss, opacity}
	}, []int{1, keypoints.Width}, feed.Shape)
	if err != nil {
		return err
	}
	// A block of frames is painted on all cores, and then visited in order.
	const blockFrames = 128
	pixels := c.sample.PerFrame
	painted := numeric.Table{Width: 4 * pixels, Floats: make([]float32, 4*pixels*blockFrames)}
	clones := paint.Share()
	for block := range slices.Chunk(numeric.Spaced(dataset.Range(0, keypoints.Len()), frames), blockFrames) {
		parallel.For(len(block), func(b int) {
			clones.Borrow(func(own *fit.Function) {
				for i, p := range c.sample.PixelsOf(block[b]) {
					c.put(own.Arg(1), i, p)
				}
				copy(painted.Row(b), own.Call(keypoints.Row(block[b])))
				copy(painted.Row(b)[3*pixels:], own.Result(1))
			})
		})
		for b, frame := range block {
			visit(frame, painted.Row(b)[:3*pixels], painted.Row(b)[3*pixels:])
		}
	}
	return nil
}

// refitBackground refits the painter's background by least squares, given the keypoints of each of the
// sample's frames. The median frame keeps an object wherever it rests for half the time.
func (c pixelLoss) refitBackground(keypoints *numeric.Table) error {
	background := c.painter.Backdrop.Colours
	pull, seen := make([]float32, len(background)), make([]float32, len(background)/3)
	if err := c.paintEach(keypoints, keypoints.Len(), func(frame int, miss, opacity []float32) {
		for i, p := range c.sample.PixelsOf(frame) {
			showing := 1 - opacity[i]
			seen[p.Index] += p.Weight * showing * showing
			for k := range 3 {
				pull[3*int(p.Index)+k] += p.Weight * showing * miss[k*len(opacity)+i]
			}
		}
	}); err != nil {
		return err
	}
	// A pixel that was seldom sampled stays near the median.
	const doubt = 10
	for i := range background {
		background[i] = min(1, max(0, background[i]+pull[i]/(seen[i/3]+doubt)))
	}
	return nil
}
