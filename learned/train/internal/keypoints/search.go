package keypoints

import (
	"cmp"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

const (
	// searchCost is the usual cost of the rest of a search.
	searchCost = 4
	// Cost is that of a coder, but for reading the frames.
	Cost     = 2 + searchCost + fullCost + decoderCost
	mostBars = 4
	// A model whose misfit is below explained after a short trial has found all that moves.
	explained, nearlyExplained = 0.08, 0.12
	// One whose misfit is above lost has missed a part, or the frames are noisy.
	lost = 0.3
)

// Search tries models briefly, and keeps the one with the fewest keypoints that explains the held-out
// frames about as well as any.
//
// It first tries detectors whose priors are linkages of more and more bars. While every model has
// missed a part, each linkage is also found by the slower search over free bars, for as long as
// that does better. If none explains the frames, it also tries detectors that assume nothing, each
// from two starts, since some starts never find a part.
type Search struct {
	job      *recipe.Job
	options  Options
	footage  *footage.Set
	features *poseData
	tried    []*keypointModel
	// freeBarsLost says that the search over free bars has stopped paying.
	freeBarsLost bool
}

// Begin makes the first and cheapest trial, which is of one bar.
func Begin(j *recipe.Job, f *footage.Set, o Options) (*Search, error) {
	// With many frames, the detector and the painter learn their way round a part in the backdrop.
	if j.Data.Train.Len() < fewFrames {
		var err error
		if f, err = uncovered(f); err != nil {
			return nil, err
		}
	}
	features, err := newPoseData(f)
	if err != nil {
		return nil, err
	}
	s := &Search{job: j, options: o, footage: f, features: features}
	return s, s.tryLinkage(1)
}

// Misfit is the least of any trial so far.
func (s *Search) Misfit() float64 {
	if len(s.tried) == 0 {
		return math.Inf(1)
	}
	return slices.MinFunc(s.tried, byMisfit).misfit
}

// Lost reports whether every trial so far has missed a part.
func (s *Search) Lost() bool { return s.Misfit() > lost }

func (s *Search) settled() bool { return s.Misfit() < explained }

// costAfter is that of the coder's training once the search has ended.
func (s *Search) costAfter() float64 {
	return fullCost + footage.ReadingCost(s.footage.Framing.Size, s.job.Data.Train.Len()+s.job.Data.Validation.Len()) + decoderCost
}

func (s *Search) try(detector *vision.Detector) error {
	j, f := s.job, s.footage
	m := &keypointModel{footage: f, detector: detector, painter: vision.NewPainter(j.Rand, f.Backdrop, detector.Keypoints())}
	s.tried = append(s.tried, m)
	// The search has no fixed length.
	j.Expect(searchCost + s.costAfter())
	err := m.learn(j, "finding what moves", 1, fit.Phase{Steps: 400, Batch: 16, Shards: 8, Objective: func(samples int) fit.Objective {
		return m.frameLoss(f.Train, samples, recipe.Or(s.options.FilterPenalty, filterPenalty))
	}})
	// Keypoints alone make no model, so a stopped training has nothing to finish.
	return cmp.Or(err, j.Context.Err(), m.measureLeap())
}

// tryLinkage tries so many bars, unless another number of keypoints was asked for.
func (s *Search) tryLinkage(bars int) error {
	if asked := s.options.Keypoints; asked > 0 && asked != 2*bars {
		return nil
	}
	k, err := fitSkeleton(s.job, s.features, bars)
	if err == nil {
		err = s.try(vision.NewDetectorWithPrior(s.job.Rand, k.PoseRegressor))
	}
	// One bar has no joint to find.
	if err != nil || bars == 1 || s.freeBarsLost || !s.Lost() {
		return err
	}
	if k, err = k.fromSearch(s.job, s.features); err != nil {
		return err
	}
	before := s.Misfit()
	err = s.try(vision.NewDetectorWithPrior(s.job.Rand, k.PoseRegressor))
	s.freeBarsLost = s.Misfit() == before
	return err
}

// tryPoints tries a detector that assumes nothing.
func (s *Search) tryPoints(count int) error {
	detector := vision.NewDetector(s.job.Rand, s.footage.Backdrop, count)
	if err := pretrain(s.job, detector, s.features.train); err != nil {
		return err
	}
	return s.try(detector)
}

// best makes the rest of the trials, and chooses.
func (s *Search) best() (*keypointModel, error) {
	asked := s.options.Keypoints
	for bars := 2; bars <= max(mostBars, asked/2) && !s.settled(); bars++ {
		if err := s.tryLinkage(bars); err != nil {
			return nil, err
		}
		if asked == 0 && simplest(s.tried).detector.Keypoints() < 2*bars {
			break
		}
	}
	counts := []int{2, 2, 3, 3, 4, 4}
	if asked > 0 {
		counts = slices.Repeat([]int{asked}, 4)
	}
	for _, count := range counts {
		// Once all the parts are found, points are added only while they help. Free points may lie
		// unevenly along a path, and it takes many frames to learn the motion of those.
		if s.settled() || !s.Lost() && (s.job.Data.Train.Len() < fewFrames || count > max(2, simplest(s.tried).detector.Keypoints()+1)) {
			break
		}
		if err := s.tryPoints(count); err != nil {
			return nil, err
		}
	}
	return simplest(s.tried), nil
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
