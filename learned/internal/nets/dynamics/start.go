package dynamics

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// starter is the part of [Dynamics] that makes a state of codes.
type starter interface {
	History() int
	Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node
}

// memoryless starts dynamics whose state is just a code.
type memoryless struct{}

// History is 1.
func (memoryless) History() int { return 1 }

// Start is the code itself.
func (memoryless) Start(_ *nets.Scope, codes, _ []*graph.Node, _ *graph.Node) *graph.Node {
	return codes[0]
}

// differenced starts a map whose state is a pair of codes a step apart, held as (q, v): the later
// one, and their difference in units of the pace.
type differenced struct{ pace float64 }

// History is 2.
func (differenced) History() int { return 2 }

// Start is (q, v).
func (d differenced) Start(_ *nets.Scope, codes, _ []*graph.Node, _ *graph.Node) *graph.Node {
	return d.pair(codes[0], codes[1])
}

func (d differenced) pair(earlier, later *graph.Node) *graph.Node {
	return nets.Join(later, graph.DivScalar(graph.Sub(later, earlier), d.pace))
}

// momentum starts dynamics whose state is (q, p): a code, and as many coordinates again that are
// whatever the dynamics need beside it. With v the change between two codes,
//
//	p = v + Net(q, v, u),
//
// so p begins as a velocity and may learn to be the momentum that is conjugate to q.
type momentum struct {
	net  nets.MLP
	pace float64
}

func newMomentum(rng *rand.Rand, m Motion) momentum {
	const width = 64
	return momentum{nets.NewMLP(rng, 2*m.Code+m.Inputs, width, width, m.Code).Silent(), m.Pace}
}

// History is 2.
func (momentum) History() int { return 2 }

// Start is (q, p) at the last of codes.
func (m momentum) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	q := codes[1]
	v := graph.Div(graph.Sub(q, codes[0]), graph.MulScalar(dt, m.pace))
	return nets.Join(q, graph.Add(v, m.net.Apply(s, nets.Join(q, v, inputs[0]))))
}
