package play

import (
	"errors"
	"image"
	"image/draw"
	"iter"

	"github.com/doppel/doppel/learned/dataset"
)

// reelBytes is the memory in which a reel keeps what it read last.
const reelBytes = 128 << 20

// reel gives a recording's frames, or its rows of fields, in any order. A video or a compressed
// array is cheap to read only forwards, so it keeps one stream open, and the latest items for
// stepping and scrubbing back.
type reel[T any] struct {
	length int
	read   func(indices []int) iter.Seq2[T, error]
	// keep copies an item into the memory of an older one, or of the zero value.
	keep func(old, item T) T
	// Item i is kept in slot i modulo their number.
	slots []slot[T]
	// stream is at item position, and nil while none is open.
	stream   *stream[T]
	position int
}

type slot[T any] struct {
	full  bool
	index int
	item  T
}

func (s slot[T]) holds(i int) bool { return s.full && s.index == i }

func newReel[T any](length, itemBytes int, read func([]int) iter.Seq2[T, error], keep func(old, item T) T) *reel[T] {
	return &reel[T]{length: length, read: read, keep: keep, slots: make([]slot[T], min(length, max(4, reelBytes/max(1, itemBytes))))}
}

func frameReel(source dataset.Frames) *reel[*image.RGBA] {
	size := source.Size()
	return newReel(source.Len(), 4*size.X*size.Y, source.Read, func(old, frame *image.RGBA) *image.RGBA {
		if old == nil {
			old = image.NewRGBA(image.Rectangle{Max: size})
		}
		draw.Draw(old, old.Rect, frame, frame.Rect.Min, draw.Src)
		return old
	})
}

func rowReel(run dataset.Run) *reel[[]float64] {
	return newReel(run.Len(), 8*run.Cells.Width(), run.Rows, func(old, row []float64) []float64 { return append(old[:0], row...) })
}

// atHand reports whether item i can be had without reading. Where there is no reel, all can.
func (r *reel[T]) atHand(i int) bool { return r == nil || r.slots[i%len(r.slots)].holds(i) }

// at is item i, valid until the next call.
func (r *reel[T]) at(i int) (none T, err error) {
	if !r.atHand(i) && (r.stream == nil || i < r.position || i > r.position+len(r.slots)) {
		r.close()
		// Whoever went back is likely to go back further.
		r.position = max(0, i-min(len(r.slots)/2, 30))
		r.stream = newStream(r.read(dataset.Range(r.position, r.length)))
	}
	for !r.atHand(i) {
		item, err := r.stream.next()
		if err != nil {
			r.close()
			return none, err
		}
		s := &r.slots[r.position%len(r.slots)]
		*s = slot[T]{true, r.position, r.keep(s.item, item)}
		r.position++
	}
	return r.slots[i%len(r.slots)].item, nil
}

// close ends any open stream, and with it any program that decodes it.
func (r *reel[T]) close() {
	if r != nil && r.stream != nil {
		r.stream.close()
		r.stream = nil
	}
}

// stream pulls items from a sequence that runs on a goroutine of its own. [iter.Pull2] cannot
// be used, since a window's thread is locked for some calls and not for others.
type stream[T any] struct {
	want  chan struct{}
	items chan delivery[T]
}

type delivery[T any] struct {
	item T
	err  error
}

func newStream[T any](items iter.Seq2[T, error]) *stream[T] {
	s := &stream[T]{make(chan struct{}, 1), make(chan delivery[T])}
	wanted := func() bool {
		_, open := <-s.want
		return open
	}
	go func() {
		defer close(s.items)
		if !wanted() {
			return
		}
		for item, err := range items {
			if s.items <- (delivery[T]{item, err}); !wanted() {
				return
			}
		}
	}()
	return s
}

// next is the next item, valid until the call after. It is not to be called after an error.
func (s *stream[T]) next() (T, error) {
	s.want <- struct{}{}
	d, open := <-s.items
	if !open {
		d.err = errors.New("the recording is shorter than it said")
	}
	return d.item, d.err
}

func (s *stream[T]) close() {
	close(s.want)
	<-s.items
}
