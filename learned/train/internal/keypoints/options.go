package keypoints

import (
	"cmp"

	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

// Name is the encoder's.
const Name = "cpae"

// Options are the settings of a keypoint model. The zero value of each is its default.
type Options struct {
	// Dynamics is a key of [dynamics.Kinds]. Width is that of its network, and Horizon the steps in its longest rollouts.
	Dynamics       string
	Width, Horizon int
	// Keypoints is how many points are followed.
	Keypoints int
	// FilterPenalty weighs the roughness of the large filters, and JitterPenalty that of the keypoints' paths.
	FilterPenalty, JitterPenalty *float64
	// VAE, if set, makes the code that of a VAE of the keypoints.
	VAE *vae.Options
}

// Check reports the first setting that cannot be used.
func (o Options) Check() error {
	const most = 12
	return recipe.Within("keypoints", o.Keypoints, most)
}

// Uses declares the settings that a keypoint model reads.
func (o Options) Uses() recipe.Uses {
	u := recipe.Uses{Dynamics: dynamics.OfCodes(), Keys: []string{"horizon", "keypoints", "filter_penalty", "jitter_penalty"}}
	u.Add(dynamics.Kinds[o.kind()].Network, "width")
	if o.VAE != nil {
		u.Add(true, o.VAE.Uses(false).Keys...)
	}
	return u
}

func (o Options) kind() string { return cmp.Or(o.Dynamics, dynamics.SecondOrderKind) }
