package viewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/viewer/internal/screen"
)

// MaxSeconds is the length of the longest film.
const MaxSeconds = 3600

// Film plays scene with no window and writes what the window would show: the given seconds of it
// as a .gif or an .mp4, or the moment at which they end as a .png. With 0 seconds a film is of
// two runs, up to 12 seconds, and a picture is from near the end of the first.
func Film(ctx context.Context, path string, seconds float64, scene Scene, options Options) (err error) {
	extension := strings.ToLower(filepath.Ext(path))
	rate, moving := frameRates[extension]
	if !moving && extension != ".png" {
		return fmt.Errorf("cannot write %s: end its name with .png, .gif or .mp4", path)
	}
	if !(seconds >= 0 && seconds <= MaxSeconds) {
		return fmt.Errorf("cannot film %v seconds: give a number up to %d", seconds, MaxSeconds)
	}
	a, err := newApp(scene, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()

	// play lets one frame's time pass. With no window to wait, every row is scored as it goes.
	play := func(dt float64) error {
		a.update(screen.Input{X: -1, Y: -1}, dt)
		a.session.Settle()
		return cmp.Or(ctx.Err(), a.screen.Complaint())
	}
	if !moving {
		seconds = cmp.Or(seconds, 0.75*a.session.Lap())
		steps := math.Ceil(30 * seconds)
		for range int(steps) {
			if err := play(seconds / steps); err != nil {
				return err
			}
		}
		return writePNG(path, a.screen.Paint())
	}
	seconds = cmp.Or(seconds, min(2*a.session.Lap(), 12))
	return recording.WriteFrames(path, rate, func(yield func(*image.RGBA, error) bool) {
		var err error
		for range max(1, int(seconds*rate)) {
			if !yield(a.screen.Paint(), err) {
				return
			}
			err = play(1 / rate)
		}
	})
}
