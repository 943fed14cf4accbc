package vae

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
)

// Options are all the settings of a VAE. The zero value of each is its default.
type Options struct {
	// Encoder is [Name] or [LinearName], and Dynamics a key of [dynamics.Kinds] or [dynamics.None].
	Encoder, Dynamics string
	// Width is that of the dynamics network's hidden layers.
	Width int
	LatentSpace
	Settings
}

// LatentSpace says where codes lie. By default that is Rⁿ, with n chosen on validation data.
type LatentSpace struct {
	// Latent is the n of Rⁿ, or the rank of a DMD.
	Latent int `toml:"latent"`
	// Manifold is a description for [manifold.Parse], such as "torus" or "circle*R2".
	Manifold string `toml:"manifold"`
	// Cloud names the table of points that "cloud" stands for in Manifold, which is then "cloud" by
	// default. The caller reads it into CloudPoints. CloudDimension is by default found from the points.
	Cloud          string      `toml:"cloud"`
	CloudPoints    [][]float64 `toml:"-"`
	CloudDimension int         `toml:"cloud_dimension"`
}

// Settings holds the settings of a variational autoencoder, whose loss is RE + β·KL + γ·RR.
// The zero value of each is its default.
type Settings struct {
	// Beta is by default 1, and Gamma 0.5.
	Beta  *float64 `toml:"beta"`
	Gamma *float64 `toml:"gamma"`
	// EncoderSigma and PriorSigma are standard deviations of a code, and DecoderSigma that of an
	// output, in its own units. With LearnVariances the encoder's and decoder's are only starting values.
	EncoderSigma   float64 `toml:"encoder_sigma"`
	DecoderSigma   float64 `toml:"decoder_sigma"`
	PriorSigma     float64 `toml:"prior_sigma"`
	LearnVariances bool    `toml:"learn_variances"`
	// Layers are the hidden widths of a plain encoder and decoder. The default networks also have a
	// linear shortcut. Activation is by default "silu".
	Layers     []int  `toml:"layers"`
	Activation string `toml:"activation"`
	// Decay is λ₀ of the dynamics "decay", per second. By default it is learned.
	Decay float64 `toml:"decay"`
	// Horizon is the most steps ahead that RE looks.
	Horizon int `toml:"horizon"`
	// Stiffness weighs a penalty that draws the decoder towards a linear map, so that it follows less noise.
	Stiffness float64 `toml:"stiffness"`
	// Jitter is the most noise that the encoder learns to see through, as a share of the data's spread.
	Jitter float64 `toml:"jitter"`
}

const (
	maxLayers = 8
	maxJitter = 10
	// maxSetting bounds the settings that have no natural limit, well within a float32's square root.
	maxSetting = 1e15
)

// Description is the manifold's, or empty where training is to choose the n of Rⁿ.
func (l LatentSpace) Description() string {
	switch {
	case l.Manifold != "":
		return l.Manifold
	case l.HasCloud():
		return manifold.CloudName
	case l.Latent > 0:
		return reduction.FlatSpace(l.Latent)
	}
	return ""
}

// HasCloud reports whether a cloud is named or given.
func (l LatentSpace) HasCloud() bool { return l.Cloud != "" || l.CloudPoints != nil }

// Check reports the first setting that cannot be used.
func (l LatentSpace) Check() error {
	err := cmp.Or(recipe.Within("latent", l.Latent, manifold.MaxAmbient), recipe.Within("cloud_dimension", l.CloudDimension, manifold.MaxChartDim))
	if err != nil || l.Description() == "" {
		return err
	}
	// Fitting the cloud is slow, so a circle stands in for it.
	m, err := manifold.Parse(l.Description(), manifold.Sphere(1))
	switch usesCloud := slices.Contains(manifold.Factors(l.Description()), manifold.CloudName); {
	case err != nil:
		return err
	case usesCloud && !l.HasCloud():
		return errors.New(`manifold has a cloud: name its table of points, as in cloud = "points.csv"`)
	case !usesCloud && l.HasCloud():
		return fmt.Errorf(`cloud is given, but the manifold is %q: make it "cloud", or a product such as "cloud*R1"`, l.Manifold)
	case !usesCloud && l.Latent > 0 && l.Latent != m.Ambient():
		return fmt.Errorf("latent is %d, but the manifold %q has %d coordinates: leave latent out", l.Latent, l.Manifold, m.Ambient())
	}
	return nil
}

