package play

import (
	"errors"
	"image"
	"image/draw"
	"iter"

	"github.com/doppel/doppel/learned/dataset"
)

// reelBytes is the memory in which a reel keeps the frames that it read last.
const reelBytes = 128 << 20

// reel gives the frames of a recording in any order. A video is cheap to read only forwards, so
// it keeps one stream open, and the latest frames for stepping and scrubbing back.
type reel struct {
	source dataset.Frames
	// Frame i is kept in slot i modulo their number.
	slots []slot
	// stream is at frame position, and nil while none is open.
	stream   *stream
	position int
}

type slot struct {
	index int
	frame *image.RGBA
}

func newReel(source dataset.Frames) *reel {
	size := source.Size()
	return &reel{source: source, slots: make([]slot, min(source.Len(), max(4, reelBytes/max(1, 4*size.X*size.Y))))}
}

func (r *reel) holds(i int) bool {
	s := r.slots[i%len(r.slots)]
	return s.frame != nil && s.index == i
}

// frame is frame i, valid until the next call.
func (r *reel) frame(i int) (*image.RGBA, error) {
	if !r.holds(i) && (r.stream == nil || i < r.position || i > r.position+len(r.slots)) {
		r.close()
		// Whoever went back is likely to go back further.
		r.position = max(0, i-min(len(r.slots)/2, 30))
		r.stream = newStream(r.source.Read(dataset.Range(r.position, r.source.Len())))
	}
	for !r.holds(i) {
		frame, err := r.stream.next()
		if err != nil {
			r.close()
			return nil, err
		}
		s := &r.slots[r.position%len(r.slots)]
		if s.frame == nil {
			s.frame = image.NewRGBA(image.Rectangle{Max: r.source.Size()})
		}
		draw.Draw(s.frame, s.frame.Rect, frame, frame.Rect.Min, draw.Src)
		s.index = r.position
		r.position++
	}
	return r.slots[i%len(r.slots)].frame, nil
}

// close ends the open stream, and with it any program that decodes it.
func (r *reel) close() {
	if r.stream != nil {
		r.stream.close()
		r.stream = nil
	}
}

// stream pulls frames from a sequence that runs on a goroutine of its own. [iter.Pull2] cannot
// be used, since a window's thread is locked for some calls and not for others.
type stream struct {
	want   chan struct{}
	frames chan delivery
}

type delivery struct {
	frame *image.RGBA
	err   error
}

func newStream(frames iter.Seq2[*image.RGBA, error]) *stream {
	s := &stream{make(chan struct{}, 1), make(chan delivery)}
	wanted := func() bool {
		_, open := <-s.want
		return open
	}
	go func() {
		defer close(s.frames)
		if !wanted() {
			return
		}
		for frame, err := range frames {
			if s.frames <- (delivery{frame, err}); !wanted() {
				return
			}
		}
	}()
	return s
}

// next is the next frame, valid until the call after. It is not to be called after an error.
func (s *stream) next() (*image.RGBA, error) {
	s.want <- struct{}{}
	d, open := <-s.frames
	if !open {
		return nil, errors.New("the recording has fewer frames than it said")
	}
	return d.frame, d.err
}

func (s *stream) close() {
	close(s.want)
	<-s.frames
}
