package convae

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// The encoders of frames that read their code out of a flattened map.
const (
	// CpAEName is the CpAE as Zhu, Pan and Li published it.
	CpAEName = "flat-cpae"
	// PlainName is a plain convolutional autoencoder.
	PlainName = "cnn"
)

// Options are all the settings of a convolutional autoencoder. The zero value of each is its default.
type Options struct {
	// Encoder is [CpAEName] or [PlainName].
	Encoder string
	// Dynamics is a key of [dynamics.Kinds]. Width is that of its network, and Horizon the steps in its longest rollouts.
	Dynamics       string
	Width, Horizon int
	// Latent is the length of a code.
	Latent int
	// FilterPenalty is λ, and JitterPenalty weighs the roughness of the code's path.
	FilterPenalty, JitterPenalty *float64
	Flat
	// Journal, if set, keeps the place of the autoencoder and not of the dynamics, so that trainings
	// that differ just in those can share that work.
	Journal *fit.Journal
}

// Flat holds the settings of the encoders "flat-cpae" and "cnn". The zero value of each is its default.
type Flat struct {
	// Channels are those of the three layers that halve the picture.
	Channels []int `toml:"channels"`
	// VolumePenalty weighs the error of a volume-preserving map that is learned beside the
	// autoencoder, to carry each pair of codes one frame on.
	VolumePenalty *float64 `toml:"volume_penalty"`

	LargeFilters
	HybridScheme
}

// LargeFilters describe the layers of a "flat-cpae" that J acts on. Model.FilterPenalty is λ.
type LargeFilters struct {
	// LargeLayers is L*, and FilterSize the side of their filters.
	LargeLayers int `toml:"large_layers"`
	FilterSize  int `toml:"filter_size"`
	// J's kernel is exp(−d²/FilterReach), and FilterMargin is Ĵ. Both count in filter cells.
	FilterReach  float64 `toml:"filter_reach"`
	FilterMargin *int    `toml:"filter_margin"`
}

// HybridScheme holds the settings of the dynamics "hybrid".
type HybridScheme struct {
	// Bottleneck is the width of the second autoencoder, by default estimated from the codes.
	Bottleneck int `toml:"bottleneck"`
	// Period is how many steps apart it is used, by default chosen on validation data.
	Period int `toml:"period"`
}

const (
	halvings      = 3
	maxChannels   = 128
	maxFilterSize = 24
	maxFlatCode   = 64
	maxPeriod     = 1000
)

// Check reports the first setting that cannot be used.
func (f Flat) Check() error {
	if f.Channels != nil && (len(f.Channels) != halvings || slices.Min(f.Channels) < 1 || slices.Max(f.Channels) > maxChannels) {
		return fmt.Errorf("channels is %v: give %d numbers, each from 1 to %d", f.Channels, halvings, maxChannels)
	}
	if f.FilterSize%2 != 0 {
		return fmt.Errorf("filter_size is %d: give an even number, as a stride of 2 needs", f.FilterSize)
	}
	return cmp.Or(
		recipe.Within("volume_penalty", recipe.Or(f.VolumePenalty, 0), recipe.MaxPenalty),
		recipe.Within("large_layers", f.LargeLayers, halvings),
		recipe.Within("filter_size", f.FilterSize, maxFilterSize),
		recipe.Within("filter_reach", f.FilterReach, maxFilterSize*maxFilterSize),
		recipe.Within("filter_margin", *cmp.Or(f.FilterMargin, new(0)), maxFilterSize),
		recipe.Within("bottleneck", f.Bottleneck, 2*maxFlatCode),
		recipe.Within("period", f.Period, maxPeriod),
	)
}

// Uses declares the settings that a convolutional autoencoder reads. A penalty that it lacks may
// still be turned off.
func (o Options) Uses() recipe.Uses {
	u := recipe.Uses{Dynamics: slices.Sorted(maps.Keys(dynamics.Kinds)), Keys: []string{"horizon", "latent", "channels", "jitter_penalty"}}
	large, hybrid := o.largeLayers() > 0, o.kind() == dynamics.HybridKind
	u.Add(dynamics.Kinds[o.kind()].Network, "width")
	u.Add(large, "large_layers", "filter_size", "filter_reach", "filter_margin")
	u.Add(large || recipe.Or(o.FilterPenalty, 0) == 0, "filter_penalty")
	// The hybrid scheme trains beside its own predictor.
	u.Add(!hybrid || recipe.Or(o.VolumePenalty, 0) == 0, "volume_penalty")
	u.Add(hybrid, "bottleneck", "period")
	return u
}

func (o Options) kind() string { return cmp.Or(o.Dynamics, dynamics.NeuralODEKind) }

// OfAutoencoder is the settings less those that only the dynamics depend on.
func (o Options) OfAutoencoder() Options {
	o.Width, o.Horizon, o.HybridScheme, o.Journal = 0, 0, HybridScheme{}, nil
	if o.Dynamics != dynamics.HybridKind {
		o.Dynamics = ""
	}
	return o
}

// largeLayers is L*.
func (o Options) largeLayers() int {
	if o.Encoder != CpAEName {
		return 0
	}
	return cmp.Or(o.LargeLayers, halvings)
}
