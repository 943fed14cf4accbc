// Package footage prepares frames for an autoencoder: it frames, shrinks and samples them, on all cores.
package footage

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// Measure tabulates fn, a function of one picture [1, height, width, 3], for so many of the first frames
// of the set that a sample was taken from.
func (f *Set) Measure(a *Sample, frames int, fn nets.Mapping) (*numeric.Table, error) {
	compiled, err := fit.Compile(nil, fit.Unary(fn), []int{1, f.Framing.Picture.Y, f.Framing.Picture.X, 3})
	if err != nil {
		return nil, err
	}
	t := &numeric.Table{Width: len(compiled.Result(0))}
	t.Floats = make([]float32, frames*t.Width)
	clones := compiled.Share()
	return t, f.rescan("measuring every frame", a, dataset.Range(0, frames), func(i int, picture []float32) {
		clones.Borrow(func(own *fit.Function) { copy(t.Row(i), own.Call(picture)) })
	})
}

// contrast is the standard deviation of thumbnails about their mean, on a scale of 0 to 1.
func contrast(thumbnails *numeric.Table) float64 {
	sample := &numeric.Table{Width: thumbnails.Width}
	for _, row := range numeric.Spaced(dataset.Range(0, thumbnails.Len()), 512) {
		for _, b := range thumbnails.Bytes[row*thumbnails.Width:][:thumbnails.Width] {
			sample.Floats = append(sample.Floats, float32(b)/255)
		}
	}
	_, spread := numeric.Moments(sample)
	return max(1e-4, math.Sqrt(float64(numeric.SquaredDistance(spread, make([]float32, len(spread))))/float64(len(spread))))
}

// Set is the frames that an autoencoder is trained and validated on.
type Set struct {
	// Data are the job's, but with the training frames for validation too if little moves in the held-out ones.
	Data              dataset.Split
	job               *recipe.Job
	Framing           *frame.Framing
	Backdrop          vision.Backdrop
	Train, Validation *Sample
}

// sampleSize is the most training frames that are kept in memory, at about 25 kB each. Large frames
// take long to decode, so fewer of them are read.
func sampleSize(frame image.Point) int {
	return max(3000, min(12000, int(6e9/float64(frame.X*frame.Y))))
}

// Cost is that of reading a job's samples, and then every frame.
func Cost(data dataset.Split) float64 {
	size, frames := data.Train.Runs[0].Frames.Size(), data.Train.Len()+data.Validation.Len()
	return ReadingCost(size, min(frames, sampleSize(size))+frames)
}

// Read finds how to steady a job's frames and where their subject is, and samples them.
func Read(j *recipe.Job) (*Set, error) {
	if err := checkLength(j.Data); err != nil {
		return nil, err
	}
	j.Announce("reading the frames")
	framing, err := frame.Find(j.Context, j.Data.Whole(), frame.Options{Region: j.Region})
	if err != nil {
		return nil, err
	}
	if framing.Camera == nil {
		j.Note("too little of the frames is still to show a camera's movement, so all that changes is taken for the subject")
	}
	for _, note := range framing.Notes() {
		j.Note(note)
	}
	f := &Set{Data: j.Data, job: j, Framing: framing, Backdrop: vision.Backdrop{Size: framing.Picture, Colours: framing.NewResampler().Background()}}
	if f.Train, err = f.readSample(j.Data.Train, sampleSize(framing.Size)); err != nil {
		return nil, err
	}
	if f.Validation, err = f.readSample(j.Data.Validation, sampleSize(framing.Size)/10); err != nil {
		return nil, err
	}
	f.Backdrop.Contrast = contrast(f.Train.Thumbnails)
	// Frames in which little moves would favour a model that draws nothing.
	const telling = 0.4
	if contrast(f.Validation.Thumbnails) < telling*f.Backdrop.Contrast {
		j.Note("little moves in the held-out frames, so the training frames choose the checkpoints")
		f.Validation, f.Data.Validation = f.Train, j.Data.Train
	}
	return f, nil
}

// checkLength refuses clips that leave training or validation without [BurstLength] frames in a row.
func checkLength(data dataset.Split) error {
	longest := func(set dataset.Set) (most int) {
		for _, run := range set.Runs {
			most = max(most, run.Len())
		}
		return most
	}
	if min(longest(data.Train), longest(data.Validation)) >= BurstLength {
		return nil
	}
	holdsOut := func(frames int) int {
		return longest(dataset.HoldOut(dataset.Set{Runs: []dataset.Run{{Outputs: dataset.Table{Columns: 1, Values: make([]float64, frames)}}}}).Validation)
	}
	enough := BurstLength
	for holdsOut(enough) < BurstLength {
		enough++
	}
	return fmt.Errorf("the recordings are too short: their %d frames leave %d in a row to train on and %d to hold out, and each needs %d: record a clip of at least %d frames",
		data.Train.Len()+data.Validation.Len(), longest(data.Train), longest(data.Validation), BurstLength, enough)
}

// ReadPictures reads up to about count pictures of the set that a sample was taken from, evenly spaced, as bytes.
func (f *Set) ReadPictures(a *Sample, count int) (*numeric.Table, error) {
	every := a.set.Len()/count + 1
	rows := slices.DeleteFunc(dataset.Range(0, a.set.Len()), func(row int) bool { return row%every != 0 })
	t := &numeric.Table{Width: f.Framing.PictureLen(), Bytes: make([]uint8, len(rows)*f.Framing.PictureLen())}
	return t, f.rescan("reading the frames", a, rows, func(i int, picture []float32) {
		for k, x := range picture {
			t.Bytes[i*t.Width+k] = toByte(x)
		}
	})
}
