//go:build linux

package viewer

import (
	"image"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/doppel/doppel/viewer/internal/scenetest"
	"github.com/doppel/doppel/viewer/internal/screen"
)

// BenchmarkFrame is the CPU time of the window's Update and Draw, with two models at 128 pixels
// in 1920×1080, at 60 frames a second. A copy stands for the one that Ebitengine makes of the
// picture on its way to the graphics driver.
func BenchmarkFrame(b *testing.B) {
	const name = "double-pendulum"
	for mode, keys := range map[string][]string{"predicting": nil, "tracking": {"T"}} {
		b.Run(mode, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			now := func() float64 {
				var t unix.Timespec
				if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
					b.Fatal(err)
				}
				return float64(t.Nano()) / 1e6
			}
			a := newTestApp(b, scenetest.Scene(b, name, nil, name, name), Options{Size: image.Pt(1920, 1080), Keys: keys})
			upload := make([]byte, len(a.screen.Paint().Pix))
			var times []float64
			for b.Loop() {
				began := now()
				a.update(screen.Input{}, 1.0/60)
				if picture, changed := a.paint(); changed {
					copy(upload, picture.Pix)
					times = append(times, now()-began)
				}
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)*99/100], "p99-ms")
		})
	}
}
