package learned_test

import (
	"errors"
	"fmt"
	"image"
	"iter"
	"math"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

// film is frames of the oscillator at these positions.
type film []float64

func (f film) Len() int          { return len(f) }
func (f film) Size() image.Point { return testmodel.FrameSize }

func (f film) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for _, i := range indices {
			if !yield(testmodel.Draw(f[i]), nil) {
				return
			}
		}
	}
}

// record logs count rows of a driven rig, with gap(i) intervals after row i.
func record(sight testmodel.Sight, count int, gap func(i int) float64) (dataset.Run, rig) {
	run, r, time := dataset.Run{Inputs: dataset.Table{Columns: 1}}, rig{10.9, 3}, 1e4
	var xs film
	for i := range count {
		if i > 0 {
			dt := gap(i-1) * interval
			r.step(dt, run.Inputs.Values[i-1])
			time += dt
		}
		run.Times, xs = append(run.Times, time), append(xs, r.x)
		run.Inputs.Values = append(run.Inputs.Values, 2*math.Cos(20*time))
		run.Outputs.Values = append(run.Outputs.Values, r.x, r.v)
	}
	switch run.Outputs.Columns = 2; sight {
	case testmodel.Positions:
		run.Outputs = dataset.Table{Columns: 1, Values: xs}
	case testmodel.Frames:
		run.Outputs, run.Frames = dataset.Table{}, xs
	}
	return run, r
}

func every(intervals float64) func(int) float64 { return func(int) float64 { return intervals } }

func TestFollowTakesAnyTiming(t *testing.T) {
	timings := map[string]func(int) float64{
		"the same rate":   every(1),
		"4 times as fast": every(0.25),
		"a little faster": every(0.6),
		"a little slower": every(1.2),
		"5 times as slow": every(5),
		"jitter":          func(i int) float64 { return 1 + 0.03*math.Sin(float64(7*i+1)) },
		"uneven":          func(i int) float64 { return 1 + 0.7*math.Sin(float64(7*i+1)) },
		"dropped rows":    func(i int) float64 { return float64(2 - i%2) },
	}
	for _, o := range []testmodel.Oscillator{states, positions, frames} {
		twin := load(t, o.Model()).NewTwin()
		for name, gap := range timings {
			for _, count := range []int{2, 3, 40} {
				run, r := record(o.Sight, count, gap)
				tolerance := 0.002
				if o == frames {
					// Rounding to bytes blurs the velocity that two close frames give.
					tolerance += 2e-4 / (run.Times[count-1] - run.Times[0])
				}
				if err := twin.Follow(run); err != nil || miss(t, twin, r) > tolerance {
					t.Errorf("sight %d, %s, %d rows: off by %.2g (%v)", o.Sight, name, count, miss(t, twin, r), err)
				}
			}
		}
	}
}

