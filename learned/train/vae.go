package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

const (
	vaeEncoder       = "vae"
	linearVAEEncoder = "linear-vae"
	decayDynamics    = "decay"
	linearDynamics   = "linear"
)

// vae is the variational autoencoder of Lopez and Atzberger (2021), for tables:
//
//	row ─encoder→ w ─projection→ code (+ σₑη) ─dynamics→ code ─decoder→ row (+ σ_d η)
type vae struct {
	reduction
	design
	settings         VAE
	encoder, decoder nets.Coder
	// posterior is the noise on a code, and likelihood that on a row of features.
	posterior, likelihood nets.Gaussian
}

// design is what tells one VAE of a job from another.
type design struct {
	encoderKind, dynamicsKind, description string
	manifold                               manifold.Product
	space                                  nets.Space
}

// on is the same design in another latent space.
func (d design) on(space LatentSpace) (design, error) {
	var err error
	if d.manifold, err = space.build(); err != nil {
		return design{}, err
	}
	d.description, d.space = space.description(), nets.NewSpace(d.manifold)
	return d, nil
}

// suits says why d's dynamics cannot be learned from t, if they cannot.
func (d design) suits(t *snapshots) error {
	switch {
	case d.dynamicsKind != decayDynamics:
		return nil
	case len(t.header.Inputs) > 0:
		return errDrivenDecay
	case !slices.ContainsFunc(d.manifold, manifold.IsFlat):
		return fmt.Errorf(`nothing can decay on the manifold %q: choose other dynamics, or add a factor such as "*R1"`, d.description)
	}
	return nil
}

var errDrivenDecay = errors.New(`the dynamics "decay" take no inputs: choose others, or leave the inputs out`)

// errTooShort is the error for recordings that leave a kind of dynamics nothing to predict.
var errTooShort = errors.New("the recordings are too short for these dynamics: each held-out piece must be longer than the history that they need")

func newVAE(j *job, t *snapshots, d design) (*vae, error) {
	if err := d.suits(t); err != nil {
		return nil, err
	}
	v := &vae{design: d, settings: j.model.VAE}
	v.reduction = reduction{
		snapshots: t, encoderName: d.encoderKind, dynamicsName: d.dynamicsKind, manifoldName: d.description,
		code: d.space.Ambient(), stride: 1,
		encode: func(s *nets.Scope, rows *graph.Node) *graph.Node { return v.space.Code(s, v.encoder.Apply(s, rows)) },
		decode: func(s *nets.Scope, codes *graph.Node) *graph.Node {
			return v.decoder.Apply(s, v.space.Standard(s, codes))
		},
	}
	v.buildCoders(j)
	if t.moving {
		v.stride = chooseStride(t.train, t.validation)
		v.buildDynamics(j, t.train)
		if min(v.reach(t.train, 1), v.reach(t.validation, 1)) < 1 {
			return nil, errTooShort
		}
	}
	return v, nil
}

func (v *vae) buildCoders(j *job) {
	const hiddenWidth, hiddenLayers = 64, 3
	width := v.train.rows.Width
	hidden, shortcut := v.settings.Layers, len(v.settings.Layers) == 0
	if v.encoderKind == linearVAEEncoder {
		hidden, shortcut = nil, true
	} else if shortcut {
		hidden = slices.Repeat([]int{hiddenWidth}, hiddenLayers)
	}
	bend := nets.Activations[cmp.Or(v.settings.Activation, "silu")]
	v.encoder = nets.NewCoder(j.rng, width, v.code, shortcut, hidden, bend)
	v.decoder = nets.NewCoder(j.rng, v.code, width, shortcut, hidden, bend)

	// Prediction orders the codes, and so does a manifold. With neither, only noise can.
	encoderSigma, decoderSigma := 0.004, 0.01
	if !v.moving {
		decoderSigma = 0.05
		if manifold.IsFlat(v.manifold) {
			encoderSigma = 0.02
		}
	}
	v.posterior = nets.NewGaussian(slices.Repeat([]float64{cmp.Or(v.settings.EncoderSigma, encoderSigma)}, v.code))
	sigmas := v.units()
	for i, unit := range sigmas {
		sigmas[i] = cmp.Or(v.settings.DecoderSigma/unit, decoderSigma)
	}
	v.likelihood = nets.NewGaussian(sigmas)
}

// buildDynamics starts dynamics that suit the pace of p.
func (v *vae) buildDynamics(j *job, p *paths) {
	const width, depth = 64, 2
	dynamics := dynamicsKinds[v.dynamicsKind](j.rng, nets.Motion{
		Code: v.code, Inputs: len(v.header.Inputs), Pace: p.typicalDifference(1, v.stride),
		Width: cmp.Or(j.model.Width, width), Depth: depth, Whole: v.dynamicsKind == neuralODEDynamics,
	})
	if decay, ok := dynamics.(*nets.Decay); ok && v.settings.Decay > 0 {
		decay.Fix(v.settings.Decay * v.unit())
	}
	v.dynamics = nets.Constrain(dynamics, v.space)
}

func (v *vae) weights() []*nets.Weight {
	weights := slices.Concat(v.encoder.Weights(), v.decoder.Weights())
	if v.dynamics != nil {
		weights = append(weights, v.dynamics.Weights()...)
	}
	if v.settings.LearnVariances {
		weights = append(weights, v.posterior.LogSigma, v.likelihood.LogSigma)
	}
	return weights
}

const (
	// vaeSteps is the length of a full training, and vaeCost its seconds.
	vaeSteps = 10_000
	vaeCost  = 6.0
	// vaeRows is about how many rows a step of training encodes.
	vaeRows        = 256
	defaultHorizon = 30
)

// learn trains for a share of the full number of steps. checkpoint may be nil.
func (v *vae) learn(j *job, stage string, share float64, checkpoint func(done float64)) error {
	horizon := v.reach(v.train, cmp.Or(v.settings.Horizon, defaultHorizon))
	heldOut, err := v.heldOut(v.weights(), horizon, identity)
	if err != nil {
		return err
	}
	steps := int(share * vaeSteps)
	// Short runs learn the motion cheaply. Long ones then teach it not to drift from the codes that it knows.
	phases := []fit.Phase{v.phase(min(horizon, 4), steps/2), v.phase(min(horizon, 12), steps/4), v.phase(horizon, steps/4)}
	j.sketch = v.draft
	_, err = j.fit(fit.Task{
		Stage: stage, Cost: share * vaeCost, Weights: v.weights(), Rate: 3e-3, Phases: phases, HeldOut: heldOut, Checkpoint: checkpoint,
	})
	return err
}

// phase trains on free runs of horizon steps.
func (v *vae) phase(horizon, steps int) fit.Phase {
	length := v.history() + horizon
	return fit.Phase{Steps: steps, Batch: 8 * max(1, vaeRows/8/length), Objective: func(samples int) fit.Objective {
		return v.objective(samples, length)
	}}
}

// checkpoints passes a task's checkpoints on to the job's caller. It is nil if the caller wants none.
func (j *job) checkpoints(current func() *draft) func(done float64) {
	if j.options.Checkpoint == nil {
		return nil
	}
	return func(done float64) {
		j.options.Checkpoint(done, func() (*learned.Model, error) { return current().model() })
	}
}
