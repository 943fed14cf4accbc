package dynamics

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Rated fits dynamics of positions and momenta (q, p) to a code that has positions and their rates.
// A rate is a momentum only where the mass is constant, so one network finds the velocity from which
// the inner dynamics start, and another reads the rates off (q, p). Its state is the code and p.
type Rated struct {
	inner nets.Dynamics
	pace  float64
	// order [code, code] is the permutation that puts a code's positions before its rates.
	order             *nets.Weight
	positions         int
	velocity, reading nets.Coder
}

// WithRates builds dynamics whose state is (q, p), inside a [Rated] if the motion's code has rates.
func WithRates[D nets.Dynamics](build func(*rand.Rand, Motion) D) func(*rand.Rand, Motion) nets.Dynamics {
	return func(rng *rand.Rand, m Motion) nets.Dynamics {
		if len(m.Rates) == 0 {
			return build(rng, m)
		}
		d := &Rated{pace: m.Pace, order: nets.Zeros(m.Code, m.Code), positions: m.Code - len(m.Rates)}
		for i, position := 0, 0; i < m.Code; i++ {
			place := d.positions + slices.Index(m.Rates, i)
			if place < d.positions {
				place, position = position, position+1
			}
			d.order.Values[i*m.Code+place] = 1
		}
		hidden, bend := []int{m.Width}, nets.Activations["silu"]
		// Both start by taking each momentum for its rate. From a random map, the motion often sets off the wrong way.
		momenta := make([]int, min(len(m.Rates), d.positions))
		for i := range momenta {
			momenta[i] = d.positions + i
		}
		d.velocity = nets.NewCoder(rng, m.Code, d.positions, true, hidden, bend).Copying(m.Rates[:len(momenta)])
		d.reading = nets.NewCoder(rng, 2*d.positions, len(m.Rates), true, hidden, bend).Copying(momenta)
		m.Code, m.Rates = d.positions, nil
		d.inner = build(rng, m)
		return d
	}
}

// Weights lists what training changes.
func (d *Rated) Weights() []*nets.Weight {
	return slices.Concat(d.inner.Weights(), d.velocity.Weights(), d.reading.Weights())
}

// History is 1.
func (d *Rated) History() int { return 1 }

// Start gives the inner dynamics the position, and the one that the velocity puts a step before it.
func (d *Rated) Start(s *nets.Scope, codes, inputs []*graph.Node, _ *graph.Node) *graph.Node {
	q := d.position(s, codes[0])
	before := graph.Sub(q, graph.MulScalar(d.velocity.Apply(s, codes[0]), d.pace))
	_, p := nets.Halves(d.inner.Start(s, []*graph.Node{before, q}, []*graph.Node{inputs[0], inputs[0]}, s.Row([]float32{1})))
	return nets.Join(codes[0], p)
}

// Step is the inner dynamics' step.
func (d *Rated) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	code := d.order.Shape[0]
	from := nets.Join(d.position(s, nets.Columns(state, 0, code)), nets.Columns(state, code, code+d.positions))
	to := d.inner.Step(s, from, dt, input)
	q, p := nets.Halves(to)
	return nets.Join(nets.Dense{Matrix: d.order}.Back(s, nets.Join(q, d.reading.Apply(s, to))), p)
}

func (d *Rated) position(s *nets.Scope, code *graph.Node) *graph.Node {
	return nets.Columns(graph.MatMul(code, s.Node(d.order)), 0, d.positions)
}
