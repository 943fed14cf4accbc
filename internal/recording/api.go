// Package recording reads users' tables, videos and image folders as datasets, and writes
// forecasts in the same forms.
package recording

import (
	"errors"
	"image"
	"iter"

	"github.com/doppel/doppel/learned/dataset"
)

// Expected is what a model needs of recordings.
type Expected struct {
	TimeName string
	// Outputs is empty for a model of frames.
	Outputs, Inputs []dataset.Column
	// Interval spaces rows and frames that have no times. 0 is a model with no dynamics, for which none are needed.
	Interval float64
}

// Report says how recordings were read.
type Report struct {
	// Lines are for the user to read, on standard error.
	Lines []string
	// Layout is that of the last table read.
	Layout Layout
}

// Layout is a table's columns and the form of its time stamps.
type Layout struct{}

// Sample is one row of a forecast. Time is on the clock of the recording's Run.Times.
type Sample struct {
	Time            float64
	Outputs, Inputs []float64
}

// Numbers is a plain table with no gaps, such as a point cloud or latent rows.
type Numbers struct {
	// Names has a name for each column of Table. The time column, if any, is apart.
	Names    []string
	Table    dataset.Table
	TimeName string
	Times    []float64
}

// Read reads recordings to train on.
func Read(paths []string, o Options) (dataset.Set, Report, error) {
	return dataset.Set{}, Report{}, errors.ErrUnsupported
}

// ReadFor reads recordings with a model's columns, in the model's order.
func ReadFor(paths []string, o Options, model Expected) (dataset.Set, Report, error) {
	return dataset.Set{}, Report{}, errors.ErrUnsupported
}

// ReadDrive reads a model's future inputs, which have no gaps. Times is nil where the file has
// none; dates and Unix times are put on the clock of the recording that has the layout after.
func ReadDrive(path string, o Options, model Expected, after Layout) (times []float64, inputs dataset.Table, err error) {
	return nil, dataset.Table{}, errors.ErrUnsupported
}

// ReadNumbers reads a plain table.
func ReadNumbers(path string) (Numbers, error) { return Numbers{}, errors.ErrUnsupported }

// WriteCSV writes a table atomically. NaN is written as a blank cell.
func WriteCSV(path string, header []string, rows iter.Seq2[[]float64, error]) error {
	return errors.ErrUnsupported
}

// WriteCSV writes samples as a table with l's columns and time stamps.
func (l Layout) WriteCSV(path string, samples iter.Seq2[Sample, error]) error {
	return errors.ErrUnsupported
}

// WriteFrames writes frames atomically as a .gif, an .mp4 or a folder of numbered PNG files.
func WriteFrames(path string, rate float64, frames iter.Seq2[*image.RGBA, error]) error {
	return errors.ErrUnsupported
}

// FrameWriter is WriteFrames for a caller that is handed its frames one at a time.
type FrameWriter interface {
	// Add appends a frame, which the caller may then reuse.
	Add(*image.RGBA) error
	// Commit puts the result in its place.
	Commit() error
	// Discard leaves the place as it was. After Commit it does nothing.
	Discard()
}

// CreateFrames starts a .gif, an .mp4 or a folder of numbered PNG files.
func CreateFrames(path string, rate float64) (FrameWriter, error) { return nil, errors.ErrUnsupported }
