package train

import (
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// reduceFields leaves the job's data a table, with the components of any fields in place of their cells.
//
// The modes come from the held-out rows too, so that the winner's last fit can use all that those show. A
// forecast gains nothing from a mode that no training row moves along, so the held-out scores still stand.
func (j *training) reduceFields() (field.Bases, error) {
	if j.Data.Train.Fields == nil {
		return nil, nil
	}
	const share = 0.2
	job := j.Sub("fields").Share(share)
	defer job.Finish()
	bases, err := pca.Bases(job, j.Data.Whole())
	if err != nil {
		return nil, err
	}
	job.PassNotes()
	j.Data, err = j.Data.Mapped(func(set dataset.Set) (dataset.Set, error) { return bases.Reduce(j.Context, set) })
	return bases, err
}

// withBases gives the models of a training on components their fields, once there are any.
type withBases struct{ bases field.Bases }

func (w *withBases) model(m *learned.Model, err error) (*learned.Model, error) {
	if m == nil || w.bases == nil {
		return m, err
	}
	whole, unfit := m.WithBases(w.bases)
	if unfit != nil {
		return nil, unfit
	}
	return whole, err
}

// options hand the caller whole models.
func (w *withBases) options(o Options) Options {
	for _, watcher := range []*func(*learned.Model){&o.Preview, &o.BeforeRefit} {
		if show := *watcher; show != nil {
			*watcher = func(m *learned.Model) {
				if whole, err := w.model(m, nil); err == nil {
					show(whole)
				}
			}
		}
	}
	if checkpoint := o.Checkpoint; checkpoint != nil {
		o.Checkpoint = func(done float64, current func() (*learned.Model, error)) {
			checkpoint(done, func() (*learned.Model, error) { return w.model(current()) })
		}
	}
	return o
}

// isWide reports whether a table's rows need a code.
func isWide(set dataset.Set) bool {
	return len(set.Outputs) > recipe.WidestState || set.Fields != nil || dataset.Reduced(set.Outputs)
}
