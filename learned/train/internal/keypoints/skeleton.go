package keypoints

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// skeleton starts a pose regressor off, by making the pixels that differ from the backdrop likely under
// a mixture of its bars. Unlike a pixel error, that pulls a bar towards a thin rod from anywhere.
type skeleton struct {
	*vision.PoseRegressor
	// Each bar has a mean half-length, and the logarithms of its width and of its share of the pixels.
	length, width, share *nets.Weight
	// centroidCost is the cost of a distance between the bars' centroid and the pixels'.
	centroidCost float64
	// score is the held-out loss.
	score float64
}

// stiffness is the cost of a change in a bar's length, once the bars have found their rods.
const stiffness = 3.0

func newSkeleton(rng *rand.Rand, slow vision.SlowFeatures, bars int) *skeleton {
	return &skeleton{PoseRegressor: vision.NewPoseRegressor(rng, slow, bars), length: nets.Zeros(bars), width: nets.Zeros(bars), share: nets.Zeros(bars), centroidCost: 10}
}

// fitLinear trains the linear map alone. At first it sees only the slowest features, which leave it
// no room for a tear, across which two bars would trade places.
func (k *skeleton) fitLinear(j *recipe.Job, f *poseData) error {
	const slowest = 10
	all := float64(f.train.features.Width)
	open := func(progress float64) float64 { return slowest * math.Pow(all/slowest, min(1, max(0, 2*progress-0.6))) }
	weights := slices.Concat(k.Linear.Weights(), k.Halves.Weights())
	return k.learn(j, f, weights, k.Linear.Apply, open, 0.02, 1200, stiffness/30)
}

// fitNetwork trains the network.
func (k *skeleton) fitNetwork(j *recipe.Job, f *poseData) error {
	all := func(float64) float64 { return math.Inf(1) }
	return k.learn(j, f, k.Weights(), k.Pose, all, 3e-3, 800, stiffness)
}

// learn fits weights, given the map from features to a pose, how many features are open to it
// as training goes on, and the cost of a change in a bar's length.
func (k *skeleton) learn(j *recipe.Job, f *poseData, weights []*nets.Weight, pose nets.Mapping, open func(progress float64) float64, rate float64, steps int, stiffness float64) error {
	objective := func(from poseSample, samples int) fit.Objective {
		width := from.features.Width
		return fit.Objective{
			Feeds: []fit.Feed{{Shape: []int{samples, width}, Table: from.features}, {Shape: []int{1, width}}, {Shape: []int{samples, 2, movingPixels}, Table: from.moving}},
			Draw: func(rng *rand.Rand, progress float64, slots []fit.Slot) {
				count := open(progress)
				for i := range width {
					slots[1].Values[i] = float32(min(1, max(0, count-float64(i))))
				}
				for b := range samples {
					frame := rng.IntN(from.features.Len())
					slots[0].Rows[b] = int32(frame)
					slots[2].Rows[b] = int32(frame)
				}
			},
			Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
				return graph.ReduceAllMean(k.loss(s, k.Ends(s, pose(s, graph.Mul(feeds[0], feeds[1]))), feeds[2], stiffness))
			},
		}
	}
	const batch = 32
	weights = slices.Concat(weights, []*nets.Weight{k.length, k.width, k.share})
	heldOut, err := fit.MeanLoss(weights, objective(f.validation, batch), 8)
	if err != nil {
		return err
	}
	k.score, err = j.Fit(fit.Task{Stage: "finding what moves", Cost: 0.3, Weights: weights, Rate: rate, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective { return objective(f.train, samples) }}}})
	return err
}

