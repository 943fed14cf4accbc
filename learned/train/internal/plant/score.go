package plant

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// scoredWindows is how many windows make a score.
const scoredWindows = 192

// chooseScoredWindows takes a window for each held-out step, and makes up their number from the
// training tracks, as a short held-out piece may miss all that is hard. It reports whether both have any.
func (p *problem) chooseScoredWindows() bool {
	train, heldOut := p.Tracks[:p.TrainTracks], p.Tracks[p.TrainTracks:]
	p.scored = window{burnIn, scoredHorizon}.fitted(sequence.LongestTrack(heldOut))
	unseen := sequence.SoundStarts(heldOut, 2, p.scored.burnIn+1)
	if len(p.pairs) == 0 || len(unseen) == 0 {
		return false
	}
	count := min(scoredWindows, p.heldOutSteps)
	for i := range count {
		start := unseen[i*len(unseen)/count]
		start.Track += int32(p.TrainTracks)
		p.scoredStarts = append(p.scoredStarts, start)
	}
	for i := range scoredWindows - count {
		p.scoredStarts = append(p.scoredStarts, p.pairs[i*len(p.pairs)/(scoredWindows-count)])
		p.scored.horizon = max(p.scored.horizon, min(scoredHorizon, train[p.scoredStarts[count+i].Track].Len()-2-p.scored.burnIn))
	}
	return true
}

// scorer gives the plant's typical error as it stands, in the outputs' own scales: a geometric mean
// of that over the whole horizon and over its first quarter. An error counts for little more once it
// nears 1, as chaos makes some so whatever the model.
func (o *observer) scorer() (func() float64, error) {
	const power, earlyWeight = 0.75, 0.3
	// Every structure is scored on the same knots, however many it starts from.
	starts := slices.Clone(o.scoredStarts)
	for i := range starts {
		starts[i].At += int32(2 - o.plant.History())
	}
	limit := func(square *graph.Node) *graph.Node { return nets.LostShare(square, 1) }
	w := window{o.scored.burnIn, min(o.scored.horizon, o.allowed(scoredHorizon))}
	objective := o.windows(starts, len(starts), w, func(_ *nets.Scope, squares, measured *graph.Node) *graph.Node {
		over := func(steps int) *graph.Node {
			from, to := w.burnIn, w.burnIn+steps
			return typicalError(nets.Planes(squares, from, to), nets.Planes(measured, from, to), power, limit)
		}
		return graph.Add(graph.MulScalar(over((w.horizon+3)/4), earlyWeight), graph.MulScalar(over(w.horizon), 1-earlyWeight))
	})
	f, err := fit.Compile(o.weights(), func(s *nets.Scope, feeds []*graph.Node) []*graph.Node {
		return []*graph.Node{objective.Loss(s, feeds)}
	}, objective.Feeds[0].Shape)
	if err != nil {
		return nil, err
	}
	for b, start := range starts {
		o.write(f.Arg(0), b, len(starts), start)
	}
	return func() float64 { return math.Exp(float64(f.Call()[0])) }, nil
}
