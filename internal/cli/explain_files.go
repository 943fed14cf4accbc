package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/page"
	"github.com/doppel/doppel/internal/recording/array"
)

// writeExplanation writes the files of explain -o, and lists them. With no linear model it removes
// those of an earlier one, which would pass for this model's.
func writeExplanation(folder, model string, p page.Page) ([]string, error) {
	names := []string{"index.html", "linear.json", "linear.mat", "linear.npz"}
	if err := checkNotModel(folder); err != nil {
		return nil, err
	}
	if err := checkOutputDir(folder, model); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := checkOutputFile(filepath.Join(folder, name), model); err != nil {
			return nil, err
		}
	}
	writers := []func(io.Writer) error{p.WriteHTML}
	if l := p.Linear; l != nil {
		mat, members := array.NewMAT(), []array.Member{}
		for _, m := range linearMatrices(p) {
			mat, members = mat.WithMatrix(m.name, m.values, m.shape[0], append(m.shape, 1)[1]), append(members, array.Held(m.name, m.values, m.shape...))
		}
		mat = mat.WithTexts("states", l.States).WithTexts("inputs", l.Inputs).WithTexts("outputs", l.Outputs)
		writers = append(writers,
			func(w io.Writer) error { return (&console{out: w}).printJSON(l) },
			func(w io.Writer) error { _, err := w.Write(mat); return err },
			func(w io.Writer) error { return array.WriteNPZ(w, members...) })
	}
	for i, name := range names {
		if path := filepath.Join(folder, name); i < len(writers) {
			if err := atomicfile.Write(path, writers[i]); err != nil {
				return nil, err
			}
		} else if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return names[:len(writers)], nil
}

// matrix has its values row by row. With one axis it is a column.
type matrix struct {
	name   string
	values []float64
	shape  []int
}

// linearMatrices is the linear model's numbers. Where its outputs are a field's code, row0 + C_row·x
// gives the recording's whole row, unless that takes over mostValues numbers.
func linearMatrices(p page.Page) []matrix {
	const mostValues = 1 << 24
	l := p.Linear
	at := func(names []string) (values []float64) {
		for _, name := range names {
			values = append(values, l.Point[name])
		}
		return values
	}
	states, inputs, outputs, width := len(l.States), len(l.Inputs), len(l.Outputs), p.Info.OutputLen
	all := []matrix{
		{"A", slices.Concat(l.A...), []int{states, states}}, {"B", slices.Concat(l.B...), []int{states, inputs}},
		{"C", slices.Concat(l.C...), []int{outputs, states}}, {"D", slices.Concat(l.D...), []int{outputs, inputs}},
		{"delay", l.Delay, []int{inputs}}, {"u0", at(l.Inputs), []int{inputs}}, {"y0", at(l.Outputs), []int{outputs}},
	}
	if p.Info.HasFrames() || !p.Quantities[outputs-1].Code || width*states > mostValues {
		return all
	}
	slopes, rest := make([]float64, width*states), p.Row(nil, 0)
	for j, change := range l.Changes {
		for i, v := range p.Shape(change) {
			slopes[i*states+j] = v
		}
	}
	return append(all, matrix{"C_row", slopes, []int{width, states}}, matrix{"row0", rest, []int{len(rest)}})
}