// loss is the negative log-likelihood of moving pixels [B or 1, 2, P], in which a bar of width σ has a density
// that falls as 1/(1 + distance²/σ²)². To it are added the distance between the bars' centroid and
// the pixels', which stops a bar from sliding along itself, and the change in the bars' lengths.
func (k *skeleton) loss(s *nets.Scope, keypoints, pixels *graph.Node, stiffness float64) *graph.Node {
	const clutter, narrowest = 1e-3, 0.03
	batch, bars := keypoints.Shape().Dim(0), len(k.length.Values)
	ends := graph.Reshape(graph.Transpose(keypoints, 0, 1), 2, bars, 2, batch)
	coordinate := func(end, axis int) *graph.Node {
		return graph.Reshape(graph.Slice(ends, graph.AxisElem(end), graph.AxisRange(), graph.AxisElem(axis), graph.AxisRange()), bars, batch, 1)
	}
	// half is half of a bar, and offset leads from its centre to a pixel: [bars, B, 1 or P].
	var half, offset, away [2]*graph.Node
	for axis := range 2 {
		half[axis] = graph.MulScalar(graph.Sub(coordinate(1, axis), coordinate(0, axis)), 0.5)
		offset[axis] = graph.Sub(graph.Reshape(graph.SliceAxis(pixels, 1, graph.AxisElem(axis)), 1, -1, movingPixels), graph.Add(coordinate(0, axis), half[axis]))
	}
	dot := func(a, b [2]*graph.Node) *graph.Node { return graph.Add(graph.Mul(a[0], b[0]), graph.Mul(a[1], b[1])) }
	length2 := graph.AddScalar(dot(half, half), 1e-3)
	along := graph.ClipScalar(graph.Div(dot(offset, half), length2), -1, 1)
	for axis := range 2 {
		away[axis] = graph.Sub(offset[axis], graph.Mul(along, half[axis]))
	}
	perBar := func(x *graph.Node) *graph.Node { return graph.Reshape(x, bars, 1, 1) }
	width2 := graph.AddScalar(graph.Exp(graph.MulScalar(perBar(s.Node(k.width)), 2)), narrowest*narrowest)
	shares := perBar(graph.Softmax(graph.Reshape(s.Node(k.share), 1, bars)))
	area := graph.Add(width2, graph.Sqrt(graph.Mul(width2, length2))) // over π
	density := graph.Div(graph.Div(shares, area), graph.Square(graph.AddScalar(graph.Div(dot(away, away), width2), 1)))

	overPixels := func(x *graph.Node) *graph.Node { return graph.ReduceMean(x, 1) }
	loss := graph.Neg(overPixels(graph.Log(graph.AddScalar(graph.ReduceSum(density, 0), clutter))))
	for axis := range 2 {
		slip := overPixels(graph.ReduceSum(graph.Mul(shares, offset[axis]), 0))
		loss = graph.Add(loss, graph.MulScalar(graph.Square(slip), k.centroidCost))
	}
	stretch := graph.Sub(graph.Sqrt(length2), perBar(s.Node(k.length)))
	return graph.Add(loss, graph.MulScalar(graph.ReduceMean(graph.Square(stretch), 0, 2), stiffness))
}

// fitSkeleton fits a number of bars, from the best of a few starts.
func fitSkeleton(j *recipe.Job, f *poseData, bars int) (*skeleton, error) {
	// Most starts leave joined bars on each other's rods.
	count := 8
	if bars == 1 {
		count = 2
	}
	starts, jobs := make([]*skeleton, count), make([]*recipe.Job, count)
	for i := range starts {
		starts[i], jobs[i] = newSkeleton(j.Rand, f.slow, bars), j.Sub("start")
	}
	if err := j.SideBySide(jobs, func(i int, sub *recipe.Job) error { return starts[i].fitLinear(sub, f) }); err != nil {
		return nil, err
	}
	best := slices.MinFunc(starts, func(a, b *skeleton) int { return cmp.Compare(a.score, b.score) })
	if bars > 1 {
		if err := best.correctPoses(j, f.train); err != nil {
			return nil, err
		}
	}
	return best, best.fitNetwork(j, f)
}
