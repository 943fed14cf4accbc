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
// the squares [steps, B, code] of the misses, in rulers, and 1 for each that was measured.
func (o *observer) windows(starts []sequence.Knot, samples int, c course, loss func(s *nets.Scope, squares, measured *graph.Node) *graph.Node) fit.Objective {
	perRuler := make([]float32, len(o.Signals))
	for j, g := range o.Signals {
		perRuler[j] = float32(o.outputs[j].Scale / g.Swing)
	}
	return fit.Objective{
		Feeds: []fit.Feed{{Shape: []int{o.plant.History() + c.warm + c.free, samples, o.layout().end}}},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				o.write(slots[0].Values, b, samples, starts[rng.IntN(len(starts))])
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			_, misses, measured := o.run(s, feeds[0], c)
			return loss(s, graph.Square(graph.Mul(graph.Stack(misses, 0), s.Const(perRuler, 1, 1, len(perRuler)))), graph.Stack(measured, 0))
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
// limit, in rulers, by more than noise or a lag of two steps would explain.
func (o *observer) alive(s *nets.Scope, squares *graph.Node, limit float64) *graph.Node {
	lostAt := make([]float32, len(o.Signals))
	for j, g := range o.Signals {
		lostAt[j] = float32(math.Pow(limit+2*g.Pace/g.Swing, 2))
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
// forecasts on the training tracks, or examRun if it never does. A longer run on a chaotic path, or
// on an unstable one that a controller held, favours a model that answers the mean over the true one.
func (o *observer) predictableSteps() (int, error) {
	const samples, tolerated = 256, 0.2
	c := course{warmSteps, examRun}.fitted(sequence.LongestTrack(o.Tracks[:o.TrainTracks]))
	count, err := fit.MeanLoss(nil, o.windows(o.pairs, samples, c, func(s *nets.Scope, squares, _ *graph.Node) *graph.Node {
		shares := graph.ReduceMean(o.alive(s, squares, 0.3), 1)
		return graph.ReduceAllSum(graph.MaxScalar(graph.Sign(graph.AddScalar(shares, tolerated-1)), 0))
	}), 1)
	if err != nil {
		return 0, err
	}
	if free := count() - float64(c.warm); free < float64(c.free) {
		return max(shortRun/2, int(free)/3), nil
	}
	return examRun, nil
}

// phase trains on windows of one course. A window ends once its forecast is lost, as on an
// unstable or chaotic path, where what follows says nothing of how to improve.
func (o *observer) phase(warm, free, batch, steps int) fit.Phase {
	c := course{warm, min(free, o.reach)}.fitted(sequence.LongestTrack(o.Tracks[:o.TrainTracks]))
	length := c.warm + c.free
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
		if complexity := o.plant.Complexity(s); complexity != nil && o.thrift > 0 {
			loss = graph.Add(loss, graph.MulScalar(complexity, o.thrift))
		}
		return loss
	}
	return fit.Phase{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective { return o.windows(starts, samples, c, loss) }}
}

// scorer gives the typical error, in rulers, of short and long free runs from the given pairs of
// knots. An error counts for little more once it nears 1, as chaos makes some so whatever the model.
func (o *observer) scorer(pairs []sequence.Knot) (func() float64, error) {
	const samples, batches = 96, 2
	// Every structure is judged on the same knots, however many it starts from.
	starts := slices.Clone(pairs)
	for i := range starts {
		starts[i].At += int32(2 - o.plant.History())
	}
	limit := func(square *graph.Node) *graph.Node { return nets.LostShare(square, 1) }
	c := course{o.exam.warm, min(o.exam.free, o.reach)}
	loss, err := fit.MeanLoss(o.weights(), o.windows(starts, samples, c, func(_ *nets.Scope, squares, measured *graph.Node) *graph.Node {
		over := func(steps int) *graph.Node {
			from, to := c.warm, c.warm+steps
			return typicalError(nets.Planes(squares, from, to), nets.Planes(measured, from, to), 0.75, limit)
		}
		return graph.Add(graph.MulScalar(over((c.free+3)/4), 0.3), graph.MulScalar(over(c.free), 0.7))
	}), batches)
	return func() float64 { return math.Exp(loss()) }, err
}

// judge gives the plant's held-out error as it stands. A held-out piece of a few windows may miss
// all that is hard, so it then shares the verdict with free runs on the training tracks.
func (o *observer) judge() (func() float64, error) {
	heldOut, err := o.scorer(o.examStarts)
	if err != nil || !o.scarce {
		return heldOut, err
	}
	seen, err := o.scorer(o.pairs)
	return func() float64 { return (heldOut() + 2*seen()) / 3 }, err
}

// learn runs a task, which lacks only its weights and its score.
func (o *observer) learn(task fit.Task) (float64, error) {
	var err error
	if task.HeldOut, err = o.judge(); err != nil {
		return 0, err
	}
	task.Weights = o.weights()
	return o.job.Fit(task)
}
