package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// observer trains a plant on windows of tracks. Over a window's first steps it corrects the state
// by what was measured, as a Kalman filter would but with learned gains, and then it runs free.
// So a start's noise is averaged out and its hidden coordinates are found, whatever the gaps.
type observer struct {
	*guess
	plant *nets.Plant
	// gains [warmSteps·code, state] map each step's miss to a correction.
	gains *nets.Weight
	// relag corrects the guessed lags at a start, from those and what is visible. It may be empty.
	relag nets.Dense
}

// warmSteps is the most steps of a window that are corrected.
const warmSteps = 8

func (g *guess) newObserver() (*observer, error) {
	plant, _, err := g.fitTerms()
	if err != nil {
		return nil, err
	}
	code, n := plant.Code, len(g.states)
	o := &observer{guess: g, plant: plant, gains: nets.Zeros(warmSteps*code, n)}
	// The gains start as those of an alpha-beta filter.
	const alpha, beta = 0.6, 0.25
	for step := range warmSteps {
		for i, c := range g.coordinates {
			if i < code {
				o.gains.Values[(step*code+i)*n+i] = alpha
			} else if c.Rate != nil {
				o.gains.Values[(step*code+c.Rate.Position)*n+i] = float32(beta / c.Rate.Gain)
			}
		}
	}
	if g.lags > 0 {
		o.relag = nets.Dense{Matrix: nets.Zeros(g.lags+plant.Hidden.Matrix.Shape[0], g.lags), Bias: nets.Zeros(g.lags)}
	}
	return o, nil
}

func (o *observer) weights() []*nets.Weight {
	weights := append(o.plant.Weights(), o.gains)
	if o.lags > 0 {
		weights = append(weights, o.relag.Weights()...)
	}
	return weights
}

// knotLayout is where each part of a knot lies in a window's row.
type knotLayout struct{ code, over, under, dt, input, rise, lags, end int }

// A row has the code; 1 for each output if a forecast over it is wrong, and again for under it,
// which is neither in a gap and one at saturation; the step to the next knot with its input's mean
// and rise; and the guessed lags.
func (o *observer) layout() knotLayout {
	c, u := len(o.outputs), len(o.drives)
	return knotLayout{0, c, 2 * c, 3 * c, 3*c + 1, 3*c + 1 + u, 3*c + 1 + 2*u, 3*c + 1 + 2*u + o.lags}
}

