package train

import (
	"cmp"
	"fmt"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/dmd"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

// fitter trains one kind of encoder with its decoder, and finds dynamics for its code.
type fitter func(j *training) (*outcome, error)

// encoders has a row for each value of Model.Encoder: its recipes for tables and for frames,
// either of which may be nil.
var encoders = map[string]struct{ tables, frames fitter }{
	recipe.NoEncoder: {tables: fitRows},
	fieldEncoder:     {tables: fitField},
	pca.Name:         {tables: competing(fitPCA), frames: ofFrames((*frameContest).onlyComponents)},
	keypoints.Name:   {frames: ofFrames((*frameContest).allCodes)},

	vae.Name:         {tables: competing(fitVAE), frames: ofFrames((*frameContest).allCodes)},
	vae.LinearName:   {tables: competing(fitVAE)},
	dmd.Name:         {tables: unrivalled(fitDMD)},
	convae.CpAEName:  {frames: unrivalled(fitConvAE)},
	convae.PlainName: {frames: unrivalled(fitConvAE)},
}

// defaultEncoder is the encoder for data whose model names none.
func defaultEncoder(model Model, data dataset.Set) string {
	switch {
	case !data.HasFrames():
		return cmp.Or(snapshotEncoder(model, data), recipe.NoEncoder)
	case convae.Needed(model.Dynamics):
		return convae.PlainName
	case model.Description() != "":
		return vae.Name
	}
	return keypoints.Name
}

func recipeFor(model Model, data dataset.Set) (fitter, error) {
	name := cmp.Or(model.Encoder, defaultEncoder(model, data))
	chosen, kind := encoders[name].tables, "tables"
	if data.HasFrames() {
		chosen, kind = encoders[name].frames, "frames"
	}
	if chosen == nil {
		return nil, fmt.Errorf("encoder %q does not learn from %s: leave it out for the default", name, kind)
	}
	if err := dynamics.CheckInputs(model.Dynamics, len(data.Inputs)); err != nil {
		return nil, err
	}
	return chosen, checkUse(model, name, data, kind)
}

// encoder is the one that the model names, or else the default.
func (j *training) encoder() string {
	return cmp.Or(j.model.Encoder, defaultEncoder(j.model, j.Data.Train))
}

func fitVAE(j *training) (*recipe.Model, error) {
	return vae.Fit(j.Job, j.model.vaeOptions(j.encoder()))
}

func fitDMD(j *training) (*recipe.Model, error) { return dmd.Fit(j.Job, j.model.dmdOptions()) }

func fitConvAE(j *training) (*recipe.Model, error) {
	o := j.model.convaeOptions(j.encoder())
	var err error
	if o.Journal, err = j.openEncoderJournal(o); err != nil {
		return nil, err
	}
	return convae.Fit(j.Job, o)
}

func (m Model) vaeOptions(encoder string) vae.Options {
	return vae.Options{Encoder: encoder, Dynamics: m.Dynamics, Width: m.Width, LatentSpace: m.LatentSpace, Settings: m.VAE}
}

func (m Model) dmdOptions() dmd.Options { return dmd.Options{Rank: m.Latent, Dynamics: m.Dynamics} }

func (m Model) convaeOptions(encoder string) convae.Options {
	return convae.Options{
		Encoder: encoder, Dynamics: m.Dynamics, Width: m.Width, Horizon: m.Horizon, Latent: m.Latent,
		FilterPenalty: m.FilterPenalty, JitterPenalty: m.JitterPenalty, Flat: m.Flat,
	}
}

func (m Model) keypointOptions(encoder string) keypoints.Options {
	o := keypoints.Options{
		Dynamics: m.Dynamics, Width: m.Width, Horizon: m.Horizon,
		Keypoints: m.Keypoints, FilterPenalty: m.FilterPenalty, JitterPenalty: m.JitterPenalty,
	}
	if encoder == vae.Name {
		o.VAE = new(m.vaeOptions(encoder))
	}
	return o
}
