package nets

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
)

// Detector finds keypoints in a thumbnail. Large filters, kept smooth by [Nonlocal], lead to a
// heat map for each keypoint, and the keypoint is the mean position under the softmax of its map.
// A flat read-out in its place tears the torus of a linkage's configurations.
type Detector struct {
	Backdrop Backdrop
	Large    Conv
	// Place is a bias for each cell of the maps, which tells the layers after it where they are.
	Place        *Weight
	Middle, Heat Conv
}

const (
	detectorSide     = 12
	detectorStride   = 4
	detectorChannels = 16
)

// NewDetector starts a detector at random.
func NewDetector(rng *rand.Rand, backdrop Backdrop, keypoints int) *Detector {
	cells := backdrop.Thumbnail().Div(detectorStride)
	return &Detector{
		Backdrop: backdrop,
		Large:    NewConv(rng, detectorSide, detectorStride, 3, detectorChannels),
		Place:    Zeros(cells.X * cells.Y * detectorChannels),
		Middle:   NewConv(rng, 3, 1, detectorChannels, detectorChannels),
		Heat:     NewConv(rng, 3, 1, detectorChannels, keypoints),
	}
}

// Keypoints is how many the detector finds.
func (d *Detector) Keypoints() int { return len(d.Heat.Bias.Values) }

// Weights lists what training changes.
func (d *Detector) Weights() []*Weight {
	return slices.Concat(d.Large.Weights(), []*Weight{d.Place}, d.Middle.Weights(), []*Weight{d.Heat.Filters})
}

// Apply maps thumbnails [B, height, width, 3] to keypoints [B, 2·keypoints], as x, y pairs.
func (d *Detector) Apply(s *Scope, thumbnails *graph.Node) *graph.Node {
	x := d.Large.Apply(s, d.Backdrop.Foreground(s, thumbnails))
	shape := x.Shape().Dimensions
	batch, cells := shape[0], shape[1]*shape[2]
	x = activation.Swish(graph.Add(x, graph.Reshape(s.Node(d.Place), 1, shape[1], shape[2], shape[3])))
	heat := d.Heat.Apply(s, activation.Swish(d.Middle.Apply(s, x)))
	heat = graph.Reshape(graph.Transpose(graph.Reshape(heat, batch, cells, -1), 1, 2), -1, cells)
	centres := d.Backdrop.Grid(s, detectorStride*d.Backdrop.Pooling())
	return graph.Reshape(graph.MatMul(graph.Softmax(graph.MulScalar(heat, 2)), centres), batch, -1)
}
