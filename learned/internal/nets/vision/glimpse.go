package vision

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

const (
	// A glimpse is a square of glimpseSide² samples, glimpseSpacing apart in the units of keypoints.
	glimpseSide    = 5
	glimpseSpacing = 0.2
)

// Glimpses samples the foreground of pictures [B, height, width, 3] round each of their keypoints
// [B, 2·keypoints], through Gaussian windows. The result is [B, keypoints·glimpseSide²·3].
//
// The windows move with the keypoint rather than sitting on a grid, so a glimpse is a smooth
// function of how far its keypoint is from the object, down to hundredths of a pixel.
func Glimpses(s *nets.Scope, backdrop Backdrop, pictures, keypoints *graph.Node) *graph.Node {
	batch, count := keypoints.Shape().Dim(0), keypoints.Shape().Dim(1)/2
	spacing := max(glimpseSpacing, 2*backdrop.Pixel())
	deviation := 0.6 * spacing
	// windows is [B, keypoints, glimpseSide, pixels] for one axis.
	windows := func(axis int, pixels []float32) *graph.Node {
		var offsets []float32
		for i := range glimpseSide {
			for _, p := range pixels {
				offsets = append(offsets, p-float32(float64(i-glimpseSide/2)*spacing))
			}
		}
		centre := nets.Columns(graph.Reshape(keypoints, batch, count, 1, 2), axis, axis+1)
		return gaussian(graph.Sub(s.Const(offsets, 1, 1, glimpseSide, len(pixels)), centre), deviation)
	}
	xs, ys := backdrop.Axes(1)
	foreground := graph.Reshape(backdrop.Foreground(s, pictures), batch, len(ys), len(xs)*3)
	bands := graph.Einsum("bsy,byx->bsx", graph.Reshape(windows(1, ys), batch, -1, len(ys)), foreground)
	samples := graph.Einsum("bsx,btxc->bstc",
		graph.Reshape(windows(0, xs), batch*count, glimpseSide, len(xs)),
		graph.Reshape(bands, batch*count, glimpseSide, len(xs), 3))
	return graph.Reshape(samples, batch, -1)
}