func TestFollowAgreesWithReset(t *testing.T) {
	run, _ := record(testmodel.Positions, 20, every(1))
	var rows [][]float64
	sensor := noisy(0.001)
	for i, x := range run.Outputs.Values {
		run.Outputs.Values[i] = sensor(x)
		rows = append(rows, []float64{run.Outputs.Values[i], run.Inputs.Values[i]})
	}
	twin := load(t, positions.Model()).NewTwin()
	must(t, twin.Reset(rows...))
	want := stateOf(t, twin)
	must(t, twin.Follow(run))
	if got := stateOf(t, twin); !near(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFollowSkipsGaps(t *testing.T) {
	for _, o := range []testmodel.Oscillator{states, positions} {
		twin := load(t, o.Model()).NewTwin()
		for name, blank := range map[string]func(row, column int) bool{
			"the last rows":     func(row, _ int) bool { return row >= 18 },
			"all but two early": func(row, _ int) bool { return row != 3 && row != 7 },
			"a chequer":         func(row, column int) bool { return (row+column)%2 == 0 },
			"two in three":      func(row, column int) bool { return column == 0 && row%3 != 0 },
		} {
			run, r := record(o.Sight, 30, every(1))
			for i := range run.Outputs.Values {
				if blank(i/run.Outputs.Columns, i%run.Outputs.Columns) {
					run.Outputs.Values[i] = math.NaN()
				}
			}
			if err := twin.Follow(run); err != nil || miss(t, twin, r) > 0.001 {
				t.Errorf("sight %d, %s: off by %.2g (%v)", o.Sight, name, miss(t, twin, r), err)
			}
		}
	}
}

func TestFollowUsesPartialRowsAndHoldsInputs(t *testing.T) {
	twin := load(t, states.Model()).NewTwin()
	run, r := record(testmodel.States, 8, every(1))
	// Only the first row has a velocity, which is off by 0.003, and positions must mend it.
	run.Outputs.Values[1] += 0.003 * testmodel.Omega * testmodel.Amplitude
	for row := 1; row < 8; row++ {
		run.Outputs.Row(row)[1] = math.NaN()
	}
	run.Inputs.Values[7] = math.NaN()
	if err := twin.Follow(run); err != nil || miss(t, twin, r) > 0.0028 {
		t.Errorf("off by %.2g (%v)", miss(t, twin, r), err)
	}
}

func TestFollowAcrossASeam(t *testing.T) {
	m, wrap := wrapping()
	twin, output := load(t, m).NewTwin(), make([]float64, 1)
	for _, gap := range []float64{0.6, 1, 3} {
		run, r := record(testmodel.Positions, 4, every(gap))
		for i, x := range run.Outputs.Values {
			run.Outputs.Values[i] = wrap(x)
		}
		must(t, twin.Follow(run))
		must(t, twin.Output(output))
		if !near(output, []float64{wrap(r.x)}, 1e-3) || !near(stateOf(t, twin)[1:], r.state()[1:], 1e-3) {
			t.Errorf("rows %v intervals apart give %v for %v", gap, stateOf(t, twin), r.state())
		}
	}
}

func TestDiscreteModelFollowsRowsOnItsGrid(t *testing.T) {
	o := positions
	o.Discrete = true
	twin := load(t, o.Model()).NewTwin()
	for _, gap := range []float64{0.1, 1, 1.5, 2} {
		run, _ := record(o.Sight, 40, every(gap))
		var r rig
		for i := range run.Times {
			r = rig{10.9, 3}
			r.step(float64(i)*gap*interval, 1)
			run.Outputs.Values[i], run.Inputs.Values[i] = r.x, 1
		}
		if err := twin.Follow(run); err != nil || miss(t, twin, r) > 0.001 {
			t.Errorf("rows %v steps apart: off by %.2g (%v)", gap, miss(t, twin, r), err)
		}
	}
}

func TestFollowRefusesWhatDoesNotFixTheState(t *testing.T) {
	twin := twinAt(t, positions.Model(), rig{11, 1})
	before := stateOf(t, twin)
	two := func(gap float64, edit func(*dataset.Run)) error {
		run, _ := record(testmodel.Positions, 2, every(gap))
		edit(&run)
		return twin.Follow(run)
	}
	asItIs := func(*dataset.Run) {}
	misleading, _ := record(testmodel.Positions, 3, every(5))
	misleading.Outputs.Values[2] -= testmodel.Amplitude
	halfPeriod := math.Pi / testmodel.Omega / interval
	for _, c := range []struct {
		want    string
		history bool
		err     error
	}{
		{"too far apart", true, two(halfPeriod, asItIs)},
		{"too far apart", true, two(4.5*halfPeriod, asItIs)},
		{"too far apart", true, twin.Follow(misleading)},
		{"the run has 1 row,", true, two(1, func(r *dataset.Run) { *r = r.Slice(0, 1) })},
		{`2 recent values of "x"`, true, two(1, func(r *dataset.Run) { r.Outputs.Values[0] = math.NaN() })},
		{`"u" has no values`, true, two(1, func(r *dataset.Run) { r.Inputs.Values = []float64{math.NaN(), math.NaN()} })},
		{`"x" is +Inf in row 1`, false, two(1, func(r *dataset.Run) { r.Outputs.Values[1] = math.Inf(1) })},
		{"do not increase at row 1", false, two(0, asItIs)},
		{"2 rows, but 0 times", false, two(1, func(r *dataset.Run) { r.Times = nil })},
		{"1 outputs and 0 inputs", false, two(1, func(r *dataset.Run) { r.Inputs = dataset.Table{} })},
	} {
		if !strings.Contains(fmt.Sprint(c.err), c.want) || errors.Is(c.err, learned.ErrHistory) != c.history {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
	if after := stateOf(t, twin); !near(after, before, 0) {
		t.Errorf("the state went from %v to %v", before, after)
	}
}
