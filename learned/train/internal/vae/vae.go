// Package vae is the variational autoencoder of Lopez and Atzberger (arXiv:2012.03448), for tables:
//
//	row ─encoder→ w ─projection→ code (+ σₑη) ─dynamics→ code ─decoder→ row (+ σ_d η)
//
// The projection holds the code on a manifold, η is standard normal noise, and the loss is RE + β·KL + γ·RR.
package vae

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/nets/projection"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

const (
	Name       = "vae"
	LinearName = "linear-vae"
)

// Autoencoder is a VAE with its dynamics.
type Autoencoder struct {
	reduction.Reduction
	design
	encoder, decoder nets.Coder
	// posterior is the noise on a code, and likelihood that on a row of features.
	posterior, likelihood nets.Gaussian
}

// design is what tells one VAE of a job from another.
type design struct {
	encoderKind, dynamicsKind, description string
	width                                  int
	settings                               Settings
	manifold                               manifold.Product
	Space                                  projection.Space
}

// on is the same design in another latent space.
func (d design) on(space LatentSpace) (design, error) {
	var err error
	if d.manifold, err = space.build(); err != nil {
		return design{}, err
	}
	d.description, d.Space = space.Description(), projection.NewSpace(d.manifold)
	return d, nil
}

// suits says why d's dynamics cannot be learned from t, if they cannot.
func (d design) suits(t *reduction.Snapshots) error {
	if d.dynamicsKind == dynamics.DecayKind && !slices.ContainsFunc(d.manifold, manifold.IsFlat) {
		return fmt.Errorf(`nothing can decay on the manifold %q: choose other dynamics, or add a factor such as "*R1"`, d.description)
	}
	return dynamics.CheckInputs(d.dynamicsKind, len(t.Header.Inputs))
}

// errTooShort is the error for recordings that leave a kind of dynamics nothing to predict.
var errTooShort = errors.New("the recordings are too short for these dynamics: each held-out piece must be longer than the history that they need")

func newVAE(j *recipe.Job, t *reduction.Snapshots, d design) (*Autoencoder, error) {
	if err := d.suits(t); err != nil {
		return nil, err
	}
	v := &Autoencoder{design: d}
	v.Reduction = reduction.Reduction{
		Snapshots: t, EncoderName: d.encoderKind, DynamicsName: d.dynamicsKind, ManifoldName: d.description,
		Code: d.Space.Ambient(), Curved: !manifold.IsFlat(d.manifold), Stride: 1,
		Encode: func(s *nets.Scope, rows *graph.Node) *graph.Node { return v.Space.Code(s, v.encoder.Apply(s, rows)) },
		Decode: func(s *nets.Scope, codes *graph.Node) *graph.Node {
			return v.decoder.Apply(s, v.Space.Standard(s, codes))
		},
	}
	v.buildCoders(j)
	if t.Moving {
		v.Stride = sequence.ChooseStride(t.Train, t.Validation)
		v.buildDynamics(j, t.Train)
		if min(v.Reach(t.Train, 1), v.Reach(t.Validation, 1)) < 1 {
			return nil, errTooShort
		}
	}
	return v, nil
}

func (v *Autoencoder) buildCoders(j *recipe.Job) {
	const hiddenWidth, hiddenLayers = 64, 3
	width := v.Train.Rows.Width
	hidden, shortcut := v.settings.Layers, len(v.settings.Layers) == 0
	if v.encoderKind == LinearName {
		hidden, shortcut = nil, true
	} else if shortcut {
		hidden = slices.Repeat([]int{hiddenWidth}, hiddenLayers)
	}
	bend := nets.Activations[cmp.Or(v.settings.Activation, "silu")]
	v.encoder = nets.NewCoder(j.Rand, width, v.Code, shortcut, hidden, bend)
	v.decoder = nets.NewCoder(j.Rand, v.Code, width, shortcut, hidden, bend)

	// Prediction orders the codes, and so does a manifold. With neither, only noise can.
	encoderSigma, decoderSigma := 0.004, 0.01
	if !v.Moving {
		decoderSigma = 0.05
		if manifold.IsFlat(v.manifold) {
			encoderSigma = 0.02
		}
	}
	v.posterior = nets.NewGaussian(slices.Repeat([]float64{cmp.Or(v.settings.EncoderSigma, encoderSigma)}, v.Code))
	var sigmas []float64
	for _, c := range v.Angles().Channels() {
		sigmas = append(sigmas, cmp.Or(v.settings.DecoderSigma/c.Scale, decoderSigma))
	}
	v.likelihood = nets.NewGaussian(sigmas)
}

// buildDynamics starts dynamics that suit the pace of p.
func (v *Autoencoder) buildDynamics(j *recipe.Job, p *sequence.Paths) {
	const width, depth = 64, 2
	motion := p.Motion(v.Stride, cmp.Or(v.width, width), depth)
	motion.Code, motion.Whole = v.Code, v.dynamicsKind == dynamics.NeuralODEKind
	inner := dynamics.Kinds[v.dynamicsKind].New(j.Rand, motion)
	if decay, ok := inner.(*dynamics.Decay); ok && v.settings.Decay > 0 {
		decay.Fix(v.settings.Decay * v.Unit())
	}
	v.Dynamics = dynamics.Constrain(inner, v.Space)
}

func (v *Autoencoder) weights() []*nets.Weight {
	weights := slices.Concat(v.encoder.Weights(), v.decoder.Weights())
	if v.Dynamics != nil {
		weights = append(weights, v.Dynamics.Weights()...)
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
func (v *Autoencoder) learn(j *recipe.Job, stage string, share float64, checkpoint func(done float64)) error {
	horizon := v.Reach(v.Train, cmp.Or(v.settings.Horizon, defaultHorizon))
	heldOut, err := v.HeldOut(v.weights(), horizon, nets.Unchanged)
	if err != nil {
		return err
	}
	steps := int(share * vaeSteps)
	// Short runs learn the motion cheaply. Long ones then teach it not to drift from the codes that it knows.
	phases := []fit.Phase{v.phase(min(horizon, 4), steps/2), v.phase(min(horizon, 12), steps/4), v.phase(horizon, steps/4)}
	j.Preview(v.Current)
	_, err = j.Fit(fit.Task{
		Stage: stage, Cost: share * vaeCost, Weights: v.weights(), Rate: 3e-3, Phases: phases, HeldOut: heldOut, Checkpoint: checkpoint,
	})
	return err
}

// phase trains on free runs of horizon steps.
func (v *Autoencoder) phase(horizon, steps int) fit.Phase {
	length := v.History() + horizon
	return fit.Phase{Steps: steps, Batch: 8 * max(1, vaeRows/8/length), Objective: func(samples int) fit.Objective {
		return v.objective(samples, length)
	}}
}
