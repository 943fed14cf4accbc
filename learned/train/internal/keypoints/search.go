package keypoints

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

const (
	// searchCost is the usual cost of findKeypoints.
	searchCost = 6
	mostBars   = 4
	// A model whose misfit is below explained after a short trial has found all that moves.
	explained = 0.08
	// One whose misfit is above lost has missed a part, or the frames are noisy.
	lost = 0.3
)

// findKeypoints tries models briefly, and keeps the one with the fewest keypoints that explains
// the held-out frames about as well as any.
//
// It first tries detectors whose priors are linkages of more and more bars. While every model has
// missed a part, each linkage is also found by the slower search over free bars, for as long as
// that does better. If none explains the frames, it also tries detectors that assume nothing, each
// from two starts, since some starts never find a part.
// The search has no fixed length, so it is told what the work after it costs.
func findKeypoints(j *recipe.Job, o Options, f *footage.Set, costAfter float64) (*keypointModel, error) {
	var tried []*keypointModel
	try := func(detector *vision.Detector) error {
		m := &keypointModel{footage: f, detector: detector, painter: vision.NewPainter(j.Rand, f.Backdrop, detector.Keypoints())}
		tried = append(tried, m)
		j.Expect(searchCost + costAfter)
		err := m.learn(j, "finding what moves", 1, fit.Phase{Steps: 400, Batch: 16, Objective: func(samples int) fit.Objective {
			return m.frameLoss(f.Train, samples, recipe.Or(o.FilterPenalty, filterPenalty))
		}})
		// Keypoints alone make no model, so a stopped training has nothing to finish.
		return cmp.Or(err, j.Context.Err(), m.measureLeap())
	}
	settled := func() bool { return len(tried) > 0 && slices.MinFunc(tried, byMisfit).misfit < explained }

	features, err := newPoseData(f)
	if err != nil {
		return nil, err
	}
	asked, searchPays := o.Keypoints, true
	for bars := 1; bars <= max(mostBars, asked/2) && !settled(); bars++ {
		if asked > 0 && asked != 2*bars {
			continue
		}
		k, err := fitSkeleton(j, features, bars)
		if err == nil {
			err = try(vision.NewDetectorWithPrior(j.Rand, k.PoseRegressor))
		}
		// One bar has no joint to find.
		if err == nil && bars > 1 && searchPays && slices.MinFunc(tried, byMisfit).misfit > lost {
			if k, err = k.fromSearch(j, features); err == nil {
				err = try(vision.NewDetectorWithPrior(j.Rand, k.PoseRegressor))
				searchPays = slices.MinFunc(tried, byMisfit) == tried[len(tried)-1]
			}
		}
		if err != nil {
			return nil, err
		}
		if simplest(tried).detector.Keypoints() < 2*bars {
			break
		}
	}
	counts := []int{2, 2, 3, 3, 4, 4}
	if asked > 0 {
		counts = slices.Repeat([]int{asked}, 4)
	}
	for i := 0; i < len(counts) && !settled(); i++ {
		detector := vision.NewDetector(j.Rand, f.Backdrop, counts[i])
		if err := pretrain(j, detector, features.train); err != nil {
			return nil, err
		}
		if err := try(detector); err != nil {
			return nil, err
		}
	}
	m := simplest(tried)
	j.Note(fmt.Sprintf("following %d keypoints", m.detector.Keypoints()))
	return m, nil
}

// pretrain draws a new detector's keypoints onto whatever moves, by the distance from each keypoint to
// the nearest moving pixel and from each moving pixel to the nearest keypoint. From the middle of
// the picture, a pixel error alone often never finds a small object.
func pretrain(j *recipe.Job, detector *vision.Detector, from poseSample) error {
	objective := func(samples int) fit.Objective {
		return fit.Objective{
			Feeds: []fit.Feed{from.sample.Feed(samples), {Shape: []int{samples, 1, 2, movingPixels}, Table: from.moving}},
			Draw:  fit.DrawTogether(from.moving.Len()),
			Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
				keypoints := graph.Reshape(detector.Apply(s, footage.Levels(feeds[0])), samples, -1, 2, 1)
				distances := graph.Sqrt(graph.AddScalar(graph.ReduceSum(graph.Square(graph.Sub(keypoints, feeds[1])), 2), 0.01))
				return graph.Add(graph.ReduceAllMean(graph.ReduceMin(distances, 1)), graph.ReduceAllMean(graph.ReduceMin(distances, 2)))
			},
		}
	}
	score, err := fit.MeanLoss(detector.Weights(), objective(8), 1)
	if err != nil {
		return err
	}
	_, err = j.Fit(fit.Task{Stage: "finding what moves", Cost: 0.1, Weights: detector.Weights(), Rate: 5e-3, HeldOut: score,
		Phases: []fit.Phase{{Steps: 120, Batch: 8, Objective: objective}}})
	return err
}

func byMisfit(a, b *keypointModel) int { return cmp.Compare(a.misfit, b.misfit) }

// score is the misfit, plus a little for keypoints that leap, as no dynamics can follow those.
func (m *keypointModel) score() float64 { return m.misfit + 0.1*m.leap }

func byScore(a, b *keypointModel) int { return cmp.Compare(a.score(), b.score()) }

// simplest is the model with the fewest keypoints among those that are nearly the best.
func simplest(models []*keypointModel) *keypointModel {
	// Noise adds to every misfit alike, so the allowance stops growing with them.
	least := slices.MinFunc(models, byScore).score()
	enough := least + min(0.12*least, 0.04)
	good := slices.DeleteFunc(slices.Clone(models), func(m *keypointModel) bool { return m.score() > enough })
	return slices.MinFunc(good, func(a, b *keypointModel) int {
		return cmp.Or(a.detector.Keypoints()-b.detector.Keypoints(), byScore(a, b))
	})
}
