package train

import (
	"cmp"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// reel is some of a run's frames, which one goroutine reads in one go.
type reel struct {
	frames  dataset.Frames
	indices []int
	// first is the number of frames in the reels before it.
	first int
}

// reels divides the chosen frames of each run among readers, and counts them.
func reels(set dataset.Set, choose func(run int) []int) (all []reel, total int) {
	const longest = 2048
	for r, run := range set.Runs {
		for indices := range slices.Chunk(choose(r), longest) {
			all = append(all, reel{run.Frames, indices, total})
			total += len(indices)
		}
	}
	return all, total
}

// readingCost is about how many seconds it takes to read and shrink a number of frames.
func readingCost(size image.Point, frames int) float64 {
	return float64(frames) * (2e-5 + 2e-9*float64(size.X*size.Y))
}

// scan reads reels on all cores, and shrinks each frame to a picture. It gives visit each picture,
// with its number among those of all the reels.
func (f *footage) scan(stage string, all []reel, visit func(i int, picture []float32)) error {
	const reportEvery = 100
	var reporting sync.Mutex
	resampler := f.framing.NewResampler()
	failures := make([]error, len(all))
	fit.Parallel(len(all), func(r int) {
		if failures[r] = f.job.ctx.Err(); failures[r] != nil {
			return
		}
		shrinker, picture, i := resampler.Clone(), make([]float32, f.framing.PictureLen()), all[r].first
		for img, err := range all[r].frames.Read(all[r].indices) {
			if failures[r] = cmp.Or(err, f.job.ctx.Err()); failures[r] != nil {
				return
			}
			shrinker.Shrink(picture, img)
			visit(i, picture)
			if i++; i%reportEvery == 0 {
				reporting.Lock()
				f.job.trainer.Spend(readingCost(f.framing.Size, reportEvery))
				f.job.announce(stage)
				reporting.Unlock()
			}
		}
	})
	return cmp.Or(failures...)
}

// measure tabulates fn, a function of one picture [1, height, width, 3], for the frames of a set.
func (f *footage) measure(set dataset.Set, fn mapping) (*fit.Table, error) {
	compiled, err := fit.Compile(nil, unary(fn), []int{1, f.framing.Picture.Y, f.framing.Picture.X, 3})
	if err != nil {
		return nil, err
	}
	all, total := reels(set, func(r int) []int { return dataset.Range(0, set.Runs[r].Len()) })
	t := &fit.Table{Width: len(compiled.Result(0))}
	t.Floats = make([]float32, total*t.Width)
	clones := compiled.Share()
	return t, f.scan("measuring every frame", all, func(i int, picture []float32) {
		clones.Borrow(func(own *fit.Function) { copy(t.Row(i), own.Call(picture)) })
	})
}

// contrast is the standard deviation of thumbnails about their mean, on a scale of 0 to 1.
func contrast(thumbnails *fit.Table) float64 {
	sample := &fit.Table{Width: thumbnails.Width}
	for _, row := range spaced(dataset.Range(0, thumbnails.Len()), 512) {
		for _, b := range thumbnails.Bytes[row*thumbnails.Width:][:thumbnails.Width] {
			sample.Floats = append(sample.Floats, float32(b)/255)
		}
	}
	_, spread := moments(sample)
	return max(1e-4, math.Sqrt(float64(squaredDistance(spread, make([]float32, len(spread))))/float64(len(spread))))
}

// footage is the frames that an autoencoder is trained and validated on.
type footage struct {
	job               *job
	framing           *frame.Framing
	backdrop          nets.Backdrop
	train, validation *album
}

// albumSize is the most training frames that are kept in memory, at about 25 kB each. Large frames
// take long to decode, so fewer of them are read.
func albumSize(frame image.Point) int {
	return max(3000, min(12000, int(6e9/float64(frame.X*frame.Y))))
}

// footageCost is that of reading a job's albums, and then every frame.
func footageCost(data dataset.Split) float64 {
	size, frames := data.Train.Runs[0].Frames.Size(), data.Train.Len()+data.Validation.Len()
	return readingCost(size, min(frames, albumSize(size))+frames)
}

func readFootage(j *job) (*footage, error) {
	j.announce("reading the frames")
	framing, err := frame.Find(j.data.Train.With(slices.Concat(j.data.Train.Runs, j.data.Validation.Runs)), 0)
	if err != nil {
		return nil, err
	}
	f := &footage{job: j, framing: framing, backdrop: nets.Backdrop{Size: framing.Picture, Colours: framing.NewResampler().Background()}}
	if f.train, err = f.readAlbum(j.data.Train, albumSize(framing.Size)); err != nil {
		return nil, err
	}
	if f.validation, err = f.readAlbum(j.data.Validation, albumSize(framing.Size)/10); err != nil {
		return nil, err
	}
	f.backdrop.Contrast = contrast(f.train.thumbnails)
	// Frames in which little moves would favour a model that draws nothing.
	const telling = 0.4
	if contrast(f.validation.thumbnails) < telling*f.backdrop.Contrast {
		j.note("little moves in the held-out frames, so the training frames choose the checkpoints")
		f.validation, j.data.Validation = f.train, j.data.Train
	}
	return f, nil
}
