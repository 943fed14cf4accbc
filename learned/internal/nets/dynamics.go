package nets

import "github.com/gomlx/gomlx/core/graph"

// Dynamics moves a latent state through time. A state begins with the code of the observation
// that it stands for.
//
// Time is counted in a unit that training picks, about one integrator step long. A dt is [B, 1]
// or [1, 1]. An input is [B, U] and is held through its step; it is nil for an undriven system.
type Dynamics interface {
	// Weights lists what training changes.
	Weights() []*Weight
	// History is how many codes Start takes.
	History() int
	// Start is the state at the last of codes, which are [B, code], oldest first and dt apart.
	// inputs has the input that follows each code.
	Start(s *Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node
	// Step is the state dt later.
	Step(s *Scope, state, dt, input *graph.Node) *graph.Node
}
