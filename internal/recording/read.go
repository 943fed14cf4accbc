// Package recording reads users' tables, videos and image folders as datasets, and writes
// forecasts in the same forms. Package sheet below it knows how tables are spelled, and package
// video how pictures are stored. This one decides what files and columns mean.
package recording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

// Expected is what a model needs of recordings.
type Expected struct {
	// TimeForm is the compact form, such as hhmmss, in which the column TimeName was written, if any.
	TimeName, TimeForm string
	// A model of frames has neither Outputs nor Fields.
	Outputs, Inputs []dataset.Column
	Fields          []dataset.Field
	// OutputRanges and InputRanges are the columns' ranges in training, if known. They tell a sensor's
	// codes from its values in a recording that is too short to.
	OutputRanges, InputRanges []Range
	// Optional is how many of the last inputs a lone table may lack. Their values are then NaN.
	Optional int
	// Interval spaces rows and frames that have no times. 0 is a model with no dynamics, for which none are needed.
	Interval float64
	// Decimal and TimeUnit are the options that training was given. They hold for a file that
	// does not itself say otherwise.
	Decimal, TimeUnit string
}

// ExpectedOf is what a model that is trained on set will need.
func ExpectedOf(set dataset.Set) Expected {
	e := Expected{TimeName: set.TimeName, TimeForm: set.TimeForm, Outputs: set.Outputs, Fields: set.Fields, Inputs: set.Inputs, Interval: set.Interval()}
	for k := range set.Outputs {
		e.OutputRanges = append(e.OutputRanges, rangeOver(set.Runs, k, func(run dataset.Run) dataset.Table { return run.Outputs }))
	}
	for k := range set.Inputs {
		e.InputRanges = append(e.InputRanges, rangeOver(set.Runs, k, func(run dataset.Run) dataset.Table { return run.Inputs }))
	}
	return e
}

// Range is the least and greatest value of a column. They are infinite where they are not known.
type Range struct{ Low, High float64 }

// MissingInputsError is the error for a recording that lacks the inputs of a model.
type MissingInputsError struct{ error }

// Read reads recordings to train on. A path is a table, a video, a folder of numbered images, or
// a folder of those.
func Read(paths []string, o Options) (dataset.Set, Report, error) {
	return (&reader{Options: o}).read(paths)
}

// ReadFor reads recordings with a model's columns, in the model's order. Where o lists as many
// inputs or outputs as the model has, they stand for the model's.
func ReadFor(paths []string, o Options, model Expected) (dataset.Set, Report, error) {
	o.Unordered = o.Unordered && model.Interval == 0
	return (&reader{Options: o, model: &model}).read(paths)
}

// reader is the state of one call.
type reader struct {
	Options
	// model is nil when the recordings are to train on.
	model *Expected

	renamed map[string]bool // the keys of Rename that some file had
	values  int             // cells read so far, against maxValues
	// unitSources names, for each column, the first file that gave its unit.
	unitSources map[string]string
	notes       []note
}

func (r *reader) read(paths []string) (set dataset.Set, report Report, err error) {
	if err := r.Check(); err != nil {
		return set, report, err
	}
	sources, err := r.findSources(paths)
	if err != nil {
		return set, report, err
	}
	if sources[0].kind == tableSource {
		set, report, err = r.readTables(sources)
	} else {
		set, report, err = r.readClips(sources)
	}
	if err = cmp.Or(err, r.checkRenames(sources[0].path)); err != nil {
		return dataset.Set{}, Report{}, err
	}
	for i := range set.Runs {
		set.Runs[i].First = 0 // No run carries on from another, even in one file.
	}
	r.checkPace(set)
	report.Lines = append(report.Lines, r.noteLines()...)
	return set, report, nil
}

// oddPace is a ratio of two sampling rates that more likely comes from a wrong unit of time.
const oddPace = 50

func (r *reader) checkPace(set dataset.Set) {
	if r.model == nil || r.model.Interval == 0 {
		return
	}
	if own := usualInterval(set); own > 0 && max(own/r.model.Interval, r.model.Interval/own) >= oddPace {
		r.note(set.Runs[0].Name, "warning: the model was trained on %s, so check --time-unit or --rate", pace(r.model.Interval))
	}
}

// checkRenames catches a mistyped name, which could leave the wrong column in use.
func (r *reader) checkRenames(path string) error {
	for _, old := range slices.Sorted(maps.Keys(r.Rename)) {
		if !r.renamed[old] {
			return fmt.Errorf("%s has no column %q to rename", path, old)
		}
	}
	return nil
}

// untimedRate is the rows or frames a second of a recording with no times, or 0 if nothing says.
func (r *reader) untimedRate() float64 {
	if r.Rate == 0 && r.model != nil && r.model.Interval > 0 {
		return 1 / r.model.Interval
	}
	return r.Rate
}

// needsTimes reports whether the rows are to be a sequence.
func (r *reader) needsTimes() bool {
	return !r.Unordered && (r.model == nil || r.model.Interval > 0)
}

// evenTimes are those of rows from up to to, at rate a second.
func evenTimes(from, to int, rate float64) []float64 {
	times := make([]float64, to-from)
	for i := range times {
		times[i] = float64(from+i) / rate
	}
	return times
}
