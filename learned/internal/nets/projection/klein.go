package projection

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/manifold"
)

// kleinProjection searches u₁ for the maximum of f, as [manifold.Klein] sets out: the best of a
// few seeds, then Newton's method. Only the last step sees w's gradient, and with f″ held fixed
// that step's derivative is the implicit function theorem's, −(∂f′/∂w)/f″.
type kleinProjection struct{ bottle manifold.Klein }

const seedSpacing = 2 * math.Pi / manifold.KleinSeeds

func (k kleinProjection) Project(s *nets.Scope, w *graph.Node) *graph.Node {
	fixed := graph.StopGradient(w)
	seeds := make([]float32, manifold.KleinSeeds)
	for i := range seeds {
		seeds[i] = float32(i) * seedSpacing
	}
	all := k.circleAt(s.Row(seeds), fixed)
	best := graph.ArgMax(graph.Add(graph.MulScalar(all.r, k.bottle.A), graph.MulScalar(all.rho, k.bottle.B)), 1)
	u := graph.MulScalar(graph.InsertAxes(graph.ConvertDType(best, w.DType()), -1), seedSpacing)
	for range manifold.NewtonSteps - 1 {
		u = k.newton(u, fixed)
	}
	c := k.circleAt(k.newton(graph.StopGradient(u), w), w)

	on := graph.MulScalar(sphereProjection{}.Project(s, nets.Join(c.p, c.h)), k.bottle.B)
	radius, height := graph.AddScalar(nets.Columns(on, 0, 1), k.bottle.A), nets.Columns(on, 1, 2)
	return nets.Join(graph.Mul(radius, c.cos), graph.Mul(radius, c.sin), graph.Mul(height, c.halfCos), graph.Mul(height, c.halfSin))
}

// kleinCircle is how w lies to the circle at u₁: r and h are its coordinates in the circle's plane,
// dr and dh their derivatives by u₁, p = r − A, and rho = √(p² + h²).
type kleinCircle struct {
	sin, cos, halfSin, halfCos *graph.Node
	r, h, dr, dh, p, rho       *graph.Node
}

func (k kleinProjection) circleAt(u, w *graph.Node) (c kleinCircle) {
	turn := func(sin, cos *graph.Node, first int) (along, across *graph.Node) {
		x, y := nets.Halves(nets.Columns(w, first, first+2))
		return graph.Add(graph.Mul(x, cos), graph.Mul(y, sin)), graph.Sub(graph.Mul(y, cos), graph.Mul(x, sin))
	}
	half := graph.MulScalar(u, 0.5)
	c.sin, c.cos, c.halfSin, c.halfCos = graph.Sin(u), graph.Cos(u), graph.Sin(half), graph.Cos(half)
	c.r, c.dr = turn(c.sin, c.cos, 0)
	c.h, c.dh = turn(c.halfSin, c.halfCos, 2)
	c.dh = graph.MulScalar(c.dh, 0.5)
	c.p = graph.AddScalar(c.r, -k.bottle.A)
	c.rho = graph.Sqrt(graph.AddScalar(graph.Add(graph.Square(c.p), graph.Square(c.h)), manifold.CentreRadius*manifold.CentreRadius))
	return c
}

// newton is u₁ − f′/f″, moving by no more than the seeds' spacing.
func (k kleinProjection) newton(u, w *graph.Node) *graph.Node {
	c := k.circleAt(u, w)
	dRho := graph.Div(graph.Add(graph.Mul(c.p, c.dr), graph.Mul(c.h, c.dh)), c.rho)
	// With r″ = −r and h″ = −h/4, ρ ρ″ = r′² + h′² − p r − h²/4 − ρ′².
	gains := graph.Add(graph.Square(c.dr), graph.Square(c.dh))
	losses := graph.Add(graph.Mul(c.p, c.r), graph.Add(graph.MulScalar(graph.Square(c.h), 0.25), graph.Square(dRho)))
	slope := graph.Add(graph.MulScalar(c.dr, k.bottle.A), graph.MulScalar(dRho, k.bottle.B))
	bend := graph.Add(graph.MulScalar(c.r, k.bottle.A), graph.MulScalar(graph.Div(graph.Sub(losses, gains), c.rho), k.bottle.B))
	step := graph.Div(slope, graph.StopGradient(graph.MaxScalar(bend, manifold.LeastCurvature)))
	return graph.Add(u, graph.ClipScalar(step, -seedSpacing, seedSpacing))
}
