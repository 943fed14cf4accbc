package play

import (
	"errors"

	"github.com/doppel/doppel/learned/dataset"
)

// The most rows in a run. They bound the memory of a history and the time that a plot takes.
const (
	maxRows    = 6000
	maxSamples = 240
)

// Recordings is a truth that plays the runs of set in turn. A very long one plays in equal parts.
func Recordings(set dataset.Set) Truth {
	var parts []dataset.Run
	for _, run := range set.Runs {
		limit := maxRows
		if run.Times == nil {
			limit = maxSamples
		}
		n := (run.Len() + limit - 1) / limit
		for i := range n {
			parts = append(parts, run.Slice(i*run.Len()/n, (i+1)*run.Len()/n))
		}
	}
	return &recordings{set.With(parts)}
}

type recordings struct{ set dataset.Set }

func (r *recordings) Columns() (outputs, inputs []dataset.Column) { return r.set.Outputs, r.set.Inputs }

func (r *recordings) Fields() []dataset.Field { return r.set.Fields }

func (r *recordings) Run(n int) (dataset.Run, error) {
	if len(r.set.Runs) == 0 {
		return dataset.Run{}, errors.New("the recordings are empty")
	}
	return r.set.Runs[n%len(r.set.Runs)], nil
}
