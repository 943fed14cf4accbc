package plant

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// Coordinate is one number in a [Plant]'s state. It has a mean near 0 and a spread near 1.
type Coordinate struct {
	// Pace is how far it typically moves in a unit of time.
	Pace float64
	// The forces depend on it between Low and High, and no further. Where both are 0, they do not.
	Low, High float64
	// Period is one turn, if the forces depend on it as on an angle, and otherwise 0. With Wraps,
	// a step brings it back within half a turn of 0.
	Period float64
	Wraps  bool
	// Stops says that it cannot pass Low or High, as a level cannot pass the rim.
	Stops bool
	// Rate is nil unless it is the rate of another coordinate.
	Rate *Kinematics
}

// Kinematics ties a rate v to its position: q' = Gain·(v − Rest).
type Kinematics struct {
	Position   int
	Gain, Rest float64
	// Unit is what one of v is worth in the recording's own units of position.
	Unit float64
}

// Plant is the ordinary differential equation of a measured rig. A position follows its rate, and
// every other coordinate follows
//
//	x' = Pace·(Sum(t) + Out(Net(x, u) ⊙ Gate(t)))
//
// where t are the terms that physics suggests. While Net sees only positions, that is the form
// of a mechanism's equations, with forces linear in the inputs and quadratic in the rates.
//
// Its state is the code, then the rates that were not measured, then any other hidden
// coordinates. An [Ensemble] of one or more plants is their [nets.Dynamics].
type Plant struct {
	Coordinates []Coordinate
	Code        int
	// Substeps is how many integrator steps make a unit of time.
	Substeps int

	Sum nets.Dense
	// Net is nil for a plant that is a sum of terms alone.
	Net       nets.MLP
	Gate, Out nets.Dense
	// Hidden guesses the other hidden coordinates from the plain terms of the rest. It may be empty.
	Hidden nets.Dense
	// A measured rate may be late and offset: the true one is v + delay·v' + offset.
	delay, offset *nets.Weight

	terms terms
	// mask is 1 for each plain term that Net sees. pace is 0 for a position, and restoring is 1 for a
	// coordinate that is pulled back when it passes its bounds.
	mask, pace, restoring *nets.Weight
	// kinematics maps a state to its positions' rates, and sensed does so for measured rates alone.
	kinematics, sensed nets.Dense
	// unmeasured counts the rates that are not in the code.
	unmeasured int
}

// NewPlant starts with no forces and no network.
func NewPlant(coordinates []Coordinate, code, inputs, substeps int) *Plant {
	n := len(coordinates)
	p := &Plant{
		Coordinates: coordinates, Code: code, Substeps: substeps, terms: newTerms(coordinates, inputs),
		delay: nets.Zeros(n), offset: nets.Zeros(n), pace: nets.Zeros(1, n), restoring: nets.Zeros(1, n),
	}
	p.Sum = nets.Dense{Matrix: nets.Zeros(p.terms.count, n), Bias: nets.Zeros(n)}
	for i, c := range coordinates {
		p.pace.Values[i] = float32(c.Pace)
		if c.Rate != nil || i >= code || c.Stops {
			p.restoring.Values[i] = 1
		}
	}
	kinematics, sensed := make([]affine, n), make([]affine, n)
	for i, c := range coordinates {
		if k := c.Rate; k != nil {
			p.pace.Values[k.Position] = 0
			kinematics[k.Position] = affine{map[int]float64{i: k.Gain}, -k.Gain * k.Rest}
			if i < code {
				sensed[k.Position] = affine{weights: kinematics[k.Position].weights}
			} else {
				p.unmeasured++
			}
		}
	}
	p.kinematics, p.sensed = fixedDense(n, kinematics), fixedDense(n, sensed)
	if hidden := n - code - p.unmeasured; hidden > 0 {
		p.Hidden = nets.Dense{Matrix: nets.Zeros(len(p.terms.slow), hidden), Bias: nets.Zeros(hidden)}
	}
	return p
}

// AddNet gives the plant a network that starts silent and sees only where the rig is.
func (p *Plant) AddNet(rng *rand.Rand, width, depth int) {
	p.Net = nets.NewMLP(rng, append([]int{len(p.terms.slow)}, slices.Repeat([]int{width}, depth)...)...)
	p.mask = &nets.Weight{Shape: []int{1, len(p.terms.slow)}, Values: slices.Clone(p.terms.slow)}
	p.Gate, p.Out = nets.NewDense(rng, p.terms.count, width, 0.5), nets.NewDense(rng, width, len(p.Coordinates), 0)
	for i := range p.Gate.Bias.Values {
		p.Gate.Bias.Values[i] = 0.5
	}
}

// ShowAll lets the network see the rates and inputs too, with no change to its output as yet. It
// reports whether there are any.
func (p *Plant) ShowAll() bool {
	first := p.Net[0].Matrix
	for i, seen := range p.mask.Values {
		if seen == 0 {
			clear(first.Values[i*first.Shape[1]:][:first.Shape[1]])
			p.mask.Values[i] = 1
		}
	}
	return slices.Contains(p.terms.slow, 0)
}

// Weights lists what training changes.
func (p *Plant) Weights() []*nets.Weight {
	weights := append(p.Sum.Weights(), p.delay, p.offset)
	if p.Net != nil {
		weights = slices.Concat(weights, p.Net.Weights(), p.Gate.Weights(), p.Out.Weights())
	}
	return weights
}

// SquaredWeights is the sum of the squares of the network's matrices, or nil if it has none.
func (p *Plant) SquaredWeights(s *nets.Scope) *graph.Node {
	if p.Net == nil {
		return nil
	}
	return append(nets.MLP{p.Gate, p.Out}, p.Net...).SumOfSquares(s)
}

