package nets

import "github.com/gomlx/gomlx/core/graph"

// Mapping is graph code from one batch to another.
type Mapping = func(s *Scope, x *graph.Node) *graph.Node

// Unchanged is the identity mapping.
func Unchanged(_ *Scope, x *graph.Node) *graph.Node { return x }
