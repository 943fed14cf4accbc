package terms

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// bouncing is a flow between walls. At a wall the speed turns round by Newton's law of impact,
//
//	q′ ← −e·q′,  0 ≤ e ≤ 1,
//
// and a coordinate that has no speed left stays there for as long as it is pressed against it.
type bouncing struct {
	flow
	*walls
	// alone says that nothing but the coordinate and its rate is wanted of a step.
	alone bool
}

// tiny keeps a divisor from zero. Its square, which a gradient divides by, is still a float32.
const tiny = 1e-15

// Step has three parts, any of which may take no time: the flight to a wall, the time spent on it,
// and the flight from it.
func (b bouncing) Step(s *nets.Scope, y, dt, input *graph.Node) *graph.Node {
	rate := func(y *graph.Node) *graph.Node { return b.of(s, nets.Join(y, input)) }
	gain := b.gainOf(s, b.link)
	// These three count away from a wall.
	var side, place, restitution, when *graph.Node
	gap := func(y, side, place *graph.Node) *graph.Node {
		return graph.Mul(side, graph.Sub(column(y, b.position), place))
	}
	speed := func(y, side *graph.Node) *graph.Node {
		return graph.Mul(graph.Mul(side, gain), graph.AddScalar(column(y, b.rate), b.shift))
	}
	push := func(y, side *graph.Node) *graph.Node {
		return graph.Mul(graph.Mul(side, gain), column(rate(y), b.rate))
	}

	y = b.inside(s, y)
	for i := range b.sides {
		ownSide, ownPlace, own := s.Row([]float32{float32(b.sides[i])}), column(s.Node(b.places), i), column(s.Node(b.restitutions), i)
		time := arrival(gap(y, ownSide, ownPlace), speed(y, ownSide), push(y, ownSide))
		if i == 0 {
			side, place, restitution, when = ownSide, ownPlace, own, time
			continue
		}
		sooner := below(time, when)
		side, place, restitution, when = pick(sooner, ownSide, side), pick(sooner, ownPlace, place), pick(sooner, own, restitution), pick(sooner, time, when)
	}
	hit := below(when, dt)
	when = pick(hit, when, dt)
	y = dynamics.RK4(rate, y, when)

	// A step of Newton's method makes up for the change in the acceleration on the way.
	closing := func() *graph.Node { return graph.MaxScalar(graph.Neg(speed(y, side)), tiny) }
	left, most := graph.Sub(dt, when), graph.MulScalar(when, 0.25)
	late := graph.Mul(hit, graph.Max(graph.Neg(most), graph.Min(graph.Div(gap(y, side, place), closing()), graph.Min(most, left))))
	y, left = nets.Advance(y, late, rate(y)), graph.Sub(left, late)

	onWall := func(leaving *graph.Node) *graph.Node {
		return withColumn(s, withColumn(s, y, b.position, place), b.rate, graph.AddScalar(graph.Div(leaving, graph.Mul(side, gain)), -b.shift))
	}
	restitution = graph.MaxScalar(restitution, 0)
	contact, leaving := rattle(graph.Mul(restitution, closing()), graph.Neg(push(onWall(graph.ZerosLike(when)), side)), restitution, left)
	y, contact = pick(hit, onWall(leaving), y), graph.Mul(hit, contact)
	if b.outputs > 2 && !b.alone {
		others := slices.Repeat([]float32{1}, b.outputs)
		others[b.position], others[b.rate] = 0, 0
		y = dynamics.RK4(func(y *graph.Node) *graph.Node { return graph.Mul(rate(y), s.Row(others)) }, y, contact)
	}
	return dynamics.Wrap(s, b.inside(s, dynamics.RK4(rate, y, graph.Sub(left, contact))), b.turns)
}

// boxed is a flow in which several coordinates have walls. Each takes a step from the same state,
// and so meets the others' impacts at the end of it.
type boxed struct {
	flow
	walls []*walls
}

// Weights is the coefficients, and the place and restitution of each wall.
func (b boxed) Weights() []*nets.Weight {
	weights := b.flow.Weights()
	for _, w := range b.walls {
		weights = append(weights, w.places, w.restitutions)
	}
	return weights
}