// Terms gives the plain terms of states and inputs, and all the terms.
func (p *Plant) Terms(s *nets.Scope, x, input *graph.Node) (plain, all *graph.Node) {
	return p.terms.apply(s, x, p.terms.bound(s, x), input)
}

// rate is x'.
func (p *Plant) rate(s *nets.Scope, x, input *graph.Node) *graph.Node {
	bounded := p.terms.bound(s, x)
	plain, all := p.terms.apply(s, x, bounded, input)
	force := p.Sum.Apply(s, all)
	if p.Net != nil {
		features := activation.Swish(p.Net.Apply(s, graph.Mul(plain, s.Node(p.mask))))
		force = graph.Add(force, graph.MulScalar(p.Out.Apply(s, graph.Mul(features, p.Gate.Apply(s, all))), netGain))
	}
	// Beyond the bounds the forces stop growing, so this pull keeps every run finite.
	rate := graph.Add(graph.Mul(force, s.Node(p.pace)), graph.Mul(graph.Sub(bounded, x), s.Node(p.restoring)))
	row := func(w *nets.Weight) *graph.Node { return graph.Reshape(s.Node(w), 1, -1) }
	misread := graph.Add(graph.Mul(rate, row(p.delay)), graph.MulScalar(row(p.offset), offsetShare))
	return graph.Add(rate, graph.Add(p.kinematics.Apply(s, x), p.sensed.Apply(s, misread)))
}

// netGain scales the network's output. With less, a penalty on its weights would silence the
// network before it had learned anything.
const netGain = 2

// offsetShare scales the weight that holds a measured rate's offset.
const offsetShare = 0.05

// Shared counts the code and its hidden rates, which mean the same in any plant of the same columns.
func (p *Plant) Shared() int { return p.Code + p.unmeasured }

// turns has the period of each coordinate that wraps, and 0 for any other.
func (p *Plant) turns() []float64 {
	turns := make([]float64, p.Code)
	for i, c := range p.Coordinates[:p.Code] {
		if c.Wraps {
			turns[i] = c.Period
		}
	}
	return turns
}

// Ramp is the state dt later, for a dt of about one unit, under an input that has the given mean
// and rises steadily by rise, which may be nil. It leaves whole turns in.
func (p *Plant) Ramp(s *nets.Scope, state, dt, mean, rise *graph.Node) *graph.Node {
	h := graph.DivScalar(dt, p.Substeps)
	for k := range p.Substeps {
		state = dynamics.TimedRK4(func(x *graph.Node, share float64) *graph.Node {
			if rise == nil {
				return p.rate(s, x, mean)
			}
			return p.rate(s, x, graph.Add(mean, graph.MulScalar(rise, (float64(k)+share)/float64(p.Substeps)-0.5)))
		}, state, h)
	}
	return state
}

// History is 1 where the code is the whole state, or shows every position with its rate.
func (p *Plant) History() int {
	paired := 0
	for _, c := range p.Coordinates[:p.Code] {
		if c.Rate != nil {
			paired += 2
		}
	}
	if len(p.Coordinates) == p.Code || paired == p.Code {
		return 1
	}
	return 2
}

// Start is [Plant.StartWith] the hidden coordinates that Hidden guesses.
func (p *Plant) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	var hidden *graph.Node
	if last := len(codes) - 1; p.Hidden.Matrix != nil {
		hidden = p.Hidden.Apply(s, p.Visible(s, codes[last], inputs[last]))
	}
	return p.StartWith(s, codes, inputs[0], hidden, dt)
}

// Visible is the plain terms of a code and an input, with 0 for what they do not show.
func (p *Plant) Visible(s *nets.Scope, code, input *graph.Node) *graph.Node {
	n := len(p.Coordinates)
	plain, _ := p.Terms(s, graph.MatMul(code, s.Const(selection(p.Code, n, func(i int) (int, float64) { return i, 1 }), p.Code, n)), input)
	return plain
}

// selection is a matrix with one entry in each row, whose column and value entry gives.
func selection(rows, columns int, entry func(row int) (column int, value float64)) []float32 {
	matrix := make([]float32, rows*columns)
	for i := range rows {
		j, value := entry(i)
		matrix[i*columns+j] = float32(value)
	}
	return matrix
}

// StartWith is the state at the last of codes, given its hidden coordinates other than rates, if
// it has any. It shoots for the rates that lead from the first code to the second under input.
func (p *Plant) StartWith(s *nets.Scope, codes []*graph.Node, input, hidden, dt *graph.Node) *graph.Node {
	to := codes[len(codes)-1]
	if p.unmeasured == 0 {
		return nets.Join(to, hidden)
	}
	perGain := graph.Transpose(s.Const(selection(p.unmeasured, p.Code, func(i int) (int, float64) {
		k := p.Coordinates[p.Code+i].Rate
		return k.Position, 1 / k.Gain
	}), p.unmeasured, p.Code), 0, 1)
	speed := func(from, to *graph.Node) *graph.Node {
		return graph.Div(graph.MatMul(graph.Sub(to, from), perGain), dt)
	}
	rates := func(x *graph.Node) *graph.Node { return nets.Columns(x, p.Code, p.Code+p.unmeasured) }

	from := codes[0]
	mean := speed(from, to)
	midway := p.rate(s, nets.Join(graph.MulScalar(graph.Add(from, to), 0.5), mean, hidden), input)
	shot := p.Ramp(s, nets.Join(from, nets.Advance(mean, graph.MulScalar(dt, -0.5), rates(midway)), hidden), dt, input, nil)
	return nets.Join(to, graph.Add(rates(shot), speed(nets.Columns(shot, 0, p.Code), to)), hidden)
}
