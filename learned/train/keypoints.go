package train

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// keypointFinder is a [nets.Detector] or a [nets.Surveyor].
type keypointFinder interface {
	Keypoints() int
	Weights() []*nets.Weight
	Apply(s *nets.Scope, thumbnails *graph.Node) *graph.Node
}

// keypointModel is an autoencoder whose code is keypoints.
type keypointModel struct {
	footage  *footage
	detector keypointFinder
	painter  *nets.Painter
	// misfit is its latest held-out error, as a share of the mean frame's.
	misfit float64
}

// filterPenalty is J with the kernel of the authors' code.
var filterPenalty = nets.Nonlocal{Reach: 10, Margin: 2}

const (
	roughnessCost = 0.03
	jitterCost    = 1
)

func (m *keypointModel) weights() []*nets.Weight {
	return slices.Concat(m.detector.Weights(), m.painter.Weights())
}

// roughness is that of the detector's large filters. A surveyor's are smooth by construction.
func (m *keypointModel) roughness(s *nets.Scope) *graph.Node {
	if d, ok := m.detector.(*nets.Detector); ok {
		return filterPenalty.Roughness(s, s.Node(d.Large.Filters))
	}
	return s.Scalar(0)
}

// stills is the misfit on single frames of an album, plus the filters' roughness at the given cost.
func (m *keypointModel) stills(a *album, samples int, roughness float64) fit.Objective {
	c := newCanvas(m.painter, a)
	return fit.Objective{
		Feeds: []fit.Feed{a.feed(samples), c.feed(samples)},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				frame := rng.IntN(len(a.rows))
				slots[0].Rows[b] = int32(frame)
				c.draw(rng, slots[1].Values, b, frame)
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			return graph.Add(c.misfit(s, m.detector.Apply(s, levels(feeds[0])), feeds[1]), graph.MulScalar(m.roughness(s), roughness))
		},
	}
}

// bursts is the loss on runs of five frames: the misfit of every other one, the filters' roughness,
// and the keypoints' fourth difference in time. That last is held back at first, as a keypoint
// that has not yet found its link can lower it by giving up.
func (m *keypointModel) bursts(samples int, roughness, jitter float64) fit.Objective {
	a := m.footage.train
	c := newCanvas(m.painter, a)
	const painted = (burstLength + 1) / 2
	return fit.Objective{
		Feeds: []fit.Feed{a.feed(burstLength*samples), c.feed(painted * samples), {Shape: []int{1}}},
		Draw: func(rng *rand.Rand, progress float64, slots []fit.Slot) {
			for b := range samples {
				first := int(a.bursts[rng.IntN(len(a.bursts))])
				for i := range burstLength {
					slots[0].Rows[i*samples+b] = int32(first + i)
					if i%2 == 0 {
						c.draw(rng, slots[1].Values, i/2*samples+b, first+i)
					}
				}
			}
			slots[2].Values[0] = float32(jitter * min(1, max(0, 3*progress-0.5)))
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			keypoints := m.detector.Apply(s, levels(feeds[0]))
			width := keypoints.Shape().Dim(1)
			byTime := graph.Reshape(keypoints, burstLength, -1)
			frames := nets.Unstack(graph.Reshape(keypoints, burstLength, samples, width))
			misfit := c.misfit(s, graph.Concatenate([]*graph.Node{frames[0], frames[2], frames[4]}, 0), feeds[1])
			fourth := graph.Reshape(graph.MatMul(s.Row(differenceWeights(burstLength-1)), byTime), samples, width)
			unsteady := graph.Mul(graph.ReduceAllMean(nets.Norm(fourth, 1e-5)), graph.Reshape(feeds[2]))
			return graph.Add(graph.Add(misfit, unsteady), graph.MulScalar(m.roughness(s), roughness))
		},
	}
}

// learn runs a task of one phase on all the model's weights.
func (m *keypointModel) learn(j *job, stage string, cost float64, phase fit.Phase) error {
	const samples, batches = 16, 12
	heldOut, err := fit.MeanLoss(m.weights(), m.stills(m.footage.validation, samples, 0), batches)
	if err != nil {
		return err
	}
	m.misfit, err = j.fit(fit.Task{Stage: stage, Cost: cost, Weights: m.weights(), Rate: map[bool]float64{true: knob("PRATE", 5e-3), false: knob("AERATE", 5e-3)}[cost < 10], Phases: []fit.Phase{phase}, HeldOut: heldOut})
	return err
}

// searchCost is the cost of findKeypoints.
const searchCost = 12

// findKeypoints tries a few starts for each number of keypoints, since some starts never find a
// link. It keeps the fewest keypoints that explain the frames about as well as more do.
func findKeypoints(j *job, f *footage) (*keypointModel, error) {
	counts, starts := []int{2, 3, 4}, 2
	if j.model.Keypoints > 0 {
		counts, starts = []int{j.model.Keypoints}, 4
	}
	starts = int(knob("STARTS", float64(starts)))
	survey, err := newSurvey(f)
	if err != nil {
		return nil, err
	}
	var best []*keypointModel
	for _, count := range counts {
		var tried []*keypointModel
		for range starts {
			m := &keypointModel{footage: f, detector: nets.NewDetector(j.rng, f.backdrop, count), painter: nets.NewPainter(j.rng, f.backdrop, count)}
			if knob("SURVEY", 0) > 0 {
				if m.detector, err = fitSkeleton(j, m, survey, count/2); err != nil {
					return nil, err
				}
			}
			phase := fit.Phase{Steps: int(knob("PROBE", 400)), Batch: 16, Objective: func(samples int) fit.Objective { return m.stills(f.train, samples, roughnessCost) }}
			if err := m.learn(j, "finding what moves", searchCost/float64(len(counts)*starts), phase); err != nil {
				return nil, err
			}
			debug("keypoints", count, m.misfit)
			tried = append(tried, m)
		}
		best = append(best, slices.MinFunc(tried, byMisfit))
	}
	if knob("STOP", 0) == 1 {
		return nil, fmt.Errorf("stop")
	}
	const asWell, slack = 1.15, 0.005
	enough := asWell*slices.MinFunc(best, byMisfit).misfit + slack
	m := best[max(0, slices.IndexFunc(best, func(m *keypointModel) bool { return m.misfit <= enough }))]
	j.note(fmt.Sprintf("following %d keypoints", m.detector.Keypoints()))
	return m, nil
}

func byMisfit(a, b *keypointModel) int { return cmp.Compare(a.misfit, b.misfit) }

