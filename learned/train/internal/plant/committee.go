package plant

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// Committee is the mean of plants that were trained apart on the same columns, whose chance errors
// partly cancel. They share the code and its rates. Any other hidden coordinates mean something
// different to each plant, so the state has every member's, one after another.
type Committee []*Plant

// Weights lists what training changes.
func (c Committee) Weights() []*nets.Weight { return nets.WeightsOf(c) }

// History is that of the members.
func (c Committee) History() int { return c[0].History() }

// Start merges the members' starts.
func (c Committee) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	return c.merge(func(i int) *graph.Node { return c[i].Start(s, codes, inputs, dt) })
}

// Step is one step of RK4.
func (c Committee) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	shared, n := c[0].Shared(), len(c[0].Coordinates)
	return c[0].wrap(s, dynamics.RK4(func(x *graph.Node) *graph.Node {
		return c.merge(func(i int) *graph.Node {
			if len(c) == 1 || shared == n {
				return c[i].rate(s, x, input)
			}
			own := shared + i*(n-shared)
			return c[i].rate(s, nets.Join(nets.Columns(x, 0, shared), nets.Columns(x, own, own+n-shared)), input)
		})
	}, state, dt))
}

// merge makes a state, or its rate, from each member's.
func (c Committee) merge(member func(i int) *graph.Node) *graph.Node {
	if len(c) == 1 {
		return member(0)
	}
	shared, n := c[0].Shared(), len(c[0].Coordinates)
	var parts []*graph.Node
	for i := range c {
		x := member(i)
		if i == 0 {
			parts = append(parts, nets.Columns(x, 0, shared))
		} else {
			parts[0] = graph.Add(parts[0], nets.Columns(x, 0, shared))
		}
		if shared < n {
			parts = append(parts, nets.Columns(x, shared, n))
		}
	}
	parts[0] = graph.DivScalar(parts[0], len(c))
	return nets.Join(parts...)
}
