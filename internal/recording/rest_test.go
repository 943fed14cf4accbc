package recording

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func TestLongRestIsNotTrainedOn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ring := func(t float64) float64 { return math.Exp(-1.5*t) * math.Cos(5*t) }
	still := func(float64) float64 { return 0 }
	for _, c := range []struct {
		name string
		x, u func(t float64) float64
		// The rows that are kept, of 60 s, start and end within these times.
		start, end [2]float64
	}{
		{"ring-down", ring, func(float64) float64 { return 0.1 }, [2]float64{0, 0}, [2]float64{4, 7}},
		{"late knock", func(t float64) float64 { return ring(math.Abs(t - 30)) }, still, [2]float64{20, 26}, [2]float64{34, 40}},
		{"slow decay", func(t float64) float64 { return ring(t / 10) }, still, [2]float64{0, 0}, [2]float64{59.9, 60}},
		{"steady swing", func(t float64) float64 { return math.Sin(9 * t) }, still, [2]float64{0, 0}, [2]float64{59.9, 60}},
		{"glitch", func(t float64) float64 { return math.Sin(9*t) - 9999*max(0, 1-100*math.Abs(t-30)) }, still, [2]float64{0, 0}, [2]float64{59.9, 60}},
		{"stuck under a drive", ring, math.Sin, [2]float64{0, 0}, [2]float64{59.9, 60}},
		{"small lasting swing", func(t float64) float64 { return 5*ring(t) + 0.2*math.Sin(5*t) }, still, [2]float64{0, 0}, [2]float64{59.9, 60}},
		{"noise alone", still, still, [2]float64{0, 0}, [2]float64{59.9, 60}},
	} {
		text := []byte("t,x,u\n")
		for i := range 3000 {
			time := float64(i) / 50
			text = fmt.Appendf(text, "%v,%v,%v\n", time, c.x(time)+0.003*random.NormFloat64(), c.u(time))
		}
		set, report, err := readText(t, string(text), Options{Inputs: []string{"u"}})
		if err != nil {
			t.Fatal(err)
		}
		times := set.Runs[0].Times
		if start, end := times[0], times[len(times)-1]; start < c.start[0] || start > c.start[1] || end < c.end[0] || end > c.end[1] {
			t.Errorf("%s: kept %v s to %v s", c.name, start, end)
		}
		if len(times) < 3000 {
			wantReport(t, report, fmt.Sprintf("left out %d rows", 3000-len(times)))
		}
		scored, _, err := ReadFor([]string{set.Runs[0].Name}, Options{}, Expected{Outputs: set.Outputs, Inputs: set.Inputs, Interval: 0.02})
		if err != nil || scored.Len() != 3000 {
			t.Errorf("%s: a trained model is given %d rows (error %v)", c.name, scored.Len(), err)
		}
	}
}

func TestSlowStartAndSlowClockAreNoRest(t *testing.T) {
	for name, row := range map[string]func(i float64) []float64{
		"an epidemic": func(i float64) []float64 { return []float64{i, 1 / (1 + math.Exp((850-i)/30))} },
		"dense at first": func(i float64) []float64 {
			time := max(i/100, i-891)
			return []float64{time, math.Round(max(0, time-9))}
		},
	} {
		if set, _ := readRows(t, "t,x", 1000, Options{}, row); set.Len() != 1000 {
			t.Errorf("%s: kept %d rows", name, set.Len())
		}
	}
}

func TestStillEndOfAClipIsNotTrainedOn(t *testing.T) {
	for name, c := range map[string]struct {
		swing       func(i float64) float64 // in pixels
		o           Options
		least, most int
	}{
		"dies away":      {func(i float64) float64 { return 12 * math.Exp(-i/25) * math.Cos(i/2) }, Options{}, 45, 90},
		"chosen by --to": {func(i float64) float64 { return 12 * math.Exp(-i/25) * math.Cos(i/2) }, Options{To: 189}, 189, 189},
		"held at first":  {func(i float64) float64 { return 12 * math.Cos(max(0, i-100)/2) }, Options{}, 89, 95},
		"creeps to rest": {func(i float64) float64 { return 1 - math.Exp(-i/60) }, Options{}, 170, 189},
		"strobed":        {func(i float64) float64 { return 12 * math.Cos(i*math.Pi/2) }, Options{}, 189, 189},
	} {
		dir := filepath.Join(t.TempDir(), "clip")
		err := WriteFrames(dir, 30, func(yield func(*image.RGBA, error) bool) {
			frame := image.NewRGBA(image.Rect(0, 0, 40, 4))
			for i := range 189 {
				for p := range 40 * 4 {
					bar := uint8(255 * min(1, max(0, 4-math.Abs(float64(p%40)-20-c.swing(float64(i))))))
					copy(frame.Pix[4*p:], []uint8{bar, bar, bar, 255})
				}
				yield(frame, nil)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		if set, _, err := Read([]string{dir}, c.o); err != nil || set.Len() < c.least || set.Len() > c.most {
			t.Errorf("%s: kept %d frames (error %v), want %d to %d", name, set.Len(), err, c.least, c.most)
		}
	}
}