// build makes the manifold, which must have a description.
func (l LatentSpace) build() (manifold.Product, error) {
	if !l.HasCloud() {
		return manifold.Parse(l.Description(), nil)
	}
	name := cmp.Or(l.Cloud, "cloud")
	cloud, err := manifold.NewCloud(l.CloudPoints, l.CloudDimension)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	m, err := manifold.Parse(l.Description(), cloud)
	if err == nil && l.Latent > 0 && l.Latent != m.Ambient() {
		return nil, fmt.Errorf("%s: its points give codes of dimension %d, but latent is %d", name, m.Ambient(), l.Latent)
	}
	return m, err
}

func (v Settings) beta() float64 { return recipe.Or(v.Beta, 1) }

func (v Settings) gamma() float64 { return recipe.Or(v.Gamma, 0.5) }

// Check reports the first setting that cannot be used.
func (v Settings) Check() error {
	if len(v.Layers) > maxLayers || slices.ContainsFunc(v.Layers, func(n int) bool { return n < 1 || n > recipe.MaxWidth }) {
		return fmt.Errorf("layers is %v: give up to %d widths, each from 1 to %d", v.Layers, maxLayers, recipe.MaxWidth)
	}
	return cmp.Or(
		recipe.Within("beta", v.beta(), maxSetting),
		recipe.Within("gamma", v.gamma(), maxSetting),
		recipe.Within("encoder_sigma", v.EncoderSigma, maxSetting),
		recipe.Within("decoder_sigma", v.DecoderSigma, maxSetting),
		recipe.Within("prior_sigma", v.PriorSigma, maxSetting),
		recipe.Within("decay", v.Decay, maxSetting),
		recipe.Within("horizon", v.Horizon, recipe.MaxHorizon),
		recipe.Within("stiffness", v.Stiffness, maxSetting),
		recipe.Within("jitter", v.Jitter, maxJitter),
		recipe.OneOf("activation", v.Activation, slices.Sorted(maps.Keys(nets.Activations))),
	)
}

// Uses declares the settings that a VAE reads, of rows that have times or of those in no order.
func (o Options) Uses(timed bool) recipe.Uses {
	u := recipe.Uses{
		Dynamics: append(dynamics.OfCodes(), dynamics.None),
		Keys:     []string{"latent", "manifold", "cloud", "beta", "gamma", "encoder_sigma", "decoder_sigma", "prior_sigma", "learn_variances", "jitter"},
	}
	u.Add(o.HasCloud(), "cloud_dimension")
	u.Add(o.Encoder != LinearName, "layers", "activation", "stiffness")
	if timed && o.Dynamics != dynamics.None {
		u.Add(true, "horizon")
		u.Add(slices.Contains(o.kinds(), dynamics.DecayKind), "decay")
		u.Add(slices.ContainsFunc(o.kinds(), func(kind string) bool { return dynamics.Kinds[kind].Network }), "width")
	}
	return u
}

// kinds are the candidates for the dynamics of rows that move, simplest first.
func (o Options) kinds() []string {
	switch {
	case o.Dynamics != "":
		return []string{o.Dynamics}
	case o.Decay > 0:
		return []string{dynamics.DecayKind}
	}
	return []string{dynamics.DecayKind, dynamics.LinearKind, dynamics.NeuralODEKind, dynamics.SecondOrderKind}
}
