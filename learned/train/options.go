package train

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/kernel"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/network"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/statespace"
	"github.com/doppel/doppel/learned/train/internal/terms"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

// Model chooses a model's parts. The zero value leaves every choice to training.
type Model struct {
	// Encoder is the kind of encoder and decoder. By default the codes of frames compete, tables get "none",
	// wide tables "field", and rows with no times or a model with a latent space "vae".
	Encoder string `toml:"encoder"`
	// Dynamics is the kind of latent dynamics. By default they are chosen on validation data,
	// except that a flat encoder's are "neural-ode". The settings of one kind also choose it.
	Dynamics string `toml:"dynamics"`
	// Width is the width of the dynamics network's hidden layers.
	Width int `toml:"width"`
	// Keypoints is how many points a CpAE follows. By default validation error chooses.
	Keypoints int `toml:"keypoints"`
	// FilterPenalty weighs the roughness of a CpAE's large filters, and JitterPenalty that of its
	// code's path in time. Each is nil for its default, and 0 turns it off.
	FilterPenalty *float64 `toml:"filter_penalty"`
	JitterPenalty *float64 `toml:"jitter_penalty"`
	// Region is the left, top, width and height, in pixels, of the part of the frames that holds the subject. All that moves
	// there is learned, and all else is left out. By default training leaves out what it cannot forecast.
	Region []int `toml:"region"`

	StateSpace
	Terms
	Kernel
	Network
	LatentSpace
	VAE
	Flat
}

// The groups of settings in a [Model]. Each belongs to the recipe that reads it.
type (
	// StateSpace holds the settings of the dynamics "state-space": Order, Delays and FeedThrough.
	StateSpace = statespace.Settings
	// Terms holds that of the dynamics "terms", Degree.
	Terms = terms.Settings
	// Kernel holds that of the dynamics "kernel", Lags.
	Kernel = kernel.Settings
	// Network holds that of the dynamics "network", Units.
	Network = network.Settings
	// LatentSpace says where codes lie: Latent, Manifold, Cloud, CloudPoints and CloudDimension.
	LatentSpace = vae.LatentSpace
	// VAE holds the settings of a variational autoencoder.
	VAE = vae.Settings
	// Flat holds the settings of the encoders "flat-cpae" and "cnn".
	Flat = convae.Flat
	// LargeFilters describe the first layers of a "flat-cpae".
	LargeFilters = convae.LargeFilters
	// HybridScheme holds the settings of the dynamics "hybrid".
	HybridScheme = convae.HybridScheme
)

// NoDynamics is the value of Model.Dynamics for an autoencoder alone.
const NoDynamics = dynamics.None

// maxEffort is the largest that is accepted.
const maxEffort = 1000

// Check reports the first setting that cannot be used.
func (m Model) Check() error {
	return cmp.Or(
		recipe.OneOf("encoder", m.Encoder, slices.Sorted(maps.Keys(encoders))),
		recipe.OneOf("dynamics", m.Dynamics, dynamicsNames()),
		recipe.Within("width", m.Width, recipe.MaxWidth),
		keypoints.Options{Keypoints: m.Keypoints}.Check(),
		recipe.Within("filter_penalty", recipe.Or(m.FilterPenalty, 0), recipe.MaxPenalty),
		recipe.Within("jitter_penalty", recipe.Or(m.JitterPenalty, 0), recipe.MaxPenalty),
		m.checkRegion(),
		m.checkGroups(),
	)
}

// checkGroups has each group of settings that the model embeds check itself.
func (m Model) checkGroups() error {
	for field, value := range reflect.ValueOf(m).Fields() {
		if !field.Anonymous {
			continue
		}
		if err := value.Interface().(interface{ Check() error }).Check(); err != nil {
			return err
		}
	}
	return nil
}

// Options say how to train. The zero value is the default.
type Options struct {
	// Seed decides every random choice: the same seed gives the same model on the same machine.
	Seed int `toml:"seed"`
	// Effort multiplies the number of training steps. 0 means 1.
	Effort float64 `toml:"effort"`
	// Device is "auto" (the default), "cpu" or "cuda".
	Device string `toml:"device"`

	// Journal, if set, is a file in which training keeps its place as it goes. With Resume,
	// training carries on from that file and ends with the model that one unbroken run gives.
	Journal string `toml:"-"`
	Resume  bool   `toml:"-"`
	// EncoderJournal, if set, takes the place of Journal for a flat encoder. It keeps only the
	// autoencoder, so trainings that differ just in their dynamics can share that work.
	EncoderJournal string `toml:"-"`
	// Baseline has the model carry a linear one to be scored beside it, even where that was no contestant.
	Baseline bool `toml:"-"`
	// BeforeRefit, if set, is handed the winner before its last fit takes in the validation rows, if it
	// has such a fit. Only that model's scores on those rows are held out.
	BeforeRefit func(*learned.Model) `toml:"-"`
	// Progress, if set, is told how training is going, a few times a second.
	Progress func(Progress) `toml:"-"`
	// Preview, if set, is handed the model as it stands every few seconds.
	Preview func(*learned.Model) `toml:"-"`
	// Checkpoint, if set, is called at fixed shares of a VAE's training, so that a caller can chart
	// how it learns. current records the model as it stands, and works only during the call.
	Checkpoint func(done float64, current func() (*learned.Model, error)) `toml:"-"`

	// fields is set by training, and shared by all its parts.
	fields *withBases
}

// Check reports the first setting that cannot be used.
func (o Options) Check() error {
	return cmp.Or(recipe.Within("effort", o.Effort, maxEffort), recipe.OneOf("device", o.Device, []string{"auto", "cpu", "cuda"}))
}

// Progress is a report from a training in progress.
type Progress struct {
	// Stage says what is being learned, in a few words. It is empty beside a Note.
	Stage string
	// Done is the share of the whole training that is done, from 0 to 1.
	Done float64
	// HeldOut is the stage's latest error on the validation data, or NaN if it has none.
	HeldOut float64
	// Note, if not empty, is a choice that training has just made and a user may want to know.
	Note string
}
