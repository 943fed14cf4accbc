package dynamics

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Coupling is a map of (q, v) that preserves volume. Each of its rounds is two shears,
//
//	v ← v + h·F(q),  q ← q + h·(v + G(v)),
//
// whose Jacobians are triangular with ones on the diagonal. It has no inputs, and h is the round's
// share of the step.
type Coupling struct {
	differenced
	// shears has F and then G for each round.
	shears []nets.MLP
}

// NewCoupling starts as motion in a straight line. It has a round for each layer of the motion's depth.
func NewCoupling(rng *rand.Rand, m Motion) *Coupling {
	c := &Coupling{differenced: differenced{m.Pace}}
	for range 2 * m.Depth {
		c.shears = append(c.shears, nets.NewMLP(rng, m.Code, m.Width, m.Code).Silent())
	}
	return c
}

// Weights lists what training changes.
func (c *Coupling) Weights() []*nets.Weight { return nets.WeightsOf(c.shears) }

// Step passes the state through every shear.
func (c *Coupling) Step(s *nets.Scope, state, dt, _ *graph.Node) *graph.Node {
	h := graph.MulScalar(dt, 2*c.pace/float64(len(c.shears)))
	q, v := nets.Halves(state)
	for i := 0; i < len(c.shears); i += 2 {
		v = nets.Advance(v, h, c.shears[i].Apply(s, q))
		q = nets.Advance(q, h, graph.Add(v, c.shears[i+1].Apply(s, v)))
	}
	return nets.Join(q, v)
}
