package train

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// The encoders of frames that read their code out of a flattened map.
const (
	// flatCpAEEncoder is the CpAE as Zhu, Pan and Li published it.
	flatCpAEEncoder = "flat-cpae"
	// cnnEncoder is a plain convolutional autoencoder.
	cnnEncoder = "cnn"
)

// The dynamics of the CpAE paper's comparison.
const (
	neuralODEDynamics = "neural-ode"
	hnnDynamics       = "hnn"
	sympNetDynamics   = "sympnet"
	hybridDynamics    = "hybrid"
)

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

func (f Flat) check() error {
	if f.Channels != nil && (len(f.Channels) != halvings || slices.Min(f.Channels) < 1 || slices.Max(f.Channels) > maxChannels) {
		return fmt.Errorf("channels is %v: give %d numbers, each from 1 to %d", f.Channels, halvings, maxChannels)
	}
	if f.FilterSize%2 != 0 {
		return fmt.Errorf("filter_size is %d: give an even number, as a stride of 2 needs", f.FilterSize)
	}
	return cmp.Or(
		within("volume_penalty", or(f.VolumePenalty, 0), maxPenalty),
		within("large_layers", f.LargeLayers, halvings),
		within("filter_size", f.FilterSize, maxFilterSize),
		within("filter_reach", f.FilterReach, maxFilterSize*maxFilterSize),
		within("filter_margin", *cmp.Or(f.FilterMargin, new(0)), maxFilterSize),
		within("bottleneck", f.Bottleneck, 2*maxFlatCode),
		within("period", f.Period, maxPeriod),
	)
}

// checkFlatUse refuses settings that the named encoder would ignore, as far as flat ones are concerned.
func (m Model) checkFlatUse(encoder string) error {
	flat, hybrid := encoder == flatCpAEEncoder || encoder == cnnEncoder, m.Dynamics == hybridDynamics
	switch {
	case hybrid && !flat:
		return fmt.Errorf("dynamics %q predicts frames, with the encoder %q or %q", hybridDynamics, cnnEncoder, flatCpAEEncoder)
	case !hybrid && m.HybridScheme != HybridScheme{}:
		return fmt.Errorf("bottleneck and period are for the dynamics %q", hybridDynamics)
	case encoder != flatCpAEEncoder && m.LargeFilters != LargeFilters{}:
		return fmt.Errorf("large_layers, filter_size, filter_reach and filter_margin are for the encoder %q", flatCpAEEncoder)
	case !flat && !reflect.ValueOf(m.Flat).IsZero():
		return fmt.Errorf("channels and volume_penalty are for the encoders %q and %q", cnnEncoder, flatCpAEEncoder)
	case !flat:
		return nil
	case encoder == cnnEncoder && or(m.FilterPenalty, 0) > 0:
		return fmt.Errorf("encoder %q has no large filters for filter_penalty to act on: choose %q", cnnEncoder, flatCpAEEncoder)
	case hybrid && or(m.VolumePenalty, 0) > 0:
		return errors.New("the hybrid scheme trains beside its own predictor: leave out volume_penalty")
	case m.Keypoints > 0 || m.Manifold != "" || m.hasCloud():
		return fmt.Errorf("encoder %q has a flat code, whose length is latent: leave out keypoints, manifold and cloud", encoder)
	}
	return within("latent", m.Latent, maxFlatCode)
}
