//go:build linux

package viewer

import (
	"image"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/scenetest"
	"github.com/doppel/doppel/viewer/internal/screen"
)

// recorded is a scene of 6,000 rows of noise in one column, or of 60 in a square field.
func recorded(side int) Scene {
	set, run := dataset.Set{Outputs: []dataset.Column{{Name: "y"}}}, dataset.Run{}
	rows := 6000
	if side > 1 {
		rows = 60
	}
	table := dataset.Table{Columns: side * side, Values: make([]float64, rows*side*side)}
	for i := range table.Values {
		table.Values[i] = rand.NormFloat64()
	}
	for i := range rows {
		run.Times = append(run.Times, 2*float64(i)/float64(rows))
	}
	if run.Outputs = table; side > 1 {
		set.Outputs, set.Fields = nil, []dataset.Field{{Name: "u", Shape: []int{side, side}}}
		run.Outputs, run.Cells = dataset.Table{}, dataset.CellsOf(table)
	}
	return Scene{Truth: Recordings(set.With([]dataset.Run{run}))}
}

// BenchmarkFrame is the CPU time of the window's Update and Draw in 1920×1080, at 60 frames a second.
// A copy stands for the one that Ebitengine makes of the picture on its way to the graphics driver.
func BenchmarkFrame(b *testing.B) {
	const name = "double-pendulum"
	twoModels := func() Scene { return scenetest.Scene(b, name, nil, name, name) }
	for _, c := range []struct {
		mode  string
		scene func() Scene
		keys  []string
	}{
		{"predicting", twoModels, nil},
		{"tracking", twoModels, []string{"T"}},
		{"plume", func() Scene { return scenetest.Scene(b, "plume", nil, "plume") }, nil},
		{"log", func() Scene { return recorded(1) }, nil},
		{"field", func() Scene { return recorded(512) }, nil},
	} {
		b.Run(c.mode, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			now := func() float64 {
				var t unix.Timespec
				if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
					b.Fatal(err)
				}
				return float64(t.Nano()) / 1e6
			}
			a := newTestApp(b, c.scene(), Options{Size: image.Pt(1920, 1080), Keys: c.keys})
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
