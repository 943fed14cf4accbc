package dynamics

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Bar keeps the distance between two points, which in any linear coordinates q of the points is
//
//	g(q) = ½·qᵀ·Curve·q + Slope·q + Level = 0.
//
// Curve [code, code] counts by its symmetric part. Slope is [1, code], and Level [1, 1].
type Bar struct{ Curve, Slope, Level *nets.Weight }

// Weights lists what training changes.
func (b Bar) Weights() []*nets.Weight { return []*nets.Weight{b.Curve, b.Slope, b.Level} }

// Linkage is a [SecondOrder] flow of points that bars hold together:
//
//	v′ = ω·(Linear(q, v, u) + Σ λ·W·∇g),
//
// where each bar's tension λ is what keeps its g at 0. In such natural coordinates the inverse mass
// W = RootᵀRoot is constant, and gravity, springs, viscous damping and a push are all linear.
type Linkage struct {
	*SecondOrder
	Bars []Bar
	Root *nets.Weight
}

// NewLinkage starts with equal masses, and no force but the bars'.
func NewLinkage(bars []Bar, code, inputs int, pace float64) Linkage {
	forces := nets.Dense{Matrix: nets.Zeros(2*code+inputs, code), Bias: nets.Zeros(code)}
	d := Linkage{&SecondOrder{Pace: pace, Linear: forces}, bars, nets.Identity(code)}
	d.constraint = d.hold
	return d
}

// Weights lists what training changes.
func (d Linkage) Weights() []*nets.Weight {
	return append(append(d.SecondOrder.Weights(), d.Root), nets.WeightsOf(d.Bars)...)
}

// hold adds the bars' tensions to an acceleration. They give g″ + 2g′ + g = 0, which is Baumgarte's
// way to mend a bar that noise has stretched. Gram–Schmidt in the metric W lets each be solved for alone.
func (d Linkage) hold(s *nets.Scope, q, v, a *graph.Node) *graph.Node {
	// An acceleration must have normal·a + rest = 0. It is changed along give, and normal·give is ease.
	type condition struct{ normal, rest, give, ease *graph.Node }
	var earlier []condition
	mobility := graph.MatMul(graph.Transpose(s.Node(d.Root), 0, 1), s.Node(d.Root))
	for _, b := range d.Bars {
		curve := graph.MulScalar(graph.Add(s.Node(b.Curve), graph.Transpose(s.Node(b.Curve), 0, 1)), 0.5)
		c := condition{normal: graph.Add(graph.MatMul(q, curve), s.Node(b.Slope))}
		g := graph.Add(graph.MulScalar(nets.RowDot(graph.Add(c.normal, s.Node(b.Slope)), q), 0.5), s.Node(b.Level))
		c.rest = graph.Add(nets.RowDot(graph.Add(graph.MatMul(v, curve), graph.MulScalar(c.normal, 2)), v), g)
		for _, e := range earlier {
			share := graph.Div(nets.RowDot(c.normal, e.give), e.ease)
			c.normal, c.rest = graph.Sub(c.normal, graph.Mul(share, e.normal)), graph.Sub(c.rest, graph.Mul(share, e.rest))
		}
		c.give = graph.MatMul(c.normal, mobility)
		c.ease = graph.AddScalar(nets.RowDot(c.normal, c.give), 1e-6)
		a = graph.Sub(a, graph.Mul(graph.Div(graph.Add(nets.RowDot(c.normal, a), c.rest), c.ease), c.give))
		earlier = append(earlier, c)
	}
	return a
}
