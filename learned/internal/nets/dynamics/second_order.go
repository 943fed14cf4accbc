package dynamics

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
)

// SecondOrder is the ordinary differential equation
//
//	q' = ω·v,  v' = ω·(Linear(x) + Net(x)),  x = (q, v, u),
//
// where q is a code, u an input, and ω the Pace. Its state is (q, v).
type SecondOrder struct {
	// Pace is the typical speed of a code, so that v is of the same size as q.
	Pace   float64
	Linear nets.Dense
	// Net may be nil.
	Net nets.MLP
	// gates, if there are any, multiply the first and the last of its hidden layers.
	gates []nets.Dense
	// constraint, if set, corrects the acceleration so that q keeps to a manifold.
	constraint func(s *nets.Scope, q, v, a *graph.Node) *graph.Node
}

// NewSecondOrder starts with no acceleration at all.
func NewSecondOrder(rng *rand.Rand, m Motion) *SecondOrder {
	inputs := 2*m.Code + m.Inputs
	return &SecondOrder{Pace: m.Pace, Linear: nets.NewDense(rng, inputs, m.Code, 0), Net: nets.NewMLP(rng, m.widths(inputs, m.Code)...).Silent()}
}

// AddGates multiplies the first and the last hidden layer of Net, which has two or more, each by a linear function
// of x (Dauphin et al., arXiv:1612.08083). The forces in a mechanism are functions of its pose times products of two
// velocities, and a plain network is slow to learn products.
func (d *SecondOrder) AddGates(rng *rand.Rand) {
	const deviation = 0.7
	shape := d.Net[0].Matrix.Shape
	for range 2 {
		gate := nets.NewDense(rng, shape[0], shape[1], deviation)
		gate.Bias = nets.Normal(rng, deviation, shape[1])
		d.gates = append(d.gates, gate)
	}
}

// Weights lists what training changes.
func (d *SecondOrder) Weights() []*nets.Weight {
	return slices.Concat(d.Linear.Weights(), d.Net.Weights(), nets.WeightsOf(d.gates))
}

// History is 2: two positions fix a velocity.
func (d *SecondOrder) History() int { return 2 }

// Start is the state at the second code, with the velocity that has led there from the first. By Simpson's rule,
//
//	v(h) = (q(h) − q(0))/h + h·(a(h/2)/3 + a(h)/6).
func (d *SecondOrder) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	from, to := codes[0], codes[1]
	a := func(q, v *graph.Node) *graph.Node { return d.acceleration(s, nets.Join(q, v), inputs[0]) }
	h := graph.MulScalar(dt, d.Pace)
	chord, mean := graph.MulScalar(graph.Add(from, to), 0.5), graph.Div(graph.Sub(to, from), h)
	rough := a(chord, mean)
	last := a(to, nets.Advance(mean, graph.MulScalar(h, 0.5), rough))
	midway := a(nets.Advance(chord, graph.MulScalar(graph.Square(h), -1.0/8), rough), nets.Advance(mean, graph.MulScalar(h, -1.0/12), graph.Sub(last, rough)))
	return nets.Join(to, nets.Advance(mean, graph.MulScalar(h, 1.0/6), graph.Add(graph.Add(midway, midway), last)))
}

// Step is one step of RK4.
func (d *SecondOrder) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	return RK4(func(x *graph.Node) *graph.Node {
		_, velocity := nets.Halves(x)
		return nets.Join(velocity, d.acceleration(s, x, input))
	}, state, graph.MulScalar(dt, d.Pace))
}

func (d *SecondOrder) acceleration(s *nets.Scope, state, input *graph.Node) *graph.Node {
	x := nets.Join(state, input)
	a := d.Linear.Apply(s, x)
	if d.Net != nil {
		a = graph.Add(a, d.net(s, x))
	}
	if d.constraint == nil {
		return a
	}
	q, v := nets.Halves(state)
	return d.constraint(s, q, v, a)
}

func (d *SecondOrder) net(s *nets.Scope, x *graph.Node) *graph.Node {
	if d.gates == nil {
		return d.Net.Apply(s, x)
	}
	// Far from the data the gates stop growing, or a cubic force would reach infinity in a finite time.
	const farthest = 6
	seen, last := graph.ClipScalar(x, -farthest, farthest), len(d.Net)-1
	for i, layers := range []nets.MLP{d.Net[:1], d.Net[1:last]} {
		x = graph.Mul(activation.Swish(layers.Apply(s, x)), d.gates[i].Apply(s, seen))
	}
	return d.Net[last].Apply(s, x)
}
