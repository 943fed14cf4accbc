package vision

import (
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// PoseRegressor finds the ends of a linkage's bars from the whole of a thumbnail at once, where a
// [Detector] looks at what is near each keypoint. It suits parts that look alike from close by.
//
// A bar looks the same turned half round, so a network that placed its ends freely would swap
// them in some poses. But every point of a planar linkage is a linear function of one vector a
// link. So only those vectors, the pose, come from the picture.
type PoseRegressor struct {
	SlowFeatures SlowFeatures
	// The pose, as x, y pairs, is Linear plus Net of the slow features.
	Linear nets.Dense
	Net    nets.MLP
	// Centres gives each bar's centre, and Halves the vector from there to one of its ends.
	Centres, Halves Levers
}

// Levers map a vector for each bar to another: Gains [bars, bars] times the vectors, plus Offsets.
type Levers struct {
	Gains, Offsets *nets.Weight
}

// StraightLevers change nothing.
func StraightLevers(bars int) Levers { return Levers{nets.Identity(bars), nets.Zeros(2 * bars)} }

// Weights lists what training changes.
func (l Levers) Weights() []*nets.Weight { return []*nets.Weight{l.Gains, l.Offsets} }

// Apply maps vectors [B, 2·bars], as x, y pairs, to as many.
func (l Levers) Apply(s *nets.Scope, vectors *graph.Node) *graph.Node {
	bars := l.Gains.Shape[0]
	moved := graph.MatMul(s.Node(l.Gains), graph.Reshape(graph.Transpose(vectors, 0, 1), bars, -1))
	return graph.Add(graph.Transpose(graph.Reshape(moved, 2*bars, -1), 0, 1), graph.Reshape(s.Node(l.Offsets), 1, -1))
}

// SlowFeatures is a bank of smooth filters as large as the picture: mixtures of wide Gaussians.
type SlowFeatures struct {
	Backdrop Backdrop
	// Mixtures maps [Blur] to features that have mean 0 and deviation 1. Those that change most
	// slowly in time come first.
	Mixtures nets.Dense
}

const (
	// blurCells is the number of Gaussians along the longer side of a picture.
	blurCells      = 12
	regressorWidth = 128
)

// NewPoseRegressor starts with short bars near the middle, and with Net at zero. Its pose is the bars'
// centres, which unlike their halves look different when reversed.
func NewPoseRegressor(rng *rand.Rand, slow SlowFeatures, bars int) *PoseRegressor {
	features := len(slow.Mixtures.Bias.Values)
	return &PoseRegressor{
		SlowFeatures: slow,
		Linear:       nets.NewDense(rng, features, 2*bars, 0.05),
		Net:          nets.NewMLP(rng, features, regressorWidth, regressorWidth, 2*bars).Silent(),
		Centres:      StraightLevers(bars),
		Halves:       Levers{nets.Normal(rng, 1, bars, bars), nets.Zeros(2 * bars)},
	}
}

// Keypoints is how many the pose regressor finds.
func (d *PoseRegressor) Keypoints() int { return len(d.Halves.Offsets.Values) }

// Weights lists what training changes.
func (d *PoseRegressor) Weights() []*nets.Weight {
	return append(d.Net.Weights(), d.Halves.Weights()...)
}

// Apply maps thumbnails [B, height, width, 3] to keypoints [B, 2·keypoints].
func (d *PoseRegressor) Apply(s *nets.Scope, thumbnails *graph.Node) *graph.Node {
	return d.Ends(s, d.Pose(s, d.SlowFeatures.Apply(s, thumbnails)))
}

// Pose maps features to the pose [B, 2·bars].
func (d *PoseRegressor) Pose(s *nets.Scope, features *graph.Node) *graph.Node {
	return graph.Add(d.Linear.Apply(s, features), graph.MulScalar(d.Net.Apply(s, features), 0.1))
}

// Ends maps a pose to keypoints, as x, y pairs: one end of every bar, and then the other.
func (d *PoseRegressor) Ends(s *nets.Scope, pose *graph.Node) *graph.Node {
	return BarEnds(d.Centres.Apply(s, pose), d.Halves.Apply(s, pose))
}

// BarEnds are the keypoints of bars with the given centres and halves.
func BarEnds(centres, halves *graph.Node) *graph.Node {
	return nets.Join(graph.Sub(centres, halves), graph.Add(centres, halves))
}

// Apply maps thumbnails [B, height, width, 3] to their features [B, features].
func (v SlowFeatures) Apply(s *nets.Scope, thumbnails *graph.Node) *graph.Node {
	return v.Mixtures.Apply(s, Blur(s, v.Backdrop, thumbnails))
}

// Blur is the foreground of thumbnails [B, height, width, 3] under a coarse grid of overlapping
// Gaussians, as [B, cells·3].
func Blur(s *nets.Scope, backdrop Backdrop, thumbnails *graph.Node) *graph.Node {
	const spacing = 2 * Span / blurCells
	const deviation = 0.7 * spacing
	gaussians := func(pixels []float32) *graph.Node {
		cells := int(math.Round(float64(len(pixels)*backdrop.Pooling())*backdrop.Pixel()/spacing)) + 1
		var weights []float32
		for i := range cells {
			for _, p := range pixels {
				d := (float64(p) - (float64(i)-float64(cells-1)/2)*spacing) / deviation
				weights = append(weights, float32(math.Exp(-min(d*d/2, 30))))
			}
		}
		return s.Const(weights, cells, len(pixels))
	}
	xs, ys := backdrop.Axes(backdrop.Pooling())
	batch := thumbnails.Shape().Dim(0)
	down := gaussians(ys)
	bands := graph.Einsum("bsy,byx->bsx", graph.BroadcastPrefix(down, batch), graph.Reshape(backdrop.Foreground(s, thumbnails), batch, len(ys), -1))
	columns := graph.Reshape(graph.Transpose(graph.Reshape(bands, -1, len(xs), 3), 1, 2), -1, len(xs))
	return graph.Reshape(graph.MatMul(columns, graph.Transpose(gaussians(xs), 0, 1)), batch, -1)
}
