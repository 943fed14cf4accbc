package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

const (
	// searchCost is the usual cost of findKeypoints.
	searchCost = 6
	mostBars   = 4
	// A model whose misfit is below explained after a short trial has found all that moves.
	explained = 0.08
)

// findKeypoints tries models briefly, and keeps the one with the fewest keypoints that explains
// the held-out frames about as well as any.
//
// It first tries detectors guided by linkages of more and more bars. If none explains the frames,
// it also tries detectors that assume nothing, each from two starts, since some starts never find a part.
func findKeypoints(j *job, f *footage) (*keypointModel, error) {
	var tried []*keypointModel
	try := func(detector *nets.Detector) error {
		m := &keypointModel{footage: f, detector: detector, painter: nets.NewPainter(j.rng, f.backdrop, detector.Keypoints())}
		tried = append(tried, m)
		defer func() { debug(detector.Guide != nil, detector.Keypoints(), m.misfit) }()
		return m.learn(j, "finding what moves", 1, fit.Phase{Steps: 400, Batch: 16, Objective: func(samples int) fit.Objective {
			return m.stills(f.train, samples, or(j.model.FilterPenalty, filterPenalty))
		}})
	}
	settled := func() bool {
		return len(tried) > 0 && (j.ctx.Err() != nil || slices.MinFunc(tried, byMisfit).misfit < explained)
	}

	surveyed, err := newSurveyedFootage(f)
	if err != nil {
		return nil, err
	}
	asked := j.model.Keypoints
	for bars := 1; bars <= max(mostBars, asked/2) && !settled(); bars++ {
		if asked > 0 && asked != 2*bars {
			continue
		}
		surveyor, err := fitSkeleton(j, surveyed, bars)
		if err == nil {
			err = try(nets.NewGuidedDetector(j.rng, surveyor))
		}
		if err != nil {
			return nil, err
		}
		if simplest(tried).detector.Guide != surveyor {
			break
		}
	}
	counts := []int{2, 2, 3, 3, 4, 4}
	if asked > 0 {
		counts = slices.Repeat([]int{asked}, 4)
	}
	for i := 0; i < len(counts) && !settled(); i++ {
		if err := try(nets.NewDetector(j.rng, f.backdrop, counts[i])); err != nil {
			return nil, err
		}
	}
	m := simplest(tried)
	j.note(fmt.Sprintf("following %d keypoints", m.detector.Keypoints()))
	return m, nil
}

func byMisfit(a, b *keypointModel) int { return cmp.Compare(a.misfit, b.misfit) }

// simplest is the model with the fewest keypoints among those that are nearly the best.
func simplest(models []*keypointModel) *keypointModel {
	const nearly = 1.12
	enough := nearly * slices.MinFunc(models, byMisfit).misfit
	good := slices.DeleteFunc(slices.Clone(models), func(m *keypointModel) bool { return m.misfit > enough })
	return slices.MinFunc(good, func(a, b *keypointModel) int {
		return cmp.Or(a.detector.Keypoints()-b.detector.Keypoints(), byMisfit(a, b))
	})
}
