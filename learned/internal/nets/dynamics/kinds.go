package dynamics

import (
	"errors"
	"math/rand/v2"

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

// Kinds has a row for each value of Model.Dynamics. All but the hybrid scheme work on any code.
var Kinds = map[string]func(*rand.Rand, Motion) nets.Dynamics{
	SecondOrderKind: func(rng *rand.Rand, m Motion) nets.Dynamics { return NewSecondOrder(rng, m) },
	DecayKind:       func(_ *rand.Rand, m Motion) nets.Dynamics { return NewDecay(m) },
	LinearKind:      func(rng *rand.Rand, m Motion) nets.Dynamics { return NewLinear(rng, m) },

	NeuralODEKind: func(rng *rand.Rand, m Motion) nets.Dynamics { return NewNeuralODE(rng, m) },
	HNNKind:       WithRates(NewHNN),
	SympNetKind:   WithRates(NewSympNet),
	HybridKind:    func(rng *rand.Rand, m Motion) nets.Dynamics { return NewHybrid(rng, m) },
}

var ErrDrivenDecay = errors.New(`the dynamics "decay" take no inputs: choose others, or leave the inputs out`)

// None is the value of Model.Dynamics for an autoencoder alone.
const None = "none"
