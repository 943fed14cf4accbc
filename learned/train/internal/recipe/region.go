package recipe

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// region is the part of the state space that training saw: a union of equal balls, after each
// coordinate has been divided by its spread. The zero region holds every state.
type region struct {
	// periods are those of the filter. An angle counts by its sine and cosine.
	periods []float64
	// gain multiplies each feature so that the balls have radius 1.
	gain    []float32
	centres *numeric.Table
}

const (
	regionBalls   = 256
	RegionSamples = 8192
	// The balls hold regionShare of the training states, and then grow by regionMargin. Their
	// radius is at least leastRadius spreads, so that a single clean run still leaves some room.
	regionShare  = 0.995
	regionMargin = 1.1
	leastRadius  = 0.4
)

// NewRegion covers the rows of states.
func NewRegion(states *numeric.Table, periods []float64) (region, error) {
	r := region{periods: periods}
	points, err := fit.Map(r.features, numeric.Thin(states, RegionSamples))
	if err != nil || points.Len() == 0 {
		return region{}, err
	}
	_, spread := numeric.Moments(points)
	// A coordinate that hardly moves must not turn its noise into distance.
	least := max(0.1*slices.Max(spread), 1e-6)
	r.gain = make([]float32, points.Width)
	for i := range r.gain {
		r.gain[i] = 1 / max(spread[i], least)
	}
	numeric.ScaleColumns(points, r.gain)

	var distances []float64
	r.centres, distances = numeric.Cluster(points, regionBalls)
	slices.Sort(distances)
	radius := max(leastRadius, regionMargin*distances[int(regionShare*float64(len(distances)-1))])
	shrink := slices.Repeat([]float32{float32(1 / radius)}, points.Width)
	numeric.ScaleColumns(r.centres, shrink)
	numeric.ScaleColumns(&numeric.Table{Width: points.Width, Floats: r.gain}, shrink)
	return r, nil
}

func (r region) features(_ *nets.Scope, states *graph.Node) *graph.Node {
	if !slices.ContainsFunc(r.periods, func(p float64) bool { return p > 0 }) {
		return states
	}
	var features []*graph.Node
	for i := range states.Shape().Dim(1) {
		x := nets.Columns(states, i, i+1)
		if i < len(r.periods) && r.periods[i] > 0 {
			angle := graph.MulScalar(x, 2*math.Pi/r.periods[i])
			x = nets.Join(graph.Sin(angle), graph.Cos(angle))
		}
		features = append(features, x)
	}
	return nets.Join(features...)
}

// distance is from a state [1, n] to the nearest centre, in radii.
func (r region) distance(s *nets.Scope, state *graph.Node) *graph.Node {
	if r.centres == nil {
		return graph.MinScalar(nets.Norm(state, 0), 0)
	}
	point := graph.Transpose(graph.Mul(r.features(s, state), s.Row(r.gain)), 0, 1)
	centres := graph.Transpose(s.Const(r.centres.Floats, r.centres.Len(), r.centres.Width), 0, 1)
	return graph.Reshape(graph.Sqrt(graph.ReduceAllMin(graph.ReduceSum(graph.Square(graph.Sub(centres, point)), 0))), 1)
}
