package keypoints

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// keypointModel is an autoencoder whose code is keypoints.
type keypointModel struct {
	footage  *footage.Set
	detector *vision.Detector
	painter  *vision.Painter
	// misfit is its latest held-out error, as a share of the mean frame's.
	misfit float64
	// leap is how far its keypoints' fourth difference in time exceeds mere jitter. Either the
	// frames are far apart, or keypoints jump from one part to another.
	leap float64
}

// The defaults of the settings of the same names.
const (
	filterPenalty = 0.03
	jitterPenalty = 1
)

func (m *keypointModel) weights() []*nets.Weight {
	return slices.Concat(m.detector.Weights(), m.painter.Weights())
}

func (m *keypointModel) roughness(s *nets.Scope) *graph.Node {
	return vision.PublishedNonlocal.Roughness(s, s.Node(m.detector.Large.Filters))
}

// frameLoss is the misfit on single frames of a sample, plus the filters' roughness at the given cost.
func (m *keypointModel) frameLoss(a *footage.Sample, samples int, roughness float64) fit.Objective {
	c := newPixelLoss(m.painter, a)
	return fit.Objective{
		Feeds: []fit.Feed{a.Feed(samples), c.feed(samples)},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				frame := rng.IntN(len(a.Rows))
				slots[0].Rows[b] = int32(frame)
				c.draw(rng, slots[1].Values, b, frame)
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			return graph.Add(c.misfit(s, m.detector.Apply(s, footage.Levels(feeds[0])), feeds[1]), graph.MulScalar(m.roughness(s), roughness))
		},
	}
}

// bursts is the loss on runs of five frames: the misfit of every other one, the filters' roughness,
// and the keypoints' fourth difference in time. That last is held back at first, as a keypoint
// that has not yet found its link can lower it by giving up.
func (m *keypointModel) bursts(samples int, roughness, jitter float64) fit.Objective {
	a := m.footage.Train
	c := newPixelLoss(m.painter, a)
	const painted = (footage.BurstLength + 1) / 2
	return fit.Objective{
		Feeds: []fit.Feed{a.Feed(footage.BurstLength * samples), c.feed(painted * samples), {Shape: []int{1}}},
		Draw: func(rng *rand.Rand, progress float64, slots []fit.Slot) {
			for b := range samples {
				first := a.Bursts[rng.IntN(len(a.Bursts))]
				for i := range footage.BurstLength {
					slots[0].Rows[i*samples+b] = int32(first + i)
					if i%2 == 0 {
						c.draw(rng, slots[1].Values, i/2*samples+b, first+i)
					}
				}
			}
			slots[2].Values[0] = float32(jitter * min(1, max(0, 3*progress-0.5)))
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			keypoints := m.detector.Apply(s, footage.Levels(feeds[0]))
			width := keypoints.Shape().Dim(1)
			byTime := graph.Reshape(keypoints, footage.BurstLength, -1)
			frames := nets.Unstack(graph.Reshape(keypoints, footage.BurstLength, samples, width))
			misfit := c.misfit(s, graph.Concatenate([]*graph.Node{frames[0], frames[2], frames[4]}, 0), feeds[1])
			fourth := graph.Reshape(graph.MatMul(s.Row(sequence.DifferenceWeights(footage.BurstLength-1)), byTime), samples, width)
			unsteady := graph.Mul(graph.ReduceAllMean(nets.Norm(fourth, 1e-5)), graph.Reshape(feeds[2]))
			return graph.Add(graph.Add(misfit, unsteady), graph.MulScalar(m.roughness(s), roughness))
		},
	}
}

// learn runs a task of one phase on all the model's weights.
func (m *keypointModel) learn(j *recipe.Job, stage string, cost float64, phase fit.Phase) error {
	const samples, batches = 16, 6
	heldOut, err := fit.MeanLoss(m.weights(), m.frameLoss(m.footage.Validation, samples, 0), batches)
	if err != nil {
		return err
	}
	m.misfit, err = j.Fit(fit.Task{Stage: stage, Cost: cost, Weights: m.weights(), Rate: 5e-3, Phases: []fit.Phase{phase}, HeldOut: heldOut})
	return err
}

// measureLeap sets leap from the held-out frames.
func (m *keypointModel) measureLeap() error {
	// A fourth difference of up to 8 pixels in 128 can be jitter.
	const jitter = 0.4
	a := m.footage.Validation
	keypoints, err := a.Tabulate(m.detector.Apply)
	if err != nil {
		return err
	}
	bursts := &sequence.Paths{Rows: &numeric.Table{Width: keypoints.Width}}
	for _, first := range a.Bursts {
		bursts.Rows.Floats = append(bursts.Rows.Floats, keypoints.Floats[int(first)*keypoints.Width:][:footage.BurstLength*keypoints.Width]...)
		bursts.Ends = append(bursts.Ends, bursts.Rows.Len())
	}
	m.leap = max(0, numeric.Typical(bursts.Differences(footage.BurstLength-1, 1))-jitter)
	return nil
}

// fullCost is the cost of learnInFull.
const fullCost = 5

// refitBackground takes out of the painter's background what the keypoints show to be an object at rest.
func (m *keypointModel) refitBackground() error {
	const framesUsed = 3000
	some := m.footage.Train.Thin(framesUsed)
	keypoints, err := some.Tabulate(m.detector.Apply)
	if err != nil {
		return err
	}
	return newPixelLoss(m.painter, some).refitBackground(keypoints)
}

// learnInFull fits the model, once it has found what moves.
func (m *keypointModel) learnInFull(j *recipe.Job, o Options) error {
	jitter := recipe.Or(o.JitterPenalty, jitterPenalty)
	if o.JitterPenalty == nil && m.leap > 0 {
		// The frames are so far apart that the penalty would hold the keypoints back from the rig.
		jitter = 0
	}
	return m.learn(j, "following the keypoints", fullCost, fit.Phase{Steps: 1200, Batch: 8, Shards: 8, Objective: func(samples int) fit.Objective {
		return m.bursts(samples, recipe.Or(o.FilterPenalty, filterPenalty), jitter)
	}})
}
