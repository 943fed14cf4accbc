package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// untangle mends the poses in which a skeleton's bars lie on the wrong rods. Gradients cannot, as
// each such pose is a local minimum. But the bars' lengths and levers are known from the common
// poses, so a search from many starts can pose any one frame, and the surveyor learns from those.
func (k *skeleton) untangle(j *job, train surveyed) error {
	const poses = 600
	frames := scattered(train.responses, poses)
	centres, err := k.pose(train, frames)
	if err != nil {
		return err
	}
	lessons := &fit.Table{Width: train.responses.Width + centres.Width}
	for i, frame := range frames {
		lessons.Floats = append(append(lessons.Floats, train.responses.Row(frame)...), centres.Row(i)...)
	}
	fresh := nets.NewSurveyor(j.rng, k.Survey, len(k.length.Values))
	k.Linear, k.Net = fresh.Linear, fresh.Net
	weights := slices.Concat(k.Linear.Weights(), k.Net.Weights())
	objective := func(samples int) fit.Objective {
		return rowsOf(lessons, samples, func(s *nets.Scope, rows *graph.Node) *graph.Node {
			responses, wanted := nets.Columns(rows, 0, train.responses.Width), nets.Columns(rows, train.responses.Width, lessons.Width)
			return graph.ReduceAllMean(nets.Norm(graph.Sub(k.Centres(s, responses), wanted), 0.05))
		})
	}
	// The lessons are few and only a start, so their own error picks the checkpoint.
	score, err := fit.MeanLoss(weights, objective(256), 2)
	if err != nil {
		return err
	}
	_, err = j.fit(fit.Task{Stage: "finding what moves", Cost: 0.3, Weights: weights, Rate: 5e-3, HeldOut: score,
		Phases: []fit.Phase{{Steps: 400, Batch: 64, Objective: objective}}})
	return err
}

// pose finds the bars' centres in each of the frames, by gradient descent from random starts.
func (k *skeleton) pose(from surveyed, frames []int) (*fit.Table, error) {
	const starts, steps, firstStep, lastStep = 24, 30, 0.4, 0.02
	width := k.Keypoints()
	descend, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		centres, step, feed := args[0], args[1], graph.BroadcastToDims(args[2], planeCount, starts, paintedPixels)
		loss := k.loss(s, k.Ends(s, centres), feed, stiffness)
		slope := autodiff.Gradient(graph.ReduceAllSum(loss), centres)[0]
		direction := graph.Div(slope, graph.ExpandAxes(nets.Norm(slope, 1e-9), 1))
		return []*graph.Node{graph.Sub(centres, graph.Mul(step, direction)), loss}
	}, []int{starts, width}, []int{1, 1}, from.feed(1).Shape)
	if err != nil {
		return nil, err
	}
	posed := &fit.Table{Width: width, Floats: make([]float32, len(frames)*width)}
	descend.Each(len(frames), func(f *fit.Function, i int) {
		rng := rand.New(rand.NewPCG(uint64(i), 0))
		from.draw(rng, f.Arg(2), 0, frames[i])
		centres := f.Arg(0)
		for c := range centres {
			centres[c] = float32(rng.NormFloat64())
		}
		for step := range steps {
			f.Arg(1)[0] = float32(firstStep * math.Pow(lastStep/firstStep, float64(step)/steps))
			copy(centres, f.Call())
		}
		best := max(0, slices.Index(f.Result(1), slices.Min(f.Result(1))))
		copy(posed.Row(i), centres[best*width:])
	})
	return posed, nil
}

// scattered picks up to count rows of t that lie far apart, so that rare poses count as much as
// common ones. Each is the farthest from all those before it.
func scattered(t *fit.Table, count int) []int {
	const leading = 24
	gaps := slices.Repeat([]float32{math.MaxFloat32}, t.Len())
	picked := []int{0}
	for len(picked) < min(count, t.Len()) {
		last, farthest := t.Row(picked[len(picked)-1]), 0
		for i := range gaps {
			if gaps[i] = min(gaps[i], squaredDistance(last[:min(leading, t.Width)], t.Row(i))); gaps[i] > gaps[farthest] {
				farthest = i
			}
		}
		picked = append(picked, farthest)
	}
	return picked
}

// rowsOf is the objective whose loss is over random rows [B, width] of t.
func rowsOf(t *fit.Table, samples int, loss mapping) fit.Objective {
	return fit.Objective{
		Feeds: []fit.Feed{{Shape: []int{samples, t.Width}, Table: t}},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for i := range samples {
				slots[0].Rows[i] = int32(rng.IntN(t.Len()))
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node { return loss(s, feeds[0]) },
	}
}
