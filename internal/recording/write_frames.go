package recording

import (
	"errors"
	"image"
	"iter"
)

// WriteFrames writes frames atomically as a .gif, an .mp4 or a folder of numbered PNG files.
func WriteFrames(path string, rate float64, frames iter.Seq2[*image.RGBA, error]) error {
	return Layout{}.WriteFrames(path, rate, frames)
}

// WriteFrames writes frames that carry a recording on. An .mp4 keeps its colour as finely as the recording does.
func (l Layout) WriteFrames(path string, rate float64, frames iter.Seq2[*image.RGBA, error]) error {
	return l.colour.Write(path, rate, frames)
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
func CreateFrames(path string, rate float64) (FrameWriter, error) {
	w := &frameWriter{next: make(chan handover), ready: make(chan struct{})}
	go func() {
		defer close(w.ready)
		w.err = WriteFrames(path, rate, func(yield func(*image.RGBA, error) bool) {
			for {
				w.ready <- struct{}{}
				if h := <-w.next; h == (handover{}) || !yield(h.frame, h.err) {
					return
				}
			}
		})
	}()
	if _, w.open = <-w.ready; !w.open {
		return nil, w.err
	}
	return w, nil
}

// frameWriter runs WriteFrames on a goroutine, in turn with its caller. iter.Pull would do the
// same, but cannot be shared with a window's locked thread.
type frameWriter struct {
	next  chan handover
	ready chan struct{} // is sent to when WriteFrames wants a frame, and closed when it has returned
	open  bool
	err   error
}

// handover is a frame, a reason to stop, or neither at the end.
type handover struct {
	frame *image.RGBA
	err   error
}

func (w *frameWriter) hand(h handover) error {
	if w.open {
		w.next <- h
		_, w.open = <-w.ready
	}
	return w.err
}

func (w *frameWriter) Add(frame *image.RGBA) error { return w.hand(handover{frame: frame}) }
func (w *frameWriter) Commit() error               { return w.hand(handover{}) }
func (w *frameWriter) Discard()                    { w.hand(handover{err: errors.New("the frames were discarded")}) }
