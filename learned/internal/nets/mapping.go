package nets

import "github.com/gomlx/gomlx/core/graph"

// Mapping is graph code from one batch to another.
type Mapping = func(s *Scope, x *graph.Node) *graph.Node

// Unchanged is the identity mapping.
func Unchanged(_ *Scope, x *graph.Node) *graph.Node { return x }

// Driven is graph code from a batch of states, and their inputs or nil, to another batch.
type Driven = func(s *Scope, state, input *graph.Node) *graph.Node

// FeedThrough is u·D for a matrix D [inputs, code]. It is nil if D is.
func FeedThrough(d *Weight) Driven {
	if d == nil {
		return nil
	}
	return func(s *Scope, _, input *graph.Node) *graph.Node { return graph.MatMul(input, s.Node(d)) }
}
