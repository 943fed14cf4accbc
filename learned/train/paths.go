package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// paths are runs laid end to end, with a row of numbers for each observation: its code, or
// what the code is computed from.
type paths struct {
	rows *fit.Table
	// inputs are scaled. Their Width is 0 for an undriven system.
	inputs *fit.Table
	times  []float64
	// ends is where each unbroken stretch ends. One ends with its run, at a pause, and at a row
	// whose inputs are missing.
	ends []int
}

// longestGap is how many intervals may pass between two rows of a stretch.
const longestGap = 3.5

// newPaths lays out set's runs, given a row for each of their observations.
func newPaths(set dataset.Set, rows *fit.Table, header format.Header) *paths {
	p := &paths{rows: rows, inputs: &fit.Table{Width: len(header.Inputs)}}
	for _, run := range set.Runs {
		p.inputs.Floats = appendScaled(p.inputs.Floats, run.Inputs, header.Inputs)
		for i := 1; i <= run.Len(); i++ {
			if i == run.Len() || run.Times[i]-run.Times[i-1] > longestGap*header.Interval || slices.ContainsFunc(run.Inputs.Row(i-1), math.IsNaN) {
				p.ends = append(p.ends, len(p.times)+i)
			}
		}
		p.times = append(p.times, run.Times...)
	}
	return p
}

// with is the same paths with other rows.
func (p *paths) with(rows *fit.Table) *paths {
	return &paths{rows, p.inputs, p.times, p.ends}
}

// longest is the number of rows in the longest stretch.
func (p *paths) longest() int {
	longest, from := 0, 0
	for _, end := range p.ends {
		longest, from = max(longest, end-from), end
	}
	return longest
}

// steps is how many, of stride rows each, can follow a history in the longest stretch.
func (p *paths) steps(stride, history int) int { return (p.longest()-1)/stride + 1 - history }

// starts lists the rows that have span more rows after them in their stretch.
func (p *paths) starts(span int) []int {
	var starts []int
	from := 0
	for _, end := range p.ends {
		for i := from; i+span < end; i++ {
			starts = append(starts, i)
		}
		from = end
	}
	return starts
}

// meanInput writes the mean of the inputs over the time from row from to row to.
func (p *paths) meanInput(dst []float32, from, to int) {
	clear(dst)
	for i := from; i < to && len(dst) > 0; i++ {
		share := float32((p.times[i+1] - p.times[i]) / (p.times[to] - p.times[from]))
		for j, u := range p.inputs.Row(i) {
			dst[j] += share * u
		}
	}
}

// window is a batch of B pieces of paths, each of L rows.
type window struct {
	// rows is [L·B, width], the first row of every piece first.
	rows *graph.Node
	// dts [B, 1] and inputs [B, U] lead from each row to the next; the last are left over.
	// Inputs are nil for an undriven system.
	dts, inputs []*graph.Node
}

// freeRun starts dynamics from the codes [B, code] of the window's first rows, and gives the codes
// that they forecast for the rest.
func (w window) freeRun(s *nets.Scope, dynamics nets.Dynamics, history []*graph.Node) (forecast []*graph.Node) {
	state := dynamics.Start(s, history, w.inputs[:len(history)], w.dts[0])
	for l := len(history); l < len(w.dts); l++ {
		state = dynamics.Step(s, state, w.dts[l-1], w.inputs[l-1])
		forecast = append(forecast, nets.Columns(state, 0, history[0].Shape().Dim(1)))
	}
	return forecast
}

// windows is the objective whose loss is over random pieces of the paths. A piece has length
// rows, stride apart, and time is counted in units of the given seconds.
func (p *paths) windows(samples, length, stride int, unit float64, loss func(*nets.Scope, window) *graph.Node) fit.Objective {
	starts, width := p.starts((length-1)*stride), p.inputs.Width
	feeds := []fit.Feed{{Shape: []int{length * samples, p.rows.Width}, Table: p.rows}, {Shape: []int{length, samples, 1}}}
	if width > 0 {
		feeds = append(feeds, fit.Feed{Shape: []int{length, samples, width}})
	}
	return fit.Objective{
		Feeds: feeds,
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				start := starts[rng.IntN(len(starts))]
				for l := range length {
					at, row := l*samples+b, start+l*stride
					slots[0].Rows[at] = int32(row)
					if l == length-1 {
						break
					}
					slots[1].Values[at] = float32((p.times[row+stride] - p.times[row]) / unit)
					if width > 0 {
						p.meanInput(slots[2].Values[at*width:][:width], row, row+stride)
					}
				}
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			w := window{feeds[0], nets.Unstack(feeds[1]), make([]*graph.Node, length)}
			if width > 0 {
				w.inputs = nets.Unstack(feeds[2])
			}
			return loss(s, w)
		},
	}
}

// differenceWeights are the binomial coefficients, with alternating signs, that give a finite
// difference of the given order.
func differenceWeights(order int) []float32 {
	weights := []float32{1}
	for i := range order {
		weights = append(weights, -weights[i]*float32(order-i)/float32(i+1))
	}
	return weights
}

// differences is a sample of the rows' finite differences of an order, over a stride.
func (p *paths) differences(order, stride int) *fit.Table {
	const most = 20000
	starts, weights := spaced(p.starts(order*stride), most), differenceWeights(order)
	t := &fit.Table{Width: p.rows.Width, Floats: make([]float32, len(starts)*p.rows.Width)}
	for i, start := range starts {
		for k, weight := range weights {
			for j, x := range p.rows.Row(start + k*stride) {
				t.Row(i)[j] += weight * x
			}
		}
	}
	return t
}

// stride is how many rows one step of the dynamics should span. Where slow motion is recorded
// fast, noise swamps the acceleration between neighbouring rows. So this is the longest stride
// over which the motion turns by no more than an integrator takes with ease.
func (p *paths) stride() int {
	const easyTurn = 0.3 // radians of phase
	// Pure noise turns by √3. No stride helps where none does much better than that.
	best, least := 1, 1.0
	for stride := 1; stride <= p.longest()/12; stride += 1 + stride/8 {
		turn := typical(p.differences(2, stride)) / typical(p.differences(1, stride))
		if turn < max(least, easyTurn) {
			best, least = stride, min(least, turn)
		} else if turn > 2*least {
			break
		}
	}
	return best
}

// chooseStride is train's own, or less if the held-out stretches would then have too few steps.
func chooseStride(train, validation *paths) int {
	return max(1, min(train.stride(), validation.longest()/8))
}

// typicalDifference is the size of the rows' finite differences. It is above 0 even if nothing moves.
func (p *paths) typicalDifference(order, stride int) float64 {
	const still = 1e-6
	return max(still, typical(p.differences(order, stride)))
}
