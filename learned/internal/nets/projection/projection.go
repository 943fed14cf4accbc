// Package projection holds codes on a manifold, as graph code with exact gradients.
package projection

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/manifold"
)

// Projection maps points w [B, n] to the nearest points of a manifold. Its gradient is that of the
// nearest point, and both are finite even where no single point is nearest.
type Projection interface {
	Project(s *nets.Scope, w *graph.Node) *graph.Node
}

// New is the table of the manifolds that have a graph. It panics for a type that is not
// one of package manifold's.
func New(m manifold.Manifold) Projection {
	switch m := m.(type) {
	case manifold.Flat:
		return flatProjection{}
	case manifold.Sphere:
		return sphereProjection{}
	case manifold.Klein:
		return kleinProjection{m}
	case *manifold.Cloud:
		return newCloudProjection(m)
	case manifold.Product:
		var product productProjection
		for factor, span := range m.Spans() {
			product = append(product, factorProjection{New(factor), span})
		}
		return product
	}
	panic(fmt.Sprintf("nets: no projection onto a %T", m))
}

type flatProjection struct{}

func (flatProjection) Project(_ *nets.Scope, w *graph.Node) *graph.Node { return w }

// productProjection projects each factor's coordinates by themselves.
type productProjection []factorProjection

type factorProjection struct {
	Projection
	span manifold.Span
}

func (p productProjection) Project(s *nets.Scope, w *graph.Node) *graph.Node {
	parts := make([]*graph.Node, len(p))
	for i, factor := range p {
		parts[i] = factor.Project(s, nets.Columns(w, factor.span.From, factor.span.To))
	}
	return nets.Join(parts...)
}
