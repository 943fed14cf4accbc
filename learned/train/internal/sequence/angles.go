package sequence

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
)

// Angles takes the jump out of the channels that wrap, for networks that know nothing of angles.
// With r the radians in a scaled unit, such a channel x gives two features:
//
//	sin(r·x)/r in its own place, and (cos(r·x) − 1)/r after all the channels.
//
// So a small swing keeps its scale. Every other channel is its own feature.
type Angles []format.Channel

// Channels gives, for each feature, the channel that it comes from.
func (a Angles) Channels() []format.Channel {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(a), func(c format.Channel) bool { return !c.Wraps }))
}

// replace is the first len(a) columns of x, with what f makes of each angle in its place.
func (a Angles) replace(x *graph.Node, f func(column *graph.Node, radians float64) *graph.Node) *graph.Node {
	var parts []*graph.Node
	from := 0
	for i, c := range a {
		if !c.Wraps {
			continue
		}
		if from < i {
			parts = append(parts, nets.Columns(x, from, i))
		}
		parts, from = append(parts, f(nets.Columns(x, i, i+1), 2*math.Pi*c.Scale/c.Period)), i+1
	}
	if from < len(a) {
		parts = append(parts, nets.Columns(x, from, len(a)))
	}
	return nets.Join(parts...)
}

// Features maps scaled rows to their features.
func (a Angles) Features(_ *nets.Scope, rows *graph.Node) *graph.Node {
	var cosines []*graph.Node
	sines := a.replace(rows, func(x *graph.Node, r float64) *graph.Node {
		angle := graph.MulScalar(x, r)
		cosines = append(cosines, graph.DivScalar(graph.AddScalar(graph.Cos(angle), -1), r))
		return graph.DivScalar(graph.Sin(angle), r)
	})
	return nets.Join(append([]*graph.Node{sines}, cosines...)...)
}

// Rows undoes Features.
func (a Angles) Rows(_ *nets.Scope, features *graph.Node) *graph.Node {
	next := len(a)
	return a.replace(features, func(sine *graph.Node, r float64) *graph.Node {
		next++
		return graph.DivScalar(graph.Atan2(sine, graph.AddScalar(nets.Columns(features, next-1, next), 1/r)), r)
	})
}
