package dynamics

import (
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/projection"
)

// constrained is dynamics that move in a space's standard coordinates, and whose code is put back
// on the manifold after every step.
type constrained struct {
	nets.Dynamics
	space projection.Space
	// tangent says that the rest of the state is the code's velocity, which is put back too.
	tangent bool
}

// Constrain keeps d's code on a manifold. It takes d over. Second-order dynamics also keep their
// velocity along the manifold, and on circles and spheres are given the force that holds them there.
func Constrain(d nets.Dynamics, space projection.Space) nets.Dynamics {
	if space.IsFlat() {
		return d
	}
	second, ok := d.(*SecondOrder)
	if ok {
		second.constraint = func(_ *nets.Scope, q, v, a *graph.Node) *graph.Node { return space.HoldOnSpheres(q, v, a) }
	}
	return constrained{d, space, ok}
}

func (c constrained) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	standard := make([]*graph.Node, len(codes))
	for i, code := range codes {
		standard[i] = c.space.Standard(s, code)
	}
	return c.settle(s, c.Dynamics.Start(s, standard, inputs, dt))
}

func (c constrained) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	code, rest := c.split(state)
	return c.settle(s, c.Dynamics.Step(s, nets.Join(c.space.Standard(s, code), rest), dt, input))
}

// settle moves a state in standard coordinates onto the manifold.
func (c constrained) settle(s *nets.Scope, state *graph.Node) *graph.Node {
	w, rest := c.split(state)
	code := c.space.Code(s, w)
	if c.tangent {
		// A projection's Jacobian is symmetric, and near the manifold it keeps just the tangent part.
		along := autodiff.Gradient(graph.ReduceAllSum(graph.Mul(c.space.Standard(s, code), rest)), w)[0]
		// Turning the velocity, not shortening it, lets free motion follow a geodesic at a steady speed.
		const softness = 1e-3
		rest = graph.Mul(along, graph.InsertAxes(graph.Div(nets.Norm(rest, softness), nets.Norm(along, softness)), -1))
	}
	return nets.Join(code, rest)
}

// split gives a state's code, and the rest of it or nil.
func (c constrained) split(state *graph.Node) (code, rest *graph.Node) {
	n, all := c.space.Ambient(), state.Shape().Dim(1)
	if n == all {
		return state, nil
	}
	return nets.Columns(state, 0, n), nets.Columns(state, n, all)
}
