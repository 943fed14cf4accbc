package vision

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Texture is a square of colours that moves and turns with a part, and is added to a picture.
type Texture struct {
	// Pose maps keypoints to the square's centre, and to a point that its rows run towards.
	Pose nets.Dense
	// Colours is [Side, Side, 3], with cells the size of a picture's pixels. Its outermost cells are zero.
	Side    int
	Colours []float32
}

// Apply is the texture as it lies in the picture [1, height, width, 3] of keypoints [1, 2·keypoints].
// Each pixel is interpolated between the four cells round it.
func (t Texture) Apply(s *nets.Scope, backdrop Backdrop, keypoints *graph.Node) *graph.Node {
	centre, toward := nets.Halves(t.Pose.Apply(s, keypoints))
	along := graph.Sub(toward, centre)
	cos, sin := nets.Halves(graph.Div(along, graph.MulScalar(graph.ExpandAxes(nets.Norm(along, 1e-6), 1), backdrop.Pixel())))
	offsets := graph.Sub(graph.Transpose(backdrop.Grid(s, 1), 0, 1), graph.Transpose(centre, 0, 1))
	cells := graph.MatMul(graph.Reshape(nets.Join(cos, sin, graph.Neg(sin), cos), 2, 2), offsets)
	cells = graph.ClipScalar(graph.AddScalar(cells, float64(t.Side-1)/2), 0, float64(t.Side-2))
	first := graph.Floor(cells)
	shares := graph.Sub(cells, first)
	index := graph.Reshape(graph.MatMul(s.Row([]float32{1, float32(t.Side)}), first), -1, 1)
	colours := s.Const(t.Colours, t.Side*t.Side, 3)
	at := func(offset int) *graph.Node {
		return graph.Transpose(pickRows(colours, graph.AddScalar(index, offset)), 0, 1)
	}
	between := func(a, b *graph.Node, axis int) *graph.Node {
		return nets.Advance(a, nets.Planes(shares, axis, axis+1), graph.Sub(b, a))
	}
	planes := between(between(at(0), at(1), 0), between(at(t.Side), at(t.Side+1), 0), 1)
	return graph.Reshape(graph.Transpose(planes, 0, 1), 1, backdrop.Size.Y, backdrop.Size.X, 3)
}
