package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// dataFlags are the keys of a scenario's [data] table, as flags.
type dataFlags struct {
	Data recording.Options `embed:"" group:"data"`
}

func expectedBy(info learned.Info) recording.Expected {
	return recording.Expected{TimeName: info.TimeName, Outputs: info.Outputs, Inputs: info.Inputs, Interval: info.Interval}
}

// optionsFor adds to the flags what train was told about how the recordings are written. Which
// rows and columns it was told to take is not carried over.
func (f dataFlags) optionsFor(model *learned.Model, path string) recording.Options {
	options := f.Data
	s, _ := storedScenario(model) // a model is usable without its scenario
	if s == nil || s.Data == nil {
		return options
	}
	options.Decimal, options.Dates = cmp.Or(options.Decimal, s.Data.Decimal), cmp.Or(options.Dates, s.Data.Dates)
	if options.Rate != 0 || options.Time != "" {
		return options
	}
	options.TimeUnit = cmp.Or(options.TimeUnit, s.Data.TimeUnit)
	// A rate that corrected a camera's, as for slow motion, holds for more files of that kind.
	if model.Info().HasFrames() && strings.EqualFold(filepath.Ext(path), filepath.Ext(s.Data.Files[0])) {
		options.Rate = s.Data.Rate
	}
	return options
}

// readFor reads recordings in a model's columns.
func readFor(model *learned.Model, paths []string, flags dataFlags) (dataset.Set, recording.Report, error) {
	info := model.Info()
	set, report, err := recording.ReadFor(paths, flags.optionsFor(model, paths[0]), expectedBy(info))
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

// readOneFor is readFor for a command that takes a single recording. That is several runs if
// it has long pauses.
func readOneFor(c *console, model *learned.Model, path string, flags dataFlags) ([]dataset.Run, recording.Layout, error) {
	set, report, err := readFor(model, []string{path}, flags)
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
