package keypoints

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// correctPoses mends the poses in which a skeleton's bars lie on the wrong rods. Gradients cannot, as
// each such pose is a local minimum. But the bars' lengths and levers are known from the common
// poses, so a search from many starts can pose any one frame, and the pose regressor learns from those.
func (k *skeleton) correctPoses(j *recipe.Job, train poseSample) error {
	frames := diverseFrames(train.features, posedFrames)
	poses, err := k.search(train, frames, k.Keypoints(), k.Ends, stiffness)
	if err != nil {
		return err
	}
	return k.regress(j, numeric.PickRows(train.features, frames), poses, 400, irreversible)
}

// posedFrames is how many frames are posed by searching.
const posedFrames = 600

// irreversible is a cost of reversing a vector that never pays.
const irreversible = 100

// regress starts the pose regressor's networks afresh, and fits them to give a pose for each row of
// features. In the second half of the steps they may reverse a vector of a pose, at a cost.
func (k *skeleton) regress(j *recipe.Job, features, poses *numeric.Table, steps int, reversal float64) error {
	labelled := numeric.SideBySide(features, poses, 0)
	fresh := vision.NewPoseRegressor(j.Rand, k.SlowFeatures, len(k.length.Values))
	k.Linear, k.Net = fresh.Linear, fresh.Net
	weights := slices.Concat(k.Linear.Weights(), k.Net.Weights())
	objective := func(samples int, reversal float64) fit.Objective {
		return fit.RowsOf(labelled, samples, func(s *nets.Scope, rows *graph.Node) *graph.Node {
			pose := graph.Reshape(k.Pose(s, nets.Columns(rows, 0, features.Width)), -1, 2)
			wanted := graph.Reshape(nets.Columns(rows, features.Width, labelled.Width), -1, 2)
			const soft = 0.02
			return graph.ReduceAllMean(graph.Min(nets.Norm(graph.Sub(pose, wanted), soft), graph.AddScalar(nets.Norm(graph.Add(pose, wanted), soft), reversal)))
		})
	}
	phase := func(reversal float64) fit.Phase {
		return fit.Phase{Steps: steps / 2, Batch: 64, Objective: func(samples int) fit.Objective { return objective(samples, reversal) }}
	}
	// The labels are only a start, so their own error picks the checkpoint.
	score, err := fit.MeanLoss(weights, objective(256, reversal), 2)
	if err != nil {
		return err
	}
	_, err = j.Fit(fit.Task{Stage: "finding what moves", Cost: 0.3, Weights: weights, Rate: 5e-3, HeldOut: score, Decay: 0.1,
		Phases: []fit.Phase{phase(irreversible), phase(reversal)}})
	return err
}

// search finds, for each of the frames, the width numbers whose ends have the least loss. It uses
// gradient descent from random starts.
func (k *skeleton) search(from poseSample, frames []int, width int, ends nets.Mapping, stiffness float64) (*numeric.Table, error) {
	const starts, firstStep, lastStep = 24, 0.4, 0.02
	steps := 4 * width * width
	descend, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		poses, step, pixels := args[0], args[1], args[2]
		loss := k.loss(s, ends(s, poses), pixels, stiffness)
		slope := autodiff.Gradient(graph.ReduceAllSum(loss), poses)[0]
		direction := graph.Div(slope, graph.ExpandAxes(nets.Norm(slope, 1e-9), 1))
		return []*graph.Node{graph.Sub(poses, graph.Mul(step, direction)), loss}
	}, []int{starts, width}, []int{1, 1}, []int{1, 2, movingPixels})
	if err != nil {
		return nil, err
	}
	posed := &numeric.Table{Width: width, Floats: make([]float32, len(frames)*width)}
	descend.Each(len(frames), func(f *fit.Function, i int) {
		rng := rand.New(rand.NewPCG(uint64(i), 0))
		copy(f.Arg(2), from.moving.Row(frames[i]))
		poses := f.Arg(0)
		for c := range poses {
			poses[c] = float32(rng.NormFloat64())
		}
		for step := range steps {
			f.Arg(1)[0] = float32(firstStep * math.Pow(lastStep/firstStep, float64(step)/float64(steps)))
			copy(poses, f.Call())
		}
		best := max(0, slices.Index(f.Result(1), slices.Min(f.Result(1))))
		copy(posed.Row(i), poses[best*width:])
	})
	return posed, nil
}

// diverseFrames picks up to count frames whose slowest features lie far apart, so that rare poses
// count as much as common ones.
func diverseFrames(features *numeric.Table, count int) []int {
	const slowest = 24
	points := numeric.DoubleRows(features)
	for i, point := range points {
		points[i] = point[:min(slowest, len(point))]
	}
	return manifold.Landmarks(points, count)
}
