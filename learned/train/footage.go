package train

import (
	"cmp"
	"context"
	"math"
	"slices"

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

// scan reads reels on all cores, and shrinks each frame to a picture. newVisitor is called once a
// reel; its visitor is given each picture, with its number among those of all the reels.
func scan(ctx context.Context, framing *frame.Framing, all []reel, newVisitor func() (visit func(i int, picture []float32), done func())) error {
	resampler := framing.NewResampler()
	failures := make([]error, len(all))
	fit.Parallel(len(all), func(r int) {
		if failures[r] = ctx.Err(); failures[r] != nil {
			return
		}
		visit, done := newVisitor()
		defer done()
		shrinker, picture, i := resampler.Clone(), make([]float32, framing.PictureLen()), all[r].first
		for img, err := range all[r].frames.Read(all[r].indices) {
			if failures[r] = cmp.Or(err, ctx.Err()); failures[r] != nil {
				return
			}
			shrinker.Shrink(picture, img)
			visit(i, picture)
			i++
		}
	})
	return cmp.Or(failures...)
}

// measure tabulates f, a function of one picture [1, height, width, 3], for the frames of a set.
func measure(ctx context.Context, framing *frame.Framing, set dataset.Set, f mapping) (*fit.Table, error) {
	compiled, err := fit.Compile(nil, unary(f), []int{1, framing.Picture.Y, framing.Picture.X, 3})
	if err != nil {
		return nil, err
	}
	all, total := reels(set, func(r int) []int { return dataset.Range(0, set.Runs[r].Len()) })
	t := &fit.Table{Width: len(compiled.Result(0))}
	t.Floats = make([]float32, total*t.Width)
	idle := make(chan *fit.Function, len(all))
	return t, scan(ctx, framing, all, func() (func(int, []float32), func()) {
		var own *fit.Function
		select {
		case own = <-idle:
		default:
			own = compiled.Clone()
		}
		return func(i int, picture []float32) { copy(t.Row(i), own.Call(picture)) }, func() { idle <- own }
	})
}

// contrast is the standard deviation of thumbnails about their mean, on a scale of 0 to 1.
func contrast(thumbnails *fit.Table) float64 {
	count := min(thumbnails.Len(), 512)
	sample := &fit.Table{Width: thumbnails.Width}
	for i := range count {
		for _, b := range thumbnails.Bytes[i*thumbnails.Len()/count*thumbnails.Width:][:thumbnails.Width] {
			sample.Floats = append(sample.Floats, float32(b)/255)
		}
	}
	_, spread := moments(sample)
	return max(1e-4, math.Sqrt(float64(squaredDistance(spread, make([]float32, len(spread))))/float64(len(spread))))
}

// footage is the frames that an autoencoder is trained and validated on.
type footage struct {
	framing           *frame.Framing
	backdrop          nets.Backdrop
	train, validation *album
}

// The most frames that are kept in memory, at about 25 kB each.
const (
	trainingAlbum   = 12000
	validationAlbum = 1200
)

func readFootage(j *job) (*footage, error) {
	j.announce("reading the frames")
	framing, err := frame.Find(j.data.Train.With(slices.Concat(j.data.Train.Runs, j.data.Validation.Runs)), 0)
	if err != nil {
		return nil, err
	}
	f := &footage{framing: framing, backdrop: nets.Backdrop{Size: framing.Picture, Colours: framing.NewResampler().Background()}}
	if f.train, err = f.readAlbum(j.ctx, j.data.Train, trainingAlbum); err != nil {
		return nil, err
	}
	if f.validation, err = f.readAlbum(j.ctx, j.data.Validation, validationAlbum); err != nil {
		return nil, err
	}
	f.backdrop.Contrast = contrast(f.train.thumbnails)
	return f, nil
}
