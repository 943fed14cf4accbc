package dynamics

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Hybrid is the hybrid scheme of Chen et al. (arXiv:2112.10755). A convolutional network predicts
// the next pair of frames from the last,
//
//	(xₜ₋₁, xₜ) ─encode→ (q, v) ─Predictor→ (qₜ, qₜ₊₁) ─decode→ (xₜ, xₜ₊₁),
//
// and every Period steps (q, v) passes through a second autoencoder, whose bottleneck is as wide as
// the system has dimensions. The state is cut at the code: it is (q, v) and a count of steps.
// Steps are all of one length.
type Hybrid struct {
	differenced
	predictor nets.MLP
	// Redraw decodes codes [B, code] and encodes the frames again. While it is nil, codes are
	// taken to come back as they were.
	Redraw func(s *nets.Scope, codes *graph.Node) *graph.Node
	// Squeeze and Expand are the second autoencoder. It is left out while Period is 0.
	Squeeze, Expand nets.MLP
	Period          int
}

// tick is what a step adds to the count. It is exact in a float32, and so small beside a code that
// the count makes no state seem new.
const tick = 1.0 / 4096

// NewHybrid starts as motion in a straight line.
func NewHybrid(rng *rand.Rand, m Motion) *Hybrid {
	return &Hybrid{differenced: differenced{m.Pace}, predictor: nets.NewMLP(rng, m.widths(2*m.Code+m.Inputs, m.Code)...).Silent()}
}

// Weights lists the predictor's. The autoencoders are trained apart from it.
func (d *Hybrid) Weights() []*nets.Weight { return d.predictor.Weights() }

// Start is (q, v), with a count of 0.
func (d *Hybrid) Start(s *nets.Scope, codes, _ []*graph.Node, _ *graph.Node) *graph.Node {
	return nets.Join(d.pair(codes[0], codes[1]), graph.ZerosLike(nets.Columns(codes[0], 0, 1)))
}

// Pair is the (q, v) of a state.
func (d *Hybrid) Pair(state *graph.Node) *graph.Node {
	return nets.Columns(state, 0, state.Shape().Dim(1)-1)
}

// Project passes a pair through the second autoencoder.
func (d *Hybrid) Project(s *nets.Scope, pair *graph.Node) *graph.Node {
	return d.Expand.Apply(s, d.Squeeze.Apply(s, pair))
}

// Step ignores dt.
func (d *Hybrid) Step(s *nets.Scope, state, _, input *graph.Node) *graph.Node {
	pair := d.Pair(state)
	batch, width := pair.Shape().Dim(0), pair.Shape().Dim(1)
	q, v := nets.Halves(pair)
	acceleration := graph.MulScalar(d.predictor.Apply(s, nets.Join(pair, input)), d.pace)
	next := graph.Add(q, graph.MulScalar(graph.Add(v, acceleration), d.pace))
	if d.Redraw != nil {
		q, next = nets.Halves(graph.Reshape(d.Redraw(s, graph.Reshape(nets.Join(q, next), 2*batch, -1)), batch, width))
	}
	pair, count := d.pair(q, next), nets.Columns(state, width, width+1)
	if d.Period == 0 {
		return nets.Join(pair, count)
	}
	count = graph.AddScalar(count, tick)
	due := graph.LessThan(s.Scalar((float64(d.Period)-0.5)*tick), count)
	return graph.Where(graph.BroadcastToDims(due, batch, width+1), nets.Join(d.Project(s, pair), graph.ZerosLike(count)), nets.Join(pair, count))
}
