package convae

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// The defaults of λ and of volume_penalty for a "flat-cpae", and the weight of the hybrid scheme's
// error in the code. A misfit of 1 is the mean frame's.
const (
	flatFilterPenalty = 1e-5
	volumePenalty     = 1
	hybridPenalty     = 1
)

// flatLoss is the loss of a flat autoencoder on a few frames in a row:
//
//	misfit of the first + λ·J + jitter·‖fourth difference of the codes‖
//	+ misfit of the third as ahead predicts it + aheadPenalty·‖error in that code‖²
//
// Codes count in units of their spread, as shrinking them would otherwise lower the loss.
type flatLoss struct {
	*flatModel
	// lambda weighs J, on the first large layers.
	lambda float64
	kernel vision.Nonlocal
	large  int
	jitter float64
	// ahead, if not nil, carries a pair of codes one frame on. It serves only to shape the codes.
	ahead        nets.Dynamics
	aheadPenalty float64
}

func (m *flatModel) newLoss(j *recipe.Job) *flatLoss {
	model := m.options
	l := &flatLoss{
		flatModel: m, lambda: recipe.Or(model.FilterPenalty, flatFilterPenalty), large: model.largeLayers(), jitter: recipe.Or(model.JitterPenalty, 0),
		kernel: vision.Nonlocal{Reach: cmp.Or(model.FilterReach, vision.PublishedNonlocal.Reach), Margin: *cmp.Or(model.FilterMargin, &vision.PublishedNonlocal.Margin)},
	}
	if l.large > 0 {
		l.aheadPenalty = volumePenalty
	}
	motion := dynamics.Motion{Code: m.header.Code, Pace: 0.25, Width: 64, Depth: 2}
	if l.aheadPenalty = recipe.Or(model.VolumePenalty, l.aheadPenalty); m.header.Discrete {
		l.ahead, l.aheadPenalty = dynamics.NewHybrid(j.Rand, motion), hybridPenalty
	} else if l.aheadPenalty > 0 {
		l.ahead = dynamics.NewCoupling(j.Rand, motion)
	}
	return l
}

// frames is how many in a row the loss needs.
func (l *flatLoss) frames() int {
	switch {
	case l.jitter > 0:
		return footage.BurstLength
	case l.ahead != nil:
		return 3
	}
	return 1
}

func (l *flatLoss) weights() []*nets.Weight {
	weights := slices.Concat(l.encoder.Weights(), l.decoder.Weights())
	if l.ahead != nil {
		weights = append(weights, l.ahead.Weights()...)
	}
	return weights
}

// flatMisfit is the error of foregrounds, as a share of the mean frame's.
func flatMisfit(drawn, truth *graph.Node) *graph.Node {
	return graph.MulScalar(nets.MeanSquare(graph.Sub(drawn, truth)), 9)
}

func (l *flatLoss) objective(a *footage.Sample, samples int) fit.Objective {
	length := l.frames()
	return fit.Objective{
		Feeds: []fit.Feed{a.Feed(length * samples), {Shape: []int{1}}},
		Draw: func(rng *rand.Rand, progress float64, slots []fit.Slot) {
			for b := range samples {
				first := int(a.Bursts[rng.IntN(len(a.Bursts))]) + rng.IntN(footage.BurstLength-length+1)
				for i := range length {
					slots[0].Rows[i*samples+b] = int32(first + i)
				}
			}
			// Codes that show nothing yet would meet the penalties on their paths by standing still.
			slots[1].Values[0] = float32(min(1, 4*progress))
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			return l.loss(s, l.footage.Backdrop.Foreground(s, footage.Levels(feeds[0])), graph.Reshape(feeds[1]))
		},
	}
}

// loss takes foregrounds, the first frame of every sample first, and the share that is due of the
// penalties on the codes' paths.
func (l *flatLoss) loss(s *nets.Scope, foregrounds, due *graph.Node) *graph.Node {
	length := l.frames()
	samples := foregrounds.Shape().Dim(0) / length
	frame := func(i int) *graph.Node { return nets.Planes(foregrounds, i*samples, (i+1)*samples) }
	all := l.encoder.Apply(s, foregrounds)
	codes := nets.Unstack(graph.Reshape(all, length, samples, -1))
	variance := graph.AddScalar(nets.MeanSquare(graph.Sub(all, graph.ExpandAxes(graph.ReduceMean(all, 0), 0))), 1e-6)

	loss := flatMisfit(l.decoder.Apply(s, codes[0]), frame(0))
	add := func(weight float64, term *graph.Node) { loss = graph.Add(loss, graph.MulScalar(term, weight)) }
	for _, layer := range l.encoder.Layers[:l.large] {
		add(l.lambda, l.kernel.Penalty(s, s.Node(layer.Filters)))
	}
	if l.jitter > 0 {
		fourth := graph.MatMul(s.Row(sequence.DifferenceWeights(length-1)), graph.Reshape(all, length, -1))
		size := graph.ReduceAllMean(nets.Norm(graph.Reshape(fourth, samples, -1), 1e-5))
		add(l.jitter, graph.Mul(due, graph.Div(size, graph.Sqrt(variance))))
	}
	if l.ahead != nil {
		step := s.Row([]float32{1})
		next := nets.Columns(l.ahead.Step(s, l.ahead.Start(s, codes[:2], nil, step), step, nil), 0, l.header.Code)
		drawn := l.decoder.Apply(s, next)
		add(1, flatMisfit(drawn, frame(2)))
		if l.header.Discrete {
			// The hybrid scheme goes on from the frame that it has drawn.
			next = l.encoder.Apply(s, drawn)
		}
		add(l.aheadPenalty, graph.Mul(due, graph.Div(nets.MeanSquare(graph.Sub(next, codes[2])), variance)))
	}
	return loss
}

// learnAutoencoder is the first stage.
func (m *flatModel) learnAutoencoder(j *recipe.Job, b budget) error {
	const batch, heldOutBatches = 16, 8
	if m.options.Journal != nil {
		j = j.WithJournal(m.options.Journal)
	}
	l := m.newLoss(j)
	heldOut, err := fit.MeanLoss(l.weights(), l.objective(m.footage.Validation, batch), heldOutBatches)
	if err != nil {
		return err
	}
	if _, err := spend(j, b, fit.Task{
		Stage: "learning the autoencoder", Cost: flatAutoencoderCost, Weights: l.weights(), HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: 1, Batch: batch, Objective: func(samples int) fit.Objective { return l.objective(m.footage.Train, samples) }}},
	}); err != nil {
		return err
	}
	return m.learnEnlarger(j)
}