// Step takes the coordinates that have no walls from the step of the first that has.
func (b boxed) Step(s *nets.Scope, y, dt, input *graph.Node) *graph.Node {
	next := bouncing{b.flow, b.walls[0], b.outputs == 2*len(b.walls)}.Step(s, y, dt, input)
	for _, w := range b.walls[1:] {
		own := make([]float32, b.outputs)
		own[w.position], own[w.rate] = 1, 1
		next = pick(s.Row(own), bouncing{b.flow, w, true}.Step(s, y, dt, input), next)
	}
	return next
}

// inside moves a coordinate that is beyond a wall back to it.
func (b bouncing) inside(s *nets.Scope, y *graph.Node) *graph.Node {
	q := column(y, b.position)
	for i, side := range b.sides {
		place := column(s.Node(b.places), i)
		q = pick(below(graph.MulScalar(q, side), graph.MulScalar(place, side)), place, q)
	}
	return withColumn(s, y, b.position, q)
}

// arrival is the first t ≥ 0 at which gap + speed·t + push·t²/2 goes below zero. If it never does, t is very long.
func arrival(gap, speed, push *graph.Node) *graph.Node {
	const never, slowest = 1e6, 1e-10
	zero := graph.ZerosLike(gap)
	square := graph.Sub(graph.Square(speed), graph.MulScalar(graph.Mul(push, gap), 2))
	landing := graph.Sqrt(graph.MaxScalar(square, slowest*slowest))
	// Each form of the root is free of cancellation for its own sign of the speed.
	closing := graph.Div(graph.MulScalar(gap, 2), graph.MaxScalar(graph.Sub(landing, speed), tiny))
	returning := graph.Div(graph.Add(speed, landing), graph.MaxScalar(graph.Neg(push), tiny))
	return graph.Add(pick(below(speed, zero), closing, returning), graph.MulScalar(below(square, zero), never))
}

// rattle sums the bounces that end within the time left, of a coordinate that leaves a wall at a
// speed and is pressed back. It gives how long they take, and the speed that the next begins with.
// With T = 2·speed/press, the first n take T·(1 − eⁿ)/(1 − e), so all of them end in a finite time.
func rattle(speed, press, e, left *graph.Node) (time, leaving *graph.Node) {
	e = graph.MinScalar(graph.MaxScalar(e, 1e-6), 0.999)
	// Any first flight that is longer than the time left gives n = 0.
	first := graph.MulScalar(graph.Min(graph.Div(speed, graph.MaxScalar(press, tiny)), left), 2)
	all := graph.Div(first, graph.OneMinus(e))
	unspent := graph.MaxScalar(graph.OneMinus(graph.Div(left, graph.MaxScalar(all, tiny))), tiny)
	decay := graph.Exp(graph.Mul(graph.StopGradient(graph.Floor(graph.Div(graph.Log(unspent), graph.Log(e)))), graph.Log(e)))
	resting := below(all, left)
	return pick(resting, left, graph.Min(left, graph.Mul(all, graph.OneMinus(decay)))), graph.Mul(graph.OneMinus(resting), graph.Mul(speed, decay))
}

// below is 1 where a < b, and otherwise 0.
func below(a, b *graph.Node) *graph.Node {
	return graph.StopGradient(graph.MaxScalar(graph.Sign(graph.Sub(b, a)), 0))
}

// pick is exactly a where the mask is 1, and b where it is 0. All three broadcast.
func pick(mask, a, b *graph.Node) *graph.Node {
	return graph.Add(graph.Mul(mask, a), graph.Mul(graph.OneMinus(mask), b))
}

func column(x *graph.Node, i int) *graph.Node { return nets.Columns(x, i, i+1) }

func withColumn(s *nets.Scope, x *graph.Node, i int, value *graph.Node) *graph.Node {
	mask := make([]float32, x.Shape().Dim(1))
	mask[i] = 1
	return pick(s.Row(mask), value, x)
}
