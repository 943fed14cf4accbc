package reduction

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Snapshots are tables made ready for an encoder that takes each row as a whole.
type Snapshots struct {
	Header format.Header
	data   dataset.Split
	// Train and Validation have rows of features. Rows in no order are given times 1 apart.
	Train, Validation *sequence.Paths
	// Moving says that there are dynamics to learn, and Even that rows are whole intervals apart.
	Moving, Even bool
}

// Read prepares a job's tables for the given kind of dynamics, which is empty if that is still open.
func Read(j *recipe.Job, kind string) (*Snapshots, error) {
	data := j.Data.Train
	t := &Snapshots{data: j.Data, Header: j.Header("", ""), Moving: data.Runs[0].Times != nil && kind != dynamics.None}
	switch {
	case !t.Moving && kind != "" && kind != dynamics.None:
		return nil, fmt.Errorf("dynamics is %q, but the rows have no times: give their rate, or leave dynamics out", kind)
	case !t.Moving && len(data.Inputs) > 0:
		return nil, errors.New("a model with no dynamics has no use for inputs: leave them out")
	}
	var err error
	if t.Header.Outputs, err = sequence.Standardise(data.Outputs, data.Runs, sequence.OutputsOf); err != nil {
		return nil, err
	}
	shareScales(poolComponents(t.Header.Outputs))
	if t.Header.Inputs, err = sequence.Standardise(data.Inputs, data.Runs, sequence.InputsOf); err != nil {
		return nil, err
	}
	t.Even = t.Moving && onGrid(slices.Concat(data.Runs, j.Data.Validation.Runs), t.Header.Interval)
	if t.Train, err = t.layOut(data); err != nil {
		return nil, err
	}
	if t.Validation, err = t.layOut(j.Data.Validation); err != nil {
		return nil, err
	}
	if shortest := min(t.Train.Longest(), t.Validation.Longest()); shortest == 0 || t.Moving && shortest < 2 {
		return nil, errors.New("too few rows are free of gaps to learn from some and to hold some out: record more")
	}
	return t, nil
}

// poolComponents gives the components of each field one scale, by which the field as a whole counts for
// as much as any other column, and the mean variance of the columns is 1. It returns the other columns.
func poolComponents(channels []format.Channel) []format.Channel {
	scales, others := map[string]float64{}, 0
	for _, c := range channels {
		if c.ComponentOf == "" {
			others++
		} else if !c.Constant {
			scales[c.ComponentOf] = math.Hypot(scales[c.ComponentOf], c.Scale)
		}
	}
	for i := 0; i < len(channels) && len(scales) > 0; i++ {
		channels[i].Scale = cmp.Or(scales[channels[i].ComponentOf], channels[i].Scale) * math.Sqrt(float64(others+len(scales))/float64(len(channels)))
	}
	return channels[:others]
}

// shareScales gives one scale to the columns of each field, such as u000 to u099, so that distance
// between rows keeps its meaning and rounding in a quiet column is not blown up. A field is
// neighbouring columns whose names differ only in a number, and whose spreads mostly change gently.
func shareScales(channels []format.Channel) {
	stem := func(c format.Channel) string {
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune("0123456789.-", r) {
				return -1
			}
			return r
		}, c.Name)
	}
	for len(channels) > 0 {
		n, jumps := 1, 0
		for ; n < len(channels) && stem(channels[n]) == stem(channels[0]); n++ {
			if math.Abs(math.Log2(channels[n].Scale/channels[n-1].Scale)) > 2 {
				jumps++
			}
		}
		field := channels[:n]
		if channels = channels[n:]; 4*jumps >= n {
			continue
		}
		// A quantile, not a mean: a constant column's scale is only a stand-in.
		scales := make([]float64, n)
		for i, c := range field {
			scales[i] = c.Scale
		}
		slices.Sort(scales)
		for i := range field {
			field[i].Scale = scales[3*(n-1)/4]
		}
	}
}

// onGrid reports whether every step is a whole number of intervals, as a discrete model needs.
func onGrid(runs []dataset.Run, interval float64) bool {
	const slack = 0.02
	for _, run := range runs {
		for i := 1; i < len(run.Times); i++ {
			if steps := (run.Times[i] - run.Times[i-1]) / interval; !(math.Abs(steps-max(1, math.Round(steps))) < slack) {
				return false
			}
		}
	}
	return true
}

// layOut makes paths of the rows of set that are whole, or whose gaps can be bridged.
func (t *Snapshots) layOut(set dataset.Set) (*sequence.Paths, error) {
	rows := &numeric.Table{Width: len(t.Header.Outputs)}
	var pieces []dataset.Run
	var sources []int
	before := 0
	for _, run := range set.Runs {
		if t.Moving {
			run.Outputs = bridged(run, t.Header.Outputs)
		} else {
			run.Times = make([]float64, run.Len())
		}
		for from, i := 0, 0; i <= run.Len(); i++ {
			// Where rows are evenly spaced, a dropped row ends a piece too, so that all steps are of one length.
			broken := i == run.Len() || slices.ContainsFunc(run.Outputs.Row(i), math.IsNaN)
			if !broken && !(t.Even && i > from && run.Times[i]-run.Times[i-1] > 1.5*t.Header.Interval) {
				continue
			}
			pieces, sources = append(pieces, run.Slice(from, i)), append(sources, dataset.Range(before+from, before+i)...)
			rows.Floats = sequence.AppendScaled(rows.Floats, run.Outputs.Slice(from, i), t.Header.Outputs)
			if from = i; broken {
				from++
			}
		}
		before += run.Len()
	}
	features, err := fit.Map(t.Angles().Features, rows)
	if err != nil {
		return nil, err
	}
	p := sequence.NewPaths(set.With(pieces), features, t.Header)
	p.Sources = sources
	return p, nil
}

// bridged is run's outputs with each short gap filled by a straight line in time. Skipping every row
// that has a gap would leave little of a wide table.
func bridged(run dataset.Run, channels []format.Channel) dataset.Table {
	const longest = 2
	if !slices.ContainsFunc(run.Outputs.Values, math.IsNaN) {
		return run.Outputs
	}
	table := dataset.Table{Columns: run.Outputs.Columns, Values: slices.Clone(run.Outputs.Values)}
	for c, channel := range channels {
		last := -1
		for i := 0; i < run.Len() && !channel.Wraps; i++ {
			if math.IsNaN(table.Row(i)[c]) {
				continue
			}
			for k := last + 1; k < i && last >= 0 && i-last-1 <= longest; k++ {
				share := (run.Times[k] - run.Times[last]) / (run.Times[i] - run.Times[last])
				table.Row(k)[c] = (1-share)*table.Row(last)[c] + share*table.Row(i)[c]
			}
			last = i
		}
	}
	return table
}

// Angles maps between scaled rows and their features.
func (t *Snapshots) Angles() sequence.Angles { return t.Header.Outputs }
