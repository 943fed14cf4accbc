package dynamics

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/doppel/doppel/learned/internal/nets"
)

// The names of the kinds of dynamics.
const (
	SecondOrderKind = "second-order"
	DecayKind       = "decay"
	LinearKind      = "linear"
	NeuralODEKind   = "neural-ode"
	HNNKind         = "hnn"
	SympNetKind     = "sympnet"
	HybridKind      = "hybrid"
)

// None is the name that stands for an autoencoder alone.
const None = "none"

// Kind is what training needs to know of a kind of dynamics.
type Kind struct {
	New func(*rand.Rand, Motion) nets.Dynamics
	// Network says that it has hidden layers, whose width can be set.
	Network bool
	// OfFrames says that it steps from each frame to the next, by way of the picture. The others
	// work on any code, with any dt.
	OfFrames bool
}

// Kinds has a row for each name.
var Kinds = map[string]Kind{
	SecondOrderKind: {New: asDynamics(NewSecondOrder), Network: true},
	DecayKind:       {New: func(_ *rand.Rand, m Motion) nets.Dynamics { return NewDecay(m) }},
	LinearKind:      {New: asDynamics(NewLinear)},
	NeuralODEKind:   {New: asDynamics(NewNeuralODE), Network: true},
	HNNKind:         {New: WithRates(NewHNN), Network: true},
	SympNetKind:     {New: WithRates(NewSympNet), Network: true},
	HybridKind:      {New: asDynamics(NewHybrid), Network: true, OfFrames: true},
}

func asDynamics[D nets.Dynamics](build func(*rand.Rand, Motion) D) func(*rand.Rand, Motion) nets.Dynamics {
	return func(rng *rand.Rand, m Motion) nets.Dynamics { return build(rng, m) }
}

// OfCodes lists the kinds that work on any code.
func OfCodes() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(Kinds)), func(name string) bool { return Kinds[name].OfFrames })
}

// ErrDrivenDecay is the error for decay that is asked to take inputs.
var ErrDrivenDecay = errors.New(`the dynamics "decay" take no inputs: choose others, or leave the inputs out`)

// CheckInputs refuses a kind that cannot take so many inputs.
func CheckInputs(kind string, inputs int) error {
	if kind == DecayKind && inputs > 0 {
		return ErrDrivenDecay
	}
	return nil
}
