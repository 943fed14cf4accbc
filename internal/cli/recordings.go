package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// dataFlags are the keys of a scenario's [data] table, as flags.
type dataFlags struct {
	Data recording.Options `embed:"" group:"data"`
}

func (f dataFlags) given() bool { return !reflect.DeepEqual(f.Data, recording.Options{}) }

// trainedWith is what train was told about a model's recordings, if it had any.
func trainedWith(model *learned.Model) recording.Options {
	if s, _ := storedScenario(model); s != nil && s.Data != nil { // a model is usable without its scenario
		return *s.Data
	}
	return recording.Options{}
}

func expectedBy(model *learned.Model) recording.Expected {
	info, told := model.Info(), trainedWith(model)
	return recording.Expected{
		TimeName: info.TimeName, TimeForm: info.TimeForm, Outputs: info.Outputs, Fields: info.Fields, Inputs: info.Inputs, Interval: info.Interval,
		OutputRanges: rangesOf(info.OutputRanges), InputRanges: rangesOf(info.InputRanges),
		Decimal: told.Decimal, TimeUnit: told.TimeUnit,
	}
}

func rangesOf(ranges []learned.Range) []recording.Range {
	converted := make([]recording.Range, len(ranges))
	for k, r := range ranges {
		converted[k] = recording.Range(r)
	}
	return converted
}

// optionsFor adds to the flags what train was told about how the recordings are written. Which
// rows and columns it was told to take is not carried over.
func (f dataFlags) optionsFor(model *learned.Model, path string) recording.Options {
	options, told := f.Data, trainedWith(model)
	options.Dates = cmp.Or(options.Dates, told.Dates)
	if options.Codes == nil {
		options.Codes = told.Codes
	}
	if options.Rate != 0 || options.Time != "" || len(told.Files) == 0 {
		return options
	}
	// A rate that corrected a camera's, as for slow motion, holds for more files of that kind.
	if model.Info().HasFrames() && strings.EqualFold(filepath.Ext(path), filepath.Ext(told.Files[0])) {
		options.Rate = told.Rate
	}
	return options
}

// readFor reads recordings in a model's columns.
func readFor(model *learned.Model, paths []string, flags dataFlags) (dataset.Set, recording.Report, error) {
	return readAs(expectedBy(model), model, paths, flags)
}

func readAs(expected recording.Expected, model *learned.Model, paths []string, flags dataFlags) (dataset.Set, recording.Report, error) {
	info := model.Info()
	set, report, err := recording.ReadFor(paths, flags.optionsFor(model, paths[0]), expected)
	if err != nil {
		return set, report, err
	}
	if set.HasFrames() {
		if size := set.Runs[0].Frames.Size(); size != info.FrameSize {
			err = fmt.Errorf("%s has frames of %d×%d, and the model's are %d×%d",
				set.Runs[0].Name, size.X, size.Y, info.FrameSize.X, info.FrameSize.Y)
		}
	}
	return set, report, err
}

// readOneAs is readAs for a command that takes a single recording. That is several runs if
// it has long pauses.
func readOneAs(c *console, expected recording.Expected, model *learned.Model, path string, flags dataFlags) ([]dataset.Run, recording.Layout, error) {
	set, report, err := readAs(expected, model, []string{path}, flags)
	if err != nil {
		return nil, recording.Layout{}, err
	}
	if file, err := os.Stat(path); err == nil && file.IsDir() && len(set.Runs) > 1 {
		return nil, recording.Layout{}, fmt.Errorf("%s holds %d recordings: name one, such as %s", path, len(set.Runs), set.Runs[0].Name)
	}
	c.sayLines(report.Lines)
	return set.Runs, report.Layout, nil
}

// filesOf adds to a recording of frames the table of the same name, which is read with it.
func filesOf(info learned.Info, path string) []string {
	if !info.HasFrames() {
		return []string{path}
	}
	return []string{path, withoutExtension(filepath.Clean(path)) + ".csv"}
}

func withoutExtension(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
