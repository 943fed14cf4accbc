package projection

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/manifold"
)

// sphereProjection is z = w/‖w‖, for a circle or a sphere. The centre goes to (1, 0, …).
type sphereProjection struct{}

func (sphereProjection) Project(s *nets.Scope, w *graph.Node) *graph.Node {
	pole := make([]float32, w.Shape().Dim(1))
	pole[0] = 1
	atCentre := graph.LessThan(nets.RowDot(w, w), s.Scalar(manifold.CentreRadius*manifold.CentreRadius))
	w = graph.Add(w, graph.Mul(graph.StopGradient(graph.ConvertDType(atCentre, w.DType())), s.Row(pole)))
	return graph.Div(w, graph.Sqrt(nets.RowDot(w, w)))
}
