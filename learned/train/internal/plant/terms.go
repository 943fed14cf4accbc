package plant

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// terms are the functions of a state and an input of which most rigs' forces are sums:
//
//	x, u,  sin θ, cos θ,  sign r, r², r·|r|
//
// where θ is an angle, and r a rate or the difference of two, as a joint between them feels it.
// The squares of those span every product of two rates.
type terms struct {
	// low and high [1, n] bound x. Both are 0 for a coordinate that is not a term itself.
	low, high *nets.Weight
	// phases maps x to each θ and θ + π/2, whose sines lose waveMean and gain waveGain [1, 2·angles].
	phases             nets.Dense
	waveMean, waveGain *nets.Weight
	// speeds maps x to each r.
	speeds nets.Dense
	// slow is 1 for each of the plain terms that says where the rig is, and 0 for a rate or an input.
	slow []float32
	// count is the number of all terms.
	count int
}

const (
	// slipSpeed is the speed, in spreads, over which dry friction changes sign. Any sharper, and
	// strong friction would make an integrator step unstable at rest.
	slipSpeed = 0.04
	// fullyPaired is the most rates of which every difference is a term. More have only their neighbours'.
	fullyPaired = 4
)

// affine is a linear function of a state.
type affine struct {
	weights map[int]float64
	bias    float64
}

// fixedDense is the layer whose outputs are the functions. It is empty if there are none.
func fixedDense(n int, functions []affine) nets.Dense {
	if len(functions) == 0 {
		return nets.Dense{}
	}
	d := nets.Dense{Matrix: nets.Zeros(n, len(functions)), Bias: nets.Zeros(len(functions))}
	for j, f := range functions {
		d.Bias.Values[j] = float32(f.bias)
		for i, w := range f.weights {
			d.Matrix.Values[i*len(functions)+j] = float32(w)
		}
	}
	return d
}

func newTerms(coordinates []Coordinate, inputs int) terms {
	n := len(coordinates)
	t := terms{low: nets.Zeros(1, n), high: nets.Zeros(1, n), slow: make([]float32, n+inputs)}
	var phases []affine
	var mean, gain []float32
	var rates []int
	for i, c := range coordinates {
		t.low.Values[i], t.high.Values[i] = float32(c.Low), float32(c.High)
		if c.Period != 0 {
			// An angle about 0 with a spread of 1 is taken for Gaussian, to bring its waves near a spread of 1.
			radians := 2 * math.Pi / c.Period
			phases = append(phases, affine{map[int]float64{i: radians}, 0}, affine{map[int]float64{i: radians}, math.Pi / 2})
			mean = append(mean, 0, float32(math.Exp(-radians*radians/2)))
			g := float32(1 / min(radians, 0.7))
			gain = append(gain, g, g)
			t.slow = append(t.slow, 1, 1)
		}
		if c.Rate == nil {
			t.slow[i] = 1
		} else {
			rates = append(rates, i)
		}
	}
	t.phases, t.waveMean, t.waveGain = fixedDense(n, phases), &nets.Weight{Shape: []int{1, len(mean)}, Values: mean}, &nets.Weight{Shape: []int{1, len(gain)}, Values: gain}
	speeds := slidingSpeeds(coordinates, rates)
	t.speeds, t.count = fixedDense(n, speeds), len(t.slow)+3*len(speeds)
	return t
}

// slidingSpeeds lists each rate, and the differences of pairs, with a root mean square near 1.
func slidingSpeeds(coordinates []Coordinate, rates []int) []affine {
	// Rates further apart in size than this cannot be in one unit.
	const comparable = 10
	var speeds []affine
	for k, i := range rates {
		a := coordinates[i].Rate
		sizeA := math.Hypot(1, a.Rest)
		speeds = append(speeds, affine{map[int]float64{i: 1 / sizeA}, -a.Rest / sizeA})
		for l, j := range rates[:k] {
			if len(rates) > fullyPaired && l != k-1 {
				continue
			}
			b := coordinates[j].Rate
			ratio := b.Unit / a.Unit
			if size := math.Abs(ratio); size > comparable || size < 1.0/comparable {
				ratio = 1
			}
			size := math.Hypot(sizeA, ratio*math.Hypot(1, b.Rest))
			speeds = append(speeds, affine{map[int]float64{i: 1 / size, j: -ratio / size}, (ratio*b.Rest - a.Rest) / size})
		}
	}
	return speeds
}

// bound is x held within its bounds.
func (t *terms) bound(s *nets.Scope, x *graph.Node) *graph.Node {
	return clamp(x, s.Node(t.low), s.Node(t.high))
}

// clamp holds x [B, n] between low and high [1, n], with a cheaper gradient than [graph.Clip].
func clamp(x, low, high *graph.Node) *graph.Node {
	held := graph.StopGradient(graph.Min(graph.Max(x, low), high))
	return graph.Where(graph.Equal(x, held), x, held)
}

// apply gives the plain terms, which are x, u and the waves, and all terms, which begin with those.
func (t *terms) apply(s *nets.Scope, x, bounded, input *graph.Node) (plain, all *graph.Node) {
	var waves *graph.Node
	if t.phases.Matrix != nil {
		waves = graph.Mul(graph.Sub(graph.Sin(t.phases.Apply(s, x)), s.Node(t.waveMean)), s.Node(t.waveGain))
	}
	plain = nets.Join(bounded, input, waves)
	if t.speeds.Matrix == nil {
		return plain, plain
	}
	r := t.speeds.Apply(s, bounded)
	sign, square := graph.Tanh(graph.MulScalar(r, 1/slipSpeed)), graph.MulScalar(graph.Square(r), 0.5)
	return plain, nets.Join(plain, sign, square, graph.Mul(square, sign))
}
