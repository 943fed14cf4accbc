package recording

import (
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

// Numbers is a plain table with no gaps, such as a point cloud or latent rows.
type Numbers struct {
	// Names has a name for each column of Table. The time column, if any, is apart.
	Names []string
	Table dataset.Table
	Times []float64
}

// ReadNumbers reads a plain table. It leaves out text, empty columns and row numbers.
func ReadNumbers(path string) (Numbers, error) {
	r := &reader{Options: Options{Unordered: true}}
	t, err := r.open(path)
	if err != nil {
		return Numbers{}, err
	}
	if t.time, err = r.findTime(t); err != nil {
		return Numbers{}, err
	}
	t.anyOrder, t.complete = true, true
	t.guessOutputs()
	if err := r.load(t, 0, 0); err != nil {
		return Numbers{}, err
	}
	var columns, places []int
	for k, j := range t.outputs {
		reason := t.skipReason(j)
		if slices.Contains([]string{isText, isEmpty}, reason) || reason == isIndex && t.HasHeader && (t.Columns[j].Unnamed || namesRowNumbers(fold(t.Columns[j].Name))) {
			continue
		}
		if t.profiles[j].numbers < t.rows() {
			return Numbers{}, fmt.Errorf("%s: column %q starts with gaps, and this table cannot have any", path, t.Columns[j].Name)
		}
		columns, places = append(columns, j), append(places, k)
	}
	if len(columns) == 0 {
		return Numbers{}, fmt.Errorf("%s has no columns of numbers", path)
	}
	return Numbers{Names: t.names(columns), Table: pick(t.run.Outputs, places), Times: t.run.Times}, nil
}
