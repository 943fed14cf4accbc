package sequence

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Codes is data as a table whose columns z0, z1 … are the codes of its observations. Times and
// inputs are as recorded.
func Codes(data dataset.Split, train, validation *Paths) *dataset.Split {
	return &dataset.Split{Train: train.inPlaceOf(data.Train), Validation: validation.inPlaceOf(data.Validation)}
}

// inPlaceOf is the set from which the paths were laid out, with their rows as its outputs. An
// observation that they leave out is a gap.
func (p *Paths) inPlaceOf(set dataset.Set) dataset.Set {
	width := p.Rows.Width
	all := dataset.Table{Columns: width, Values: numeric.Doubles(p.Rows.Floats)}
	if p.Sources != nil {
		kept := all
		all.Values = slices.Repeat([]float64{math.NaN()}, set.Len()*width)
		for i, source := range p.Sources {
			copy(all.Row(source), kept.Row(i))
		}
	}
	coded := dataset.Set{TimeName: set.TimeName, TimeForm: set.TimeForm, Inputs: set.Inputs}
	for i := range width {
		coded.Outputs = append(coded.Outputs, dataset.Column{Name: fmt.Sprint("z", i)})
	}
	from := 0
	for _, run := range set.Runs {
		to := from + run.Len()
		run.Outputs, run.Frames = all.Slice(from, to), nil
		coded.Runs, from = append(coded.Runs, run), to
	}
	return coded
}
