package statespace

import (
	"math/cmplx"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// modal is a [system] as graph code. Its step is exact for any dt with the drive held:
//
//	z ← z + (e^{s·dt} − 1)/s · z′.
//
// Its state is the code C·x + bias, the modes x, and the delay line. A step first moves x to agree
// with the code, so a filter or a host that corrects the code corrects the state. Where the code
// fixes x by itself, the state leaves x out.
type modal struct {
	line dynamics.DelayLine
	// turns are those of the outputs that wrap.
	turns []float64
	// rates maps (x, v) to z′ and then to i·z′, and output maps x to the code.
	rates, output nets.Dense
	// decay and frequency [1, order] are each coordinate's pole, and inverse [2, order] is 1 over that.
	decay, frequency, inverse *nets.Weight
	// agree [outputs, order] maps a change of the code to one of x.
	agree *nets.Weight
	// hidden is how many numbers x takes in the state: the order, or 0.
	hidden int
	// direct is D, or nil.
	direct *nets.Weight
	// start maps so many rows of codes, and then their inputs, to x at the last.
	start nets.Dense
	rows  int
}

func weight(m mat.Matrix) *nets.Weight { return nets.WeightOf(m, 1) }

// affine is the layer x ↦ m·(x, 1).
func affine(m *mat.Dense) nets.Dense {
	rows, columns := m.Dims()
	return nets.Dense{Matrix: weight(m.Slice(0, rows, 0, columns-1).T()), Bias: &nets.Weight{Shape: []int{rows}, Values: weight(m.ColView(columns - 1)).Values}}
}

// newModal starts from so many rows, which are dt units apart.
func newModal(s *solution, turns []float64, rows int, dt float64) *modal {
	// A pole of 0 is taken for one so slow that it makes no difference.
	const slowest = -1e-10
	n := s.order()
	d := &modal{line: s.line, turns: turns, rows: rows, decay: nets.Zeros(1, n), frequency: nets.Zeros(1, n), inverse: nets.Zeros(2, n)}
	var plain, turned, rates, output mat.Dense
	plain.Augment(s.matrices(func(pole complex128) (f, g complex128) { return pole, 1 }))
	turned.Augment(s.matrices(func(pole complex128) (f, g complex128) { return 1i * pole, 1i }))
	rates.Stack(&plain, &turned)
	output.Augment(mat.NewDense(n, s.outputs, s.c()).T(), mat.NewVecDense(s.outputs, s.bias()))
	d.rates, d.output = affine(&rates), affine(&output)
	for _, m := range s.modes {
		pole := m.get(s.poles(), 1)
		if cmplx.Abs(pole) < -slowest {
			pole = slowest
		}
		for i := m.at; i < m.at+m.size; i++ {
			d.decay.Values[i], d.frequency.Values[i] = float32(real(pole)), float32(imag(pole))
			d.inverse.Values[i], d.inverse.Values[n+i] = float32(real(1/pole)), float32(imag(1/pole))
		}
	}
	if s.direct {
		d.direct = weight(mat.NewDense(s.inputs, s.outputs, s.d()))
	}
	if inverse := s.inverse(); inverse != nil {
		d.agree, d.rows = weight(inverse), 1
		return d
	}
	d.hidden, d.agree, d.start = n, weight(s.estimator(1, dt).Slice(0, n, 0, s.outputs).T()), affine(s.estimator(rows, dt))
	return d
}

// Weights is empty: gradient descent starts from the system's [recipe.Core].
func (d *modal) Weights() []*nets.Weight { return nil }

// History is how many rows a start takes.
func (d *modal) History() int { return d.rows }

// Start takes the inputs to have been held before the first row.
func (d *modal) Start(s *nets.Scope, codes, inputs []*graph.Node, _ *graph.Node) *graph.Node {
	var x *graph.Node
	if d.hidden > 0 {
		x = d.modes(s, codes, inputs)
	}
	return nets.Join(d.own(s, codes[d.rows-1], inputs[d.rows-1]), x, d.line.Start(inputs[0]))
}

// own is a code less its feed-through.
func (d *modal) own(s *nets.Scope, code, input *graph.Node) *graph.Node {
	if d.direct == nil {
		return code
	}
	return graph.Sub(code, graph.MatMul(input, s.Node(d.direct)))
}

// modes is x at the last of a start's rows.
func (d *modal) modes(s *nets.Scope, codes, inputs []*graph.Node) *graph.Node {
	var own []*graph.Node
	for k, code := range codes {
		own = append(own, d.own(s, code, inputs[k]))
	}
	if d.hidden == 0 {
		return d.shown(s, own[len(own)-1])
	}
	return d.start.Apply(s, nets.Join(append(own, inputs[0])...))
}

// shown is x where the code fixes it.
func (d *modal) shown(s *nets.Scope, code *graph.Node) *graph.Node {
	return graph.MatMul(graph.Sub(code, graph.Reshape(s.Node(d.output.Bias), 1, -1)), s.Node(d.agree))
}

// Step is exact, but for the mean that it takes of a delayed input over a step that passes a tick.
func (d *modal) Step(s *nets.Scope, state, dt, input *graph.Node) *graph.Node {
	outputs := d.agree.Shape[0]
	code := nets.Columns(state, 0, outputs)
	var x, line *graph.Node
	if d.hidden == 0 {
		x = d.shown(s, code)
	} else {
		x = nets.Columns(state, outputs, outputs+d.hidden)
		x = graph.Add(x, graph.MatMul(graph.Sub(code, d.output.Apply(s, x)), s.Node(d.agree)))
	}
	if end := state.Shape().Dim(1); end > outputs+d.hidden {
		line = nets.Columns(state, outputs+d.hidden, end)
	}
	taps, line := d.line.Step(line, dt, input)

	// e^{s·dt} − 1 is worked out from half angles, which keeps its digits when it is small.
	half := graph.MulScalar(dt, 0.5)
	tanh, angle := graph.Tanh(graph.Mul(half, s.Node(d.decay))), graph.Mul(half, s.Node(d.frequency))
	growth, sin := graph.Div(graph.MulScalar(tanh, 2), graph.OneMinus(tanh)), graph.Sin(angle)
	swing := graph.Mul(graph.MulScalar(graph.AddScalar(growth, 1), 2), sin)
	re, im := graph.Sub(growth, graph.Mul(swing, sin)), graph.Mul(swing, graph.Cos(angle))
	overRe, overIm := nets.Planes(s.Node(d.inverse), 0, 1), nets.Planes(s.Node(d.inverse), 1, 2)
	along, across := graph.Sub(graph.Mul(re, overRe), graph.Mul(im, overIm)), graph.Add(graph.Mul(re, overIm), graph.Mul(im, overRe))

	rate, turned := nets.Halves(d.rates.Apply(s, nets.Join(x, taps)))
	change := graph.Add(graph.Mul(along, rate), graph.Mul(across, turned))
	if d.hidden == 0 && d.agree.Shape[1] == outputs {
		// Adding the change keeps more digits than a round trip through the modes.
		return nets.Join(dynamics.Wrap(s, graph.Add(code, graph.MatMul(change, s.Node(d.output.Matrix))), d.turns), line)
	}
	x = graph.Add(x, change)
	code = dynamics.Wrap(s, d.output.Apply(s, x), d.turns)
	if d.hidden == 0 {
		return nets.Join(code, line)
	}
	return nets.Join(code, x, line)
}
