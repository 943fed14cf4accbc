package footage

import (
	"cmp"
	"image"
	"runtime"
	"slices"
	"sync"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

// chunk is some of a run's frames, which one goroutine reads in one go.
type chunk struct {
	frames  dataset.Frames
	indices []int
	// first is the number of frames in the chunks before it.
	first int
}

// chunks divides the chosen frames of each run among readers, and counts them.
func chunks(set dataset.Set, choose func(run int) []int) (all []chunk, total int) {
	const longest = 2048
	for r, run := range set.Runs {
		for indices := range slices.Chunk(choose(r), longest) {
			all = append(all, chunk{run.Frames, indices, total})
			total += len(indices)
		}
	}
	return all, total
}

// ReadingCost is about how many seconds it takes to read and shrink a number of frames.
func ReadingCost(size image.Point, frames int) float64 {
	return float64(frames) * (2e-5 + 2e-9*float64(size.X*size.Y))
}

// keeps reports whether the pictures of all the frames are worth keeping, because they are few
// and were slow to come by.
func (f *Set) keeps() bool {
	const mostValues = 64 << 20
	g, frames := f.Framing, f.Data.Train.Len()+f.Data.Validation.Len()
	return frames*g.PictureLen() <= mostValues && (g.FrameLen() > 2*g.PictureLen() || g.Camera != nil && g.Camera.Moves)
}

// rescan is scan for some rising rows of the set that a sample was taken from.
func (f *Set) rescan(stage string, a *Sample, rows []int, visit func(i int, picture []float32)) error {
	if a.pictures != nil {
		f.job.Announce(stage)
		parallel.For(len(rows), func(i int) { visit(i, a.pictures.Row(rows[i])) })
		f.job.Spend(ReadingCost(f.Framing.Size, len(rows)))
		return f.job.Context.Err()
	}
	first := 0
	all, _ := chunks(a.set, func(r int) (indices []int) {
		end := first + a.set.Runs[r].Len()
		for ; len(rows) > 0 && rows[0] < end; rows = rows[1:] {
			indices = append(indices, rows[0]-first)
		}
		first = end
		return indices
	})
	return f.scan(stage, all, visit)
}

// shrinker is what one goroutine needs to turn frames into pictures.
type shrinker struct {
	*frame.Resampler
	picture []float32
	// copied is a frame that a reader has handed over.
	copied image.RGBA
}

// scan reads chunks on all cores, and shrinks each frame to a picture. It gives visit each picture,
// with its number among those of all the chunks, in no order.
//
// A video is slow to seek in, so a clip may be a single chunk. Its reader then hands frames to the spare cores.
func (f *Set) scan(stage string, all []chunk, visit func(i int, picture []float32)) error {
	// The spare cores hold frames of up to mostPixels in all.
	const reportEvery, mostPixels = 100, 1 << 24
	size, resampler := f.Framing.Size, f.Framing.NewResampler()
	newShrinker := func() *shrinker {
		return &shrinker{Resampler: resampler.Clone(), picture: make([]float32, f.Framing.PictureLen())}
	}
	shrink := func(s *shrinker, i int, img *image.RGBA) {
		s.Shrink(s.picture, img)
		if visit(i, s.picture); (i+1)%reportEvery == 0 {
			f.job.Spend(ReadingCost(size, reportEvery))
			f.job.Announce(stage)
		}
	}
	spare := make(chan *shrinker, max(0, min(runtime.GOMAXPROCS(0)-len(all), mostPixels/(size.X*size.Y))))
	for range cap(spare) {
		spare <- newShrinker()
	}
	var handed sync.WaitGroup
	defer handed.Wait()
	failures := make([]error, len(all))
	parallel.With(len(all), newShrinker, func(own *shrinker, r int) {
		if failures[r] = f.job.Context.Err(); failures[r] != nil {
			return
		}
		next := all[r].first
		for img, err := range all[r].frames.Read(all[r].indices) {
			if failures[r] = cmp.Or(err, f.job.Context.Err()); failures[r] != nil {
				return
			}
			i := next
			next++
			select {
			case other := <-spare:
				other.copied = image.RGBA{Pix: append(other.copied.Pix[:0], img.Pix...), Stride: img.Stride, Rect: img.Rect}
				handed.Go(func() {
					shrink(other, i, &other.copied)
					spare <- other
				})
			default:
				shrink(own, i, img)
			}
		}
	})
	return cmp.Or(failures...)
}
