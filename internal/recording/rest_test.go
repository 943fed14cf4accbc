package recording

import (
	"fmt"
	"math"
	"math/rand/v2"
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
