package plant

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// Ensemble is the mean of plants that were trained apart on the same columns, whose chance errors
// partly cancel. They share the code and its rates. Any other hidden coordinates mean something
// different to each plant, so the state has every member's, one after another.
type Ensemble []*Plant

// Weights lists what training changes.
func (e Ensemble) Weights() []*nets.Weight { return nets.WeightsOf(e) }

// History is that of the members.
func (e Ensemble) History() int { return e[0].History() }

// Parts names the state's coordinates.
func (e Ensemble) Parts() []format.Part {
	p := e[0]
	parts := []format.Part{{Name: "code", Size: p.Code}, {Name: "rates", Size: p.unmeasured}, {Name: "hidden", Size: len(e) * (len(p.Coordinates) - p.Shared())}}
	return slices.DeleteFunc(parts, func(part format.Part) bool { return part.Size == 0 })
}

// Start merges the members' starts.
func (e Ensemble) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	return e.merge(func(i int) *graph.Node { return e[i].Start(s, codes, inputs, dt) })
}

// Step is one step of RK4.
func (e Ensemble) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	return dynamics.Wrap(s, dynamics.RK4(func(x *graph.Node) *graph.Node { return e.rate(s, x, input) }, state, dt), e[0].turns())
}

// rate is x'.
func (e Ensemble) rate(s *nets.Scope, x, input *graph.Node) *graph.Node {
	shared, n := e[0].Shared(), len(e[0].Coordinates)
	return e.merge(func(i int) *graph.Node {
		if len(e) == 1 || shared == n {
			return e[i].rate(s, x, input)
		}
		own := shared + i*(n-shared)
		return e[i].rate(s, nets.Join(nets.Columns(x, 0, shared), nets.Columns(x, own, own+n-shared)), input)
	})
}

// merge makes a state, or its rate, from each member's.
func (e Ensemble) merge(member func(i int) *graph.Node) *graph.Node {
	if len(e) == 1 {
		return member(0)
	}
	shared, n := e[0].Shared(), len(e[0].Coordinates)
	var parts []*graph.Node
	for i := range e {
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
	parts[0] = graph.DivScalar(parts[0], len(e))
	return nets.Join(parts...)
}
