package viewer

import (
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/recording"
)

// frameRates are by the file's extension. A GIF counts time in hundredths of a second.
var frameRates = map[string]float64{".gif": 25, ".mp4": 30}

func writePNG(path string, picture image.Image) error {
	return atomicfile.Write(path, func(w io.Writer) error { return png.Encode(w, picture) })
}

func clone(picture *image.RGBA) *image.RGBA {
	return &image.RGBA{Pix: slices.Clone(picture.Pix), Stride: picture.Stride, Rect: picture.Rect}
}

// freshPath is the next numbered name in the folder that no file has.
func (a *app) freshPath(extension string) string {
	for {
		a.captures++
		path := filepath.Join(a.options.Folder, fmt.Sprintf("doppel-%03d%s", a.captures, extension))
		if _, err := os.Lstat(path); err != nil {
			return path
		}
	}
}

// save writes a file on another goroutine, and then says so.
func (a *app) save(path string, write func() error) {
	a.saving.Go(func() {
		err := write()
		select {
		case a.results <- func() { a.report("Saved "+path, err) }:
		default:
		}
	})
}

// Photograph is [screen.Host]'s.
func (a *app) Photograph() {
	path, picture := a.freshPath(".png"), clone(a.screen.Paint())
	a.save(path, func() error { return writePNG(path, picture) })
}

// ToggleRecording is [screen.Host]'s.
func (a *app) ToggleRecording(extension string) {
	if a.recorder != nil {
		a.stopRecording()
		return
	}
	path := a.freshPath(extension)
	r := &recorder{
		rate: frameRates[extension], shots: make(chan shot, 1), free: make(chan *image.RGBA, 1),
		failed: make(chan struct{}),
	}
	r.free <- clone(a.screen.Picture())
	a.recorder = r
	a.save(path, func() error { return r.write(path) })
}

func (a *app) stopRecording() {
	if a.recorder != nil {
		close(a.recorder.shots)
		a.recorder, a.stale = nil, true
	}
}

// recorder turns the window's pictures into a film. While the encoder is busy it drops pictures
// and later repeats one, so that the film keeps to the clock and the window never waits.
type recorder struct {
	rate float64
	// elapsed is the seconds recorded, and sent the frames handed to the encoder.
	elapsed float64
	sent    int
	// One picture goes to the encoder through shots, and comes back through free.
	shots chan shot
	free  chan *image.RGBA
	// failed is closed once err has been set.
	failed chan struct{}
	err    error
}

type shot struct {
	picture *image.RGBA
	frames  int
}

// offer records picture if a frame is due. It reports false once the film cannot go on, because
// the encoder has failed or the window has changed size.
func (r *recorder) offer(picture *image.RGBA) bool {
	due := int(r.elapsed*r.rate) + 1 - r.sent
	if due <= 0 {
		return true
	}
	select {
	case <-r.failed:
		return false
	case buffer := <-r.free:
		if buffer.Rect != picture.Rect {
			return false
		}
		copy(buffer.Pix, picture.Pix)
		r.sent += due
		// An encoder that cannot keep up even with repeats must not fall ever further behind.
		r.shots <- shot{buffer, min(due, int(r.rate))}
	default:
	}
	return true
}

func (r *recorder) write(path string) error {
	r.err = recording.WriteFrames(path, r.rate, func(yield func(*image.RGBA, error) bool) {
		for s := range r.shots {
			for range s.frames {
				if !yield(s.picture, nil) {
					return
				}
			}
			r.free <- s.picture
		}
	})
	if r.err != nil {
		close(r.failed)
	}
	return r.err
}
