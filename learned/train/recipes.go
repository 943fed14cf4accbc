package train

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/nets"
)

// recipe trains one kind of encoder, with its decoder and dynamics.
type recipe func(j *job) (*draft, error)

// encoders has a row for each value of Model.Encoder: its recipes for tables and for frames,
// either of which may be nil.
var encoders = map[string]struct{ tables, frames recipe }{
	cpaeEncoder: {frames: fitCpAE},
	noEncoder:   {tables: fitStates},

	vaeEncoder:       {tables: fitVAE(vaeEncoder), frames: fitCpAE},
	linearVAEEncoder: {tables: fitVAE(linearVAEEncoder)},
	dmdEncoder:       {tables: fitDMD},
	fieldEncoder:     {tables: fitField},

	flatCpAEEncoder: {frames: fitFlat(flatCpAEEncoder)},
	cnnEncoder:      {frames: fitFlat(cnnEncoder)},
}

// dynamicsKinds has a row for each value of Model.Dynamics. All but the hybrid scheme work on any code.
var dynamicsKinds = map[string]func(*rand.Rand, nets.Motion) nets.Dynamics{
	secondOrder:    func(rng *rand.Rand, m nets.Motion) nets.Dynamics { return nets.NewSecondOrder(rng, m) },
	decayDynamics:  func(_ *rand.Rand, m nets.Motion) nets.Dynamics { return nets.NewDecay(m) },
	linearDynamics: func(rng *rand.Rand, m nets.Motion) nets.Dynamics { return nets.NewLinear(rng, m) },

	neuralODEDynamics: func(rng *rand.Rand, m nets.Motion) nets.Dynamics { return nets.NewNeuralODE(rng, m) },
	hnnDynamics:       nets.WithRates(nets.NewHNN),
	sympNetDynamics:   nets.WithRates(nets.NewSympNet),
	hybridDynamics:    func(rng *rand.Rand, m nets.Motion) nets.Dynamics { return nets.NewHybrid(rng, m) },
}

const secondOrder = "second-order"

// defaultEncoder is the encoder for data whose model names none.
func defaultEncoder(model Model, data dataset.Set) string {
	switch {
	case !data.HasFrames():
		return cmp.Or(snapshotEncoder(model, data), noEncoder)
	case model.Dynamics == hybridDynamics:
		return cnnEncoder
	case model.description() != "":
		return vaeEncoder
	}
	return cpaeEncoder
}

func recipeFor(model Model, data dataset.Set) (recipe, error) {
	name := cmp.Or(model.Encoder, defaultEncoder(model, data))
	chosen, kind := encoders[name].tables, "tables"
	if data.HasFrames() {
		chosen, kind = encoders[name].frames, "frames"
	}
	if chosen == nil {
		return nil, fmt.Errorf("encoder %q does not learn from %s: leave it out for the default", name, kind)
	}
	if model.Dynamics == NoDynamics && (data.HasFrames() || name == noEncoder) {
		return nil, fmt.Errorf("dynamics is %q, which only a VAE of tables can do without", NoDynamics)
	}
	if model.Dynamics == decayDynamics && len(data.Inputs) > 0 {
		return nil, errDrivenDecay
	}
	if (name == noEncoder || name == cpaeEncoder) && model.description() != "" {
		return nil, fmt.Errorf("encoder %q has no latent space to choose: leave out latent, manifold and cloud, or choose %q", name, vaeEncoder)
	}
	if !data.HasFrames() && (model.Keypoints > 0 || model.FilterPenalty != nil || model.JitterPenalty != nil) {
		return nil, errors.New("keypoints, filter_penalty and jitter_penalty are for frames, and these recordings are tables")
	}
	return chosen, cmp.Or(model.VAE.checkUse(name), model.checkFlatUse(name))
}
