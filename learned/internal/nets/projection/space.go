package projection

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/manifold"
)

// HoldOnSpheres gives a − (q·a + ‖v‖²) q for each sphere, which is what keeps ‖q‖ = 1.
func (p Space) HoldOnSpheres(q, v, a *graph.Node) *graph.Node {
	var parts []*graph.Node
	for factor, span := range p.Manifold.Spans() {
		q, v, a := nets.Columns(q, span.From, span.To), nets.Columns(v, span.From, span.To), nets.Columns(a, span.From, span.To)
		if _, ok := factor.(manifold.Sphere); ok {
			a = graph.Sub(a, graph.Mul(graph.Add(nets.RowDot(q, a), nets.RowDot(v, v)), q))
		}
		parts = append(parts, a)
	}
	return nets.Join(parts...)
}

// Space is a latent manifold as networks meet it. A code is in the manifold's own coordinates, which
// for a user's cloud may lie anywhere at any scale. Networks work in standard coordinates, in which
// a cloud is centred with an RMS radius of 1, and any other manifold is as it is.
type Space struct {
	Manifold     manifold.Product
	projection   Projection
	centre, size []float32
}

// NewSpace prepares m's projection, which for a large cloud is worth doing only once.
func NewSpace(m manifold.Product) Space {
	space := Space{Manifold: m, projection: New(m)}
	for _, factor := range m {
		centre, size := make([]float64, factor.Ambient()), 1.0
		if cloud, ok := factor.(*manifold.Cloud); ok {
			size = 0
			share := 1 / float64(len(cloud.Points))
			for _, point := range cloud.Points {
				floats.AddScaled(centre, share, point)
			}
			for _, point := range cloud.Points {
				size = math.Hypot(size, math.Sqrt(share)*floats.Distance(point, centre, 2))
			}
		}
		for _, x := range centre {
			space.centre, space.size = append(space.centre, float32(x)), append(space.size, float32(size))
		}
	}
	return space
}

// Ambient is the length of a code.
func (p Space) Ambient() int { return len(p.centre) }

// Code is the point of the manifold that is nearest to w, which is in standard coordinates.
func (p Space) Code(s *nets.Scope, w *graph.Node) *graph.Node {
	return p.projection.Project(s, p.Unstandard(s, w))
}

// Unstandard is w in the manifold's own coordinates.
func (p Space) Unstandard(s *nets.Scope, w *graph.Node) *graph.Node {
	return nets.Advance(s.Row(p.centre), s.Row(p.size), w)
}

// Standard is code in standard coordinates.
func (p Space) Standard(s *nets.Scope, code *graph.Node) *graph.Node {
	return graph.Div(graph.Sub(code, s.Row(p.centre)), s.Row(p.size))
}

// IsFlat reports whether the space is all of Rⁿ.
func (p Space) IsFlat() bool { return manifold.IsFlat(p.Manifold) }
