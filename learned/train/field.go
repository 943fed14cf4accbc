package train

import (
	"fmt"

	"github.com/doppel/doppel/learned/dataset"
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
		return vaeEncoder
	case len(data.Outputs) > widestStates:
		return fieldEncoder
	case model.description() != "":
		return vaeEncoder
	}
	return ""
}

// fitField is the recipe for a wide table: a DMD, or a VAE if that forecasts held-out rows much better.
func fitField(j *job) (*draft, error) {
	// A VAE must have less than outdoes of the DMD's error, as it is the less sure of the two beyond the
	// data. outOfReach is a lead over its trial that full training will not make up.
	const outdoes, outOfReach = 0.5, 4
	t, err := readSnapshots(j)
	if err != nil {
		return nil, err
	}
	if dmdSuits(j.model, t) != nil {
		return fitVAE(vaeEncoder)(j)
	}
	best, least, err := chooseDMD(j, t)
	if err != nil {
		return nil, err
	}
	c, err := chooseDesign(j, t, vaeEncoder)
	if err != nil {
		return nil, err
	}
	if c.score < outOfReach*least {
		v, err := trainVAE(j, t, c.best, c.guide)
		if err != nil {
			return nil, err
		}
		score, err := v.longRun()
		if err != nil {
			return nil, err
		}
		if score < outdoes*least {
			best, least = &v.reduction, score
		}
	}
	j.note(fmt.Sprintf("chose the %s (held-out error %.2g of the spread)", best, least))
	return best.finish()
}
