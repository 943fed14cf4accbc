package train

import (
	"fmt"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/dmd"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

const (
	fieldEncoder = "field"
	// widestStates is the most output columns that are by default taken as a state as they are.
	widestStates = 16
)

// snapshotEncoder is the default encoder for a table that needs one, and otherwise empty.
func snapshotEncoder(model Model, data dataset.Set) string {
	switch {
	case data.Runs[0].Times == nil || model.Dynamics == NoDynamics:
		return vae.Name
	case len(data.Outputs) > widestStates:
		return fieldEncoder
	case model.Description() != "":
		return vae.Name
	}
	return ""
}

// fitField is the recipe for a wide table: a DMD, or a VAE if that forecasts held-out rows much better.
func fitField(j *training) (*recipe.Model, error) {
	// A VAE must have less than outdoes of the DMD's error, as it is the less sure of the two beyond the
	// data. outOfReach is a lead over its trial that full training will not make up.
	const outdoes, outOfReach = 0.5, 4
	t, err := reduction.Read(j.Job, j.model.Dynamics)
	if err != nil {
		return nil, err
	}
	variational := j.model.vaeOptions(vae.Name)
	if j.model.Manifold != "" || j.model.HasCloud() || dmd.Suits(j.model.dmdOptions(), t) != nil {
		return vae.Fit(j.Job, variational)
	}
	best, least, err := dmd.Choose(j.Job, t, j.model.dmdOptions())
	if err != nil {
		return nil, err
	}
	c, err := vae.Choose(j.Job, t, variational)
	if err != nil {
		return nil, err
	}
	if c.Score < outOfReach*least {
		v, err := c.Train()
		if err != nil {
			return nil, err
		}
		score, err := v.LongRun()
		if err != nil {
			return nil, err
		}
		if score < outdoes*least {
			best, least = &v.Reduction, score
		}
	}
	j.Note(fmt.Sprintf("chose the %s (held-out error %.2g of the spread)", best, least))
	return best.Finish()
}
