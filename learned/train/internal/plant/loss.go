package plant

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// windows is the objective whose loss is over random windows from the starts. The loss is given
// the squares [steps, B, code] of the misses, in the outputs' own scales, and 1 for each that was measured.
func (o *observer) windows(starts []sequence.Knot, samples int, w window, loss func(s *nets.Scope, squares, measured *graph.Node) *graph.Node) fit.Objective {
	perScale := make([]float32, len(o.Signals))
	for j, signal := range o.Signals {
		perScale[j] = float32(o.outputs[j].Scale / signal.ErrorScale)
	}
	return fit.Objective{
		Feeds: []fit.Feed{{Shape: []int{o.plant.History() + w.burnIn + w.horizon, samples, o.layout().end}}},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				o.write(slots[0].Values, b, samples, starts[rng.IntN(len(starts))])
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			_, misses, measured := o.run(s, feeds[0], w)
			return loss(s, graph.Square(graph.Mul(graph.Stack(misses, 0), s.Const(perScale, 1, 1, len(perScale)))), graph.Stack(measured, 0))
		},
	}
}

// typicalError is the logarithm of a mean, over windows, of each window's root mean square error
// to some power, after limit, which may be nil. With a power under 2, small motions count for more
// and a knock for less. The outputs' means multiply, so that a noisy one does not drown the others.
func typicalError(squares, measured *graph.Node, power float64, limit func(*graph.Node) *graph.Node) *graph.Node {
	const floor = 1e-4
	mean := func(sum, count *graph.Node) *graph.Node { return graph.Div(sum, graph.MaxScalar(count, 1)) }
	count := graph.ReduceSum(measured, 0)
	meanSquare := graph.AddScalar(mean(graph.ReduceSum(graph.Mul(squares, measured), 0), count), floor*floor)
	if limit != nil {
		meanSquare = limit(meanSquare)
	}
	total := graph.ReduceSum(count, 0)
	means := mean(graph.ReduceSum(graph.Mul(graph.Exp(graph.MulScalar(graph.Log(meanSquare), power/2)), count), 0), total)
	present := graph.MinScalar(total, 1)
	logs := graph.Log(graph.Add(means, graph.OneMinus(present)))
	return graph.DivScalar(mean(graph.ReduceAllSum(logs), graph.ReduceAllSum(present)), power)
}

// alive [steps, B] is 1 until after a window's forecast is lost: when an output's miss passes
// limit, in the outputs' own scales, by more than noise or a lag of two steps would explain.
func (o *observer) alive(s *nets.Scope, squares *graph.Node, limit float64) *graph.Node {
	lostAt := make([]float32, len(o.Signals))
	for j, signal := range o.Signals {
		lostAt[j] = float32(math.Pow(limit+2*signal.Pace/signal.ErrorScale, 2))
	}
	steps := squares.Shape().Dim(0)
	earlier := make([]float32, steps*steps)
	for i := range earlier {
		earlier[i] = truth(i%steps < i/steps)
	}
	excess := graph.ReduceSum(graph.MaxScalar(graph.Sub(graph.StopGradient(squares), s.Const(lostAt, 1, 1, len(lostAt))), 0), 2)
	return graph.OneMinus(graph.Sign(graph.MatMul(s.Const(earlier, steps, steps), excess)))
}

// predictableSteps is a third of the free steps after which the plant has lost a fifth of its
// forecasts on the training tracks, or scoredHorizon if it never does. A longer run on a chaotic path, or
// on an unstable one that a controller held, favours a model that answers the mean over the true one.
func (o *observer) predictableSteps() (int, error) {
	const samples, tolerated, lost = 256, 0.2, 0.3
	w := window{burnIn, scoredHorizon}.fitted(sequence.LongestTrack(o.Tracks[:o.TrainTracks]))
	count, err := fit.MeanLoss(nil, o.windows(o.pairs, samples, w, func(s *nets.Scope, squares, _ *graph.Node) *graph.Node {
		shares := graph.ReduceMean(o.alive(s, squares, lost), 1)
		return graph.ReduceAllSum(graph.MaxScalar(graph.Sign(graph.AddScalar(shares, tolerated-1)), 0))
	}), 1)
	if err != nil {
		return 0, err
	}
	if free := count() - float64(w.burnIn); free < float64(w.horizon) {
		return max(shortHorizon/2, int(free)/3), nil
	}
	return scoredHorizon, nil
}

// phase trains on windows of one length. A window ends once its forecast is lost, as on an
// unstable or chaotic path, where what follows says nothing of how to improve.
func (o *observer) phase(w window, batch, steps int) fit.Phase {
	w = window{w.burnIn, o.allowed(w.horizon)}.fitted(sequence.LongestTrack(o.Tracks[:o.TrainTracks]))
	length := w.burnIn + w.horizon
	// Few windows would cover a track's first knots, where a step response has all its motion.
	starts := slices.Clone(o.trainStarts[o.plant.History()-1])
	for i, start := range starts {
		if i == 0 || start.Track != starts[i-1].Track {
			starts = append(starts, slices.Repeat([]sequence.Knot{start}, min(length, o.Tracks[start.Track].Len())/3)...)
		}
	}
	loss := func(s *nets.Scope, squares, measured *graph.Node) *graph.Node {
		alive := graph.ExpandAxes(o.alive(s, squares, o.power/2), 2)
		loss := typicalError(squares, graph.Mul(measured, alive), o.power, nil)
		if norm := o.plant.SquaredWeights(s); norm != nil && o.weightDecay > 0 {
			loss = graph.Add(loss, graph.MulScalar(norm, o.weightDecay))
		}
		return loss
	}
	return fit.Phase{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective { return o.windows(starts, samples, w, loss) }}
}