// write fills sample b of a batch [length, samples, row] with the window from a knot. Past the
// end of its track, nothing is measured and time stands still.
func (o *observer) write(batch []float32, b, samples int, from knot) {
	at, t := o.layout(), o.tracks[from.track]
	value := func(s series, k int) float64 { return s[from.track][k] }
	for l := range len(batch) / (samples * at.end) {
		row, k := batch[(l*samples+b)*at.end:][:at.end], int(from.at)+l
		if clear(row); k >= t.Len() {
			continue
		}
		for j, g := range o.gauges {
			// Leaving out the distance that the forces do not feel saves a float32's digits.
			first, origin := value(o.states[j], int(from.at)), 0.0
			if period := o.coordinates[j].Period; period > 0 {
				origin = period * math.Round(first/period)
			} else if o.readings[j].idle {
				origin = first
			}
			if x := value(o.states[j], k); !math.IsNaN(x) {
				row[j] = float32(x - origin)
			}
			if x := t.Outputs.Row(k)[j]; t.doubts.Row(k)[j] <= slightDoubt {
				row[at.over+j], row[at.under+j] = truth(x < g.ceiling), truth(x > g.floor)
			}
		}
		if k+1 < t.Len() {
			row[at.dt] = float32((t.Times[k+1] - t.Times[k]) / o.unit)
		}
		for j, u := range o.drives {
			row[at.input+j], row[at.rise+j] = float32(value(u, k)), float32(t.rises.Row(k)[j]/o.inputs[j].Scale)
		}
		for j, lag := range o.states[len(o.states)-o.lags:] {
			if x := value(lag, k); !math.IsNaN(x) {
				row[at.lags+j] = float32(x)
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

// course is how a window is run: after the history, warm steps are corrected and free steps are
// not. The misses count from step counted on.
type course struct{ warm, free, counted int }

// fitted is the course cut down to what tracks of the given length allow.
func (c course) fitted(knots int) course {
	steps := max(1, knots-2)
	c.warm = min(c.warm, steps/3)
	return course{c.warm, min(c.free, steps-c.warm), min(c.counted, c.warm)}
}

// run follows a batch of windows. It gives the last state, and for each output [B, code] the sum
// of its squared misses and how many there were.
func (o *observer) run(s *nets.Scope, batch *graph.Node, c course) (state, squares, count *graph.Node) {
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
	lags := part(last, at.lags, at.end)
	if lags != nil {
		lags = graph.Add(lags, o.relag.Apply(s, nets.Join(lags, o.plant.Visible(s, code(last), input(last)))))
	}
	state = o.plant.StartWith(s, []*graph.Node{code(0), code(last)}, input(0), lags, dt(0))
	zero, n := graph.ZerosLike(code(0)), o.plant.Code
	squares, count = zero, zero
	for step := range c.warm + c.free {
		l := last + step
		var rise *graph.Node
		if o.ramps {
			rise = part(l, at.rise, at.lags)
		}
		state = o.plant.Ramp(s, state, dt(l), input(l), rise)
		over, under := part(l+1, at.over, at.under), part(l+1, at.under, at.dt)
		miss := graph.Sub(nets.Columns(state, 0, n), code(l+1))
		miss = graph.Mul(miss, graph.Where(graph.GreaterThan(miss, zero), over, under))
		if step >= c.counted {
			squares, count = graph.Add(squares, graph.Square(miss)), graph.Add(count, graph.Max(over, under))
		}
		if step < c.warm {
			state = graph.Sub(state, graph.MatMul(miss, graph.SliceAxis(s.Node(o.gains), 0, graph.AxisRange(step*n, (step+1)*n))))
		}
	}
	return state, squares, count
}

// windows is the objective whose loss is the mean over windows and outputs of cost(error), for
// the root mean square error in rulers. Any mean is weighted by the number of measurements.
func (o *observer) windows(starts []knot, samples int, c course, cost func(*graph.Node) *graph.Node) fit.Objective {
	rulers := make([]float32, len(o.gauges))
	for j, g := range o.gauges {
		rulers[j] = float32(math.Pow(o.outputs[j].Scale/g.ruler, 2))
	}
	return fit.Objective{
		Feeds: []fit.Feed{{Shape: []int{o.plant.History() + c.warm + c.free, samples, o.layout().end}}},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				o.write(slots[0].Values, b, samples, starts[rng.IntN(len(starts))])
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			_, squares, count := o.run(s, feeds[0], c)
			mean := graph.Div(graph.Mul(squares, s.Row(rulers)), graph.MaxScalar(count, 1))
			costs := cost(graph.Sqrt(graph.AddScalar(mean, math.Pow(1e-3, 2))))
			return graph.Div(graph.ReduceAllSum(graph.Mul(costs, count)), graph.MaxScalar(graph.ReduceAllSum(count), 1))
		},
	}
}

// phase trains on windows of one course. The loss is the square root of each window's error, so
// that small motions count nearly as much as large ones, and a knock counts for little.
func (o *observer) phase(warm, free, batch, steps int) fit.Phase {
	c := course{warm: warm, free: free}.fitted(longestTrack(o.tracks[:o.trainTracks]))
	starts := o.trainStarts[o.plant.History()-1]
	// Few windows would cover a track's first knots, where a step response has all its motion.
	starts = slices.Clone(starts)
	for i, start := range starts {
		if i == 0 || start.track != starts[i-1].track {
			starts = append(starts, slices.Repeat([]knot{start}, min(c.warm+c.free, o.tracks[start.track].Len())/3)...)
		}
	}
	return fit.Phase{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective {
		return o.windows(starts, samples, c, graph.Sqrt)
	}}
}

// scorer gives the typical error, in rulers, of free runs from the given pairs of knots. An error
// counts for little more once it nears 1, as chaos makes some so whatever the model.
func (o *observer) scorer(pairs []knot) (func() float64, error) {
	const samples, batches = 64, 3
	// Every structure is judged on the same knots, however many it starts from.
	starts := slices.Clone(pairs)
	for i := range starts {
		starts[i].at += int32(2 - o.plant.History())
	}
	loss, err := fit.MeanLoss(o.weights(), o.windows(starts, samples, o.exam, func(e *graph.Node) *graph.Node {
		one := graph.OnesLike(e)
		share := graph.Div(e, graph.Add(e, one))
		return graph.Sqrt(graph.Where(graph.LessThan(share, one), share, one))
	}), batches)
	return func() float64 { return math.Pow(loss(), 2) }, err
}

// learn trains the plant and gives its held-out error. A held-out piece of a few windows may miss
// all that is hard, so it then shares the verdict with free runs on the training tracks.
func (o *observer) learn(task fit.Task) (float64, error) {
	heldOut, err := o.scorer(o.examStarts)
	if err != nil {
		return 0, err
	}
	task.Weights, task.HeldOut = o.weights(), heldOut
	if o.scarce {
		seen, err := o.scorer(o.pairs)
		if err != nil {
			return 0, err
		}
		task.HeldOut = func() float64 { return (heldOut() + seen()) / 2 }
	}
	return o.job.fit(task)
}
