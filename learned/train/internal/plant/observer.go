package plant

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// observer trains a plant on windows of tracks. Over a window's first steps it corrects the state
// by what was measured, as a Kalman filter would but with learned gains, and then it runs free.
// So a start's noise is averaged out and its hidden coordinates are found, whatever the gaps.
type observer struct {
	*guess
	plant *Plant
	// gains [burnIn·code, state] map each step's miss to a correction.
	gains *nets.Weight
	// adjust corrects the guessed hidden coordinates at a start, from those and what is visible. It may be empty.
	adjust nets.Dense
	// power is that of each window's error in the loss, and weightDecay the cost of the network's squared weights.
	power, weightDecay float64
}

// The usual power of an error is near 2, as rare events matter. The robust one is for recordings
// with knocks that no input explains.
const usualPower, robustPower = 1.5, 0.5

// burnIn is the most steps of a window that are corrected.
const burnIn = 8

func (g *guess) newObserver() (*observer, error) {
	plant, _, err := g.fitTerms()
	if err != nil {
		return nil, err
	}
	code, n := plant.Code, len(g.states)
	o := &observer{guess: g, plant: plant, gains: nets.Zeros(burnIn*code, n), power: g.power}
	// A prior on the weights counts for 1/steps. A network can learn a few hundred steps by heart,
	// and hardly many thousands, so beyond those it falls as 1/steps².
	const prior, few = 15, 400
	steps := float64(max(1, g.steps))
	o.weightDecay = prior / steps * min(1, few/steps)
	// The gains start as those of an alpha-beta filter.
	const alpha, beta = 0.6, 0.25
	for step := range burnIn {
		for i, c := range g.coordinates {
			if i < code {
				o.gains.Values[(step*code+i)*n+i] = alpha
			} else if c.Rate != nil {
				o.gains.Values[(step*code+c.Rate.Position)*n+i] = float32(beta / c.Rate.Gain)
			}
		}
	}
	if g.hidden > 0 {
		o.adjust = nets.Dense{Matrix: nets.Zeros(g.hidden+plant.Hidden.Matrix.Shape[0], g.hidden), Bias: nets.Zeros(g.hidden)}
	}
	return o, nil
}

func (o *observer) weights() []*nets.Weight {
	weights := append(o.plant.Weights(), o.gains)
	if o.hidden > 0 {
		weights = append(weights, o.adjust.Weights()...)
	}
	return weights
}

// knotLayout is where each part of a knot lies in a window's row.
type knotLayout struct{ code, over, under, dt, input, rise, hidden, end int }

// A row has the code; 1 for each output if a forecast over it is wrong, and again for under it,
// which is neither in a gap and one at saturation; the step to the next knot with its input's mean
// and rise; and the guessed hidden coordinates.
func (o *observer) layout() knotLayout {
	c, u := len(o.outputs), len(o.drives)
	return knotLayout{0, c, 2 * c, 3 * c, 3*c + 1, 3*c + 1 + u, 3*c + 1 + 2*u, 3*c + 1 + 2*u + o.hidden}
}

// write fills sample b of a batch [length, samples, row] with the window from a knot. Past the
// end of its track, nothing is measured and time stands still.
func (o *observer) write(batch []float32, b, samples int, from sequence.Knot) {
	at, t := o.layout(), o.Tracks[from.Track]
	value := func(s series, k int) float64 { return s[from.Track][k] }
	for l := range len(batch) / (samples * at.end) {
		row, k := batch[(l*samples+b)*at.end:][:at.end], int(from.At)+l
		if clear(row); k >= t.Len() {
			continue
		}
		for j, signal := range o.Signals {
			// Leaving out the distance that the forces do not feel saves a float32's digits.
			first, origin := value(o.states[j], int(from.At)), 0.0
			if period := o.roles[j].turn() / o.outputs[j].Scale; period > 0 {
				origin = period * math.Round(first/period)
			} else if o.roles[j].ignorable {
				origin = first
			}
			if x := value(o.states[j], k); !math.IsNaN(x) {
				row[j] = float32(x - origin)
			}
			if x := t.Outputs.Row(k)[j]; t.Doubts.Row(k)[j] <= slightDoubt && signal.Pace > 0 {
				row[at.over+j], row[at.under+j] = truth(x < signal.Ceiling), truth(x > signal.Floor)
			}
		}
		if k+1 < t.Len() {
			row[at.dt] = float32((t.Times[k+1] - t.Times[k]) / o.Unit)
		}
		for j, u := range o.drives {
			row[at.input+j], row[at.rise+j] = float32(value(u, k)), float32(t.Rises.Row(k)[j]/o.Inputs[j].Scale)
		}
		for j, guessed := range o.states[len(o.states)-o.hidden:] {
			if x := value(guessed, k); !math.IsNaN(x) {
				row[at.hidden+j] = float32(x)
			}
		}
	}
}

// slightDoubt is that of a value so near to measurements that it stands for one.
const slightDoubt = 0.02

func truth(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}

// window is how a piece of a track is run: after the history, burnIn steps are corrected, and
// horizon steps run free.
type window struct{ burnIn, horizon int }

// fitted is the window cut down to what tracks of the given length allow.
func (w window) fitted(knots int) window {
	steps := max(1, knots-2)
	w.burnIn = min(w.burnIn, steps/3)
	return window{w.burnIn, min(w.horizon, steps-w.burnIn)}
}

// run follows a batch of windows. It gives the last state, and for each step the misses [B, code]
// and 1 for each of them that was measured.
func (o *observer) run(s *nets.Scope, batch *graph.Node, w window) (state *graph.Node, misses, measured []*graph.Node) {
	at, rows := o.layout(), nets.Unstack(batch)
	part := func(l, from, to int) *graph.Node {
		if from == to {
			return nil
		}
		return nets.Columns(rows[l], from, to)
	}
	code := func(l int) *graph.Node { return part(l, at.code, at.over) }
	input := func(l int) *graph.Node { return part(l, at.input, at.rise) }
	dt := func(l int) *graph.Node { return part(l, at.dt, at.input) }

	last := o.plant.History() - 1
	hidden := part(last, at.hidden, at.end)
	if hidden != nil {
		hidden = graph.Add(hidden, o.adjust.Apply(s, nets.Join(hidden, o.plant.Visible(s, code(last), input(last)))))
	}
	state = o.plant.StartWith(s, []*graph.Node{code(0), code(last)}, input(0), hidden, dt(0))
	zero, n := graph.ZerosLike(code(0)), o.plant.Code
	for step := range w.burnIn + w.horizon {
		l := last + step
		var rise *graph.Node
		if o.ramps {
			rise = part(l, at.rise, at.hidden)
		}
		state = o.plant.Ramp(s, state, dt(l), input(l), rise)
		over, under := part(l+1, at.over, at.under), part(l+1, at.under, at.dt)
		miss := graph.Sub(nets.Columns(state, 0, n), code(l+1))
		miss = graph.Mul(miss, graph.Where(graph.GreaterThan(miss, zero), over, under))
		misses, measured = append(misses, miss), append(measured, graph.Max(over, under))
		if step < w.burnIn {
			state = graph.Sub(state, graph.MatMul(miss, graph.SliceAxis(s.Node(o.gains), 0, graph.AxisRange(step*n, (step+1)*n))))
		}
	}
	return state, misses, measured
}
