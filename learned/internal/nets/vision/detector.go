package vision

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Detector finds keypoints in a thumbnail. Large filters, kept smooth by [Nonlocal], lead to a
// heat map for each keypoint, and the keypoint is the mean position under the softmax of its map.
// A flat read-out in its place tears the torus of a linkage's configurations.
type Detector struct {
	Backdrop Backdrop
	Large    Conv
	// Place is a bias for each cell of the maps, which tells the layers after it where they are.
	Place        *nets.Weight
	Middle, Heat Conv
	// Prior, if set, says roughly where each keypoint is, and the heat maps only move it from there.
	Prior *PoseRegressor
}

const (
	detectorSide     = 12
	detectorStride   = 4
	detectorChannels = 16
	// priorReach is the deviation, in cells, of the window round a prior's keypoint.
	priorReach = 1.0
)

// NewDetector starts a detector at random.
func NewDetector(rng *rand.Rand, backdrop Backdrop, keypoints int) *Detector {
	cells := backdrop.Thumbnail().Div(detectorStride)
	return &Detector{
		Backdrop: backdrop,
		Large:    NewConv(rng, detectorSide, detectorStride, 3, detectorChannels),
		Place:    nets.Zeros(cells.X * cells.Y * detectorChannels),
		Middle:   NewConv(rng, 3, 1, detectorChannels, detectorChannels),
		Heat:     NewConv(rng, 3, 1, detectorChannels, keypoints),
	}
}

// NewDetectorWithPrior starts a detector that agrees with its prior.
func NewDetectorWithPrior(rng *rand.Rand, prior *PoseRegressor) *Detector {
	d := NewDetector(rng, prior.SlowFeatures.Backdrop, prior.Keypoints())
	clear(d.Heat.Filters.Values)
	d.Prior = prior
	return d
}

// Keypoints is how many the detector finds.
func (d *Detector) Keypoints() int { return len(d.Heat.Bias.Values) }

// Weights lists what training changes.
func (d *Detector) Weights() []*nets.Weight {
	weights := slices.Concat(d.Large.Weights(), []*nets.Weight{d.Place}, d.Middle.Weights(), []*nets.Weight{d.Heat.Filters})
	if d.Prior != nil {
		weights = append(weights, d.Prior.Weights()...)
	}
	return weights
}

// Apply maps thumbnails [B, height, width, 3] to keypoints [B, 2·keypoints], as x, y pairs.
func (d *Detector) Apply(s *nets.Scope, thumbnails *graph.Node) *graph.Node {
	x := d.Large.Apply(s, d.Backdrop.Foreground(s, thumbnails))
	shape := x.Shape().Dimensions
	batch, cells := shape[0], shape[1]*shape[2]
	x = activation.Swish(graph.Add(x, graph.Reshape(s.Node(d.Place), 1, shape[1], shape[2], shape[3])))
	heat := d.Heat.Apply(s, activation.Swish(d.Middle.Apply(s, x)))
	heat = graph.Reshape(graph.Transpose(graph.Reshape(heat, batch, cells, -1), 1, 2), -1, cells)
	heat = graph.MulScalar(heat, 2)
	cell := detectorStride * d.Backdrop.Pooling()
	centres := d.Backdrop.Grid(s, cell)
	if d.Prior == nil {
		return graph.Reshape(graph.MatMul(graph.Softmax(heat), centres), batch, -1)
	}

	// The logarithm of a Gaussian window round the prior's keypoint k is, but for a term that the
	// softmax ignores, (k·c − |c|²/2)/σ² at the centre c of a cell.
	rough := graph.Reshape(d.Prior.Apply(s, thumbnails), -1, 2)
	across := graph.Transpose(centres, 0, 1)
	deviation := priorReach * float64(cell) * d.Backdrop.Pixel()
	window := graph.Sub(graph.MatMul(rough, across), graph.MulScalar(graph.ReduceAndKeep(graph.Square(across), graph.ReduceSum, 0), 0.5))
	window = graph.DivScalar(window, deviation*deviation)
	shift := graph.MatMul(graph.Sub(graph.Softmax(graph.Add(window, heat)), graph.Softmax(window)), centres)
	return graph.Reshape(graph.Add(rough, shift), batch, -1)
}
