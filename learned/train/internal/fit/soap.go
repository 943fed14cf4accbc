package fit

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// The optimizer is SOAP (Vyas et al., arXiv:2409.11321): Adam, run in the eigenvectors of the
// running means of G·Gᵀ and Gᵀ·G, where G is the gradient of a weight seen as a matrix with the
// weight's last axis as its columns. Small networks reach far smaller errors with it than with
// Adam in the same time. A side that is too long to be worth rotating is left as it is, so a
// vector gets plain Adam.
const (
	momentumDecay   = 0.95
	varianceDecay   = 0.99
	covarianceDecay = 0.99
	// clipRatio bounds the length of a gradient, as a multiple of its running mean.
	clipRatio    = 3
	longestBasis = 256
)

// The arrays that the optimizer keeps for a weight. Each rotated side adds its covariance and
// then its basis, whose rows are the eigenvectors.
const (
	valuesArray = iota
	momentumArray
	varianceArray
	lengthArray
	sideArrays
)

// The settings of one update, which reach the graph as a vector.
const (
	rateSetting = iota
	shrinkSetting
	momentumSetting // the weight of the new gradient in each running mean
	varianceSetting
	covarianceSetting
	settingCount
)

// settingsAt gives the settings of update number step, counted from 0. The running means start
// out as plain means, which takes the place of Adam's bias correction.
func settingsAt(step int, rate, decay float64) []float32 {
	fresh := func(decay float64) float32 { return float32((1 - decay) / (1 - math.Pow(decay, float64(step+1)))) }
	return []float32{float32(rate), float32(1 - rate*decay), fresh(momentumDecay), fresh(varianceDecay), fresh(covarianceDecay)}
}

// soap is the optimizer's memory of one weight.
type soap struct {
	rows, columns int
	// sides lists the axes of the matrix that are rotated.
	sides  []int
	arrays []*nets.Weight
}

func newSoap(w *nets.Weight) *soap {
	o := &soap{columns: 1}
	if len(w.Shape) > 1 {
		o.columns = w.Shape[len(w.Shape)-1]
	}
	o.rows = len(w.Values) / o.columns
	o.arrays = []*nets.Weight{w, nets.Zeros(o.rows, o.columns), nets.Zeros(o.rows, o.columns), nets.Zeros(1, 1)}
	for side, n := range []int{o.rows, o.columns} {
		if len(w.Shape) == 1 || n == 1 || n > longestBasis {
			continue
		}
		o.sides = append(o.sides, side)
		o.arrays = append(o.arrays, nets.Zeros(n, n), nets.Identity(n))
	}
	return o
}

// changing lists the arrays for which update gives new values: all but the bases.
func (o *soap) changing() []*nets.Weight {
	arrays := slices.Clone(o.arrays[:sideArrays])
	for i := range o.sides {
		arrays = append(arrays, o.arrays[sideArrays+2*i])
	}
	return arrays
}

// cost is the work of an update, in multiplications.
func (o *soap) cost() int {
	cost := 100
	for _, side := range o.sides {
		cost += 4 * []int{o.rows, o.columns}[side]
	}
	return cost * o.rows * o.columns
}

// update is the changing arrays after one step.
func (o *soap) update(s *nets.Scope, gradient, settings *graph.Node) []*graph.Node {
	setting := func(i int) *graph.Node { return graph.Reshape(nets.Columns(settings, i, i+1), 1, 1) }
	blend := func(array int, fresh *graph.Node, share int) *graph.Node {
		mean := s.Node(o.arrays[array])
		return graph.Add(mean, graph.Mul(setting(share), graph.Sub(fresh, mean)))
	}
	// rotate takes x into the bases, or with back = 1 out of them.
	rotate := func(x *graph.Node, back int) *graph.Node {
		for i, side := range o.sides {
			basis := s.Node(o.arrays[sideArrays+2*i+1])
			if side == 0 {
				x = contract(basis, 1-back, x, 0)
			} else {
				x = contract(x, 1, basis, 1-back)
			}
		}
		return x
	}

	g := graph.Reshape(gradient, o.rows, o.columns)
	length := graph.Reshape(nets.Norm(graph.Reshape(g, 1, -1), 1e-15), 1, 1)
	meanLength := blend(lengthArray, length, varianceSetting)
	g = graph.Mul(g, graph.MinScalar(graph.Div(graph.MulScalar(meanLength, clipRatio), length), 1))

	momentum := blend(momentumArray, g, momentumSetting)
	variance := blend(varianceArray, graph.Square(rotate(g, 0)), varianceSetting)
	// The floor keeps rounding errors, in directions that have no gradient, from becoming steps.
	floor := graph.MulScalar(meanLength, 1e-7)
	scaled := graph.Div(rotate(momentum, 0), graph.Add(graph.Sqrt(variance), floor))
	// A new basis can move momentum to where the variance has not yet caught up with it.
	direction := rotate(graph.ClipScalar(scaled, -2, 2), 1)

	weight := o.arrays[valuesArray]
	values := graph.Reshape(s.Node(weight), o.rows, o.columns)
	if len(weight.Shape) > 1 {
		values = graph.Mul(values, setting(shrinkSetting))
	}
	values = graph.Sub(values, graph.Mul(setting(rateSetting), direction))

	next := []*graph.Node{graph.Reshape(values, weight.Shape...), momentum, variance, meanLength}
	for i, side := range o.sides {
		next = append(next, blend(sideArrays+2*i, contract(g, 1-side, g, 1-side), covarianceSetting))
	}
	return next
}

// contract is the product of two matrices along the given axis of each.
func contract(a *graph.Node, aAxis int, b *graph.Node, bAxis int) *graph.Node {
	return graph.Dot(a, b).General([]int{aAxis}, nil, []int{bAxis}, nil)
}

// refresh moves each basis towards the eigenvectors of its covariance.
func (o *soap) refresh() {
	for i := range o.sides {
		iterateBasis(o.arrays[sideArrays+2*i+1], o.arrays[sideArrays+2*i])
	}
}

// refreshDue says whether to refresh the bases after a step. They change fastest at first.
func refreshDue(step int) bool {
	switch {
	case step < 40:
		return step%4 == 0
	case step < 1000:
		return step%20 == 0
	default:
		return step%50 == 0
	}
}
