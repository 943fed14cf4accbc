package learned_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

// track steps a twin of positions beside a rig, shows it what sensor makes of each position, and
// returns the RMS of its misses.
func track(t *testing.T, twin *learned.Twin, r *rig, count int, sensor func(x float64) float64) float64 {
	t.Helper()
	squares := 0.0
	for i := range count {
		u := math.Sin(0.1 * float64(i))
		r.step(interval, u)
		must(t, twin.Step(interval, []float64{u}))
		must(t, twin.Observe([]float64{sensor(r.x)}))
		squares += math.Pow(miss(t, twin, *r), 2)
	}
	return math.Sqrt(squares / float64(count))
}

// noisy is a sensor whose noise has the given deviation, in amplitudes.
func noisy(deviation float64) func(float64) float64 {
	random := rand.New(rand.NewPCG(1, 2))
	return func(x float64) float64 { return x + testmodel.Amplitude*deviation*random.NormFloat64() }
}

// A start is as exact as one measurement here, so the filter must give their running mean.
func TestObserveAveragesEqualMeasurements(t *testing.T) {
	twin, output, sum := twinAt(t, states.Model(), rig{10, 0}), make([]float64, 2), 10.0
	for i, x := range []float64{10.001, 10.002, 10.004} {
		must(t, twin.Observe([]float64{x, 0}))
		must(t, twin.Output(output))
		if sum += x; !near(output, []float64{sum / float64(i+2), 0}, 1e-8) {
			t.Errorf("after %d measurements the output is %v, want %v", i+1, output, sum/float64(i+2))
		}
	}
}

func TestObserveBeatsTheSensorHoweverNoisy(t *testing.T) {
	// The model expects noise of 0.001.
	for _, deviation := range []float64{0.001, 0.01, 0.1} {
		r, sensor := rig{11, 1}, noisy(deviation)
		twin := twinAt(t, positions.Model(), r)
		track(t, twin, &r, 200, sensor)
		if rms := track(t, twin, &r, 500, sensor); rms > deviation/3 {
			t.Errorf("with noise of %v the state is off by %.2g", deviation, rms)
		}
	}
}

func TestObserveBeatsTheSensorOnARigThatDiffers(t *testing.T) {
	const deviation, unknownPush = 0.02, 0.5
	r, sensor, squares := rig{11, 1}, noisy(deviation), 0.0
	twin := twinAt(t, positions.Model(), r)
	for i := range 1000 {
		r.step(interval, unknownPush)
		must(t, twin.Step(interval, []float64{0}))
		must(t, twin.Observe([]float64{sensor(r.x)}))
		if i >= 500 {
			squares += math.Pow(stateOf(t, twin)[0]-r.state()[0], 2)
		}
	}
	if rms := math.Sqrt(squares / 500); rms > 0.7*deviation {
		t.Errorf("with noise of %v the position is off by %.2g", deviation, rms)
	}
}

func TestObservePicksUpALostRig(t *testing.T) {
	r, sensor := rig{11, 4}, noisy(0.001)
	twin := twinAt(t, positions.Model(), rig{7, -5})
	for _, event := range []string{"a wrong start", "a kick", "a jump"} {
		track(t, twin, &r, 10, sensor)
		if rms := track(t, twin, &r, 200, sensor); rms > 0.002 {
			t.Errorf("ten rows after %s the state is off by %.2g", event, rms)
		}
		r = rig{r.x, r.v + 3}
		if event == "a kick" {
			r.x -= 1.5
		}
	}
}

func TestObserveDropsALoneGlitch(t *testing.T) {
	r, sensor := rig{11, 1}, noisy(0.001)
	twin := twinAt(t, positions.Model(), r)
	track(t, twin, &r, 50, sensor)
	if rms := track(t, twin, &r, 1, func(float64) float64 { return 500 }) + track(t, twin, &r, 10, sensor); rms > 0.002 {
		t.Errorf("the state is off by %.2g", rms)
	}
}

func TestObserveAtItsOwnRate(t *testing.T) {
	for _, gap := range []float64{0.001, 0.3, 30.2} {
		r := rig{11, 1}
		twin := twinAt(t, positions.Model(), rig{10.9, 0.8})
		for i := range 100 {
			if i == 5 {
				gap = min(gap, 0.3)
			}
			for range 10 {
				must(t, twin.Step(gap/10, []float64{1}))
			}
			r.step(gap, 1)
			must(t, twin.Observe([]float64{r.x}))
		}
		if e := miss(t, twin, r); e > 0.002 {
			t.Errorf("with rows %v s apart the state is off by %.2g", gap, e)
		}
	}
}

func TestObserveSurvivesAnUnstableJacobian(t *testing.T) {
	for _, growth := range []float64{50, 1e30, math.NaN()} {
		m := testmodel.Oscillator{}.Model()
		var b assemble.Builder
		b.Input(1, 2)
		b.Input(1)
		m.Tapes.Jacobian = b.Tape(b.Const([]int{2, 2}, growth, growth, 0, growth))
		r := rig{11, 1}
		twin := twinAt(t, m, rig{10, 0})
		for range 20 {
			r.step(5, 0)
			must(t, twin.Step(5, nil))
			must(t, twin.Observe([]float64{r.x, r.v}))
		}
		if e := miss(t, twin, r); !(e < 0.001) {
			t.Errorf("with growth %v the state is off by %.2g", growth, e)
		}
	}
}

func TestMoreHistoryStartsBetter(t *testing.T) {
	twin, sensor := load(t, positions.Model()).NewTwin(), noisy(0.001)
	misses := map[int]float64{}
	for range 50 {
		r, rows := rig{11, 2}, [][]float64{}
		for i := range 12 {
			if i > 0 {
				r.step(interval, rows[i-1][1])
			}
			rows = append(rows, []float64{sensor(r.x), 5 * math.Sin(float64(i))})
		}
		for _, count := range []int{2, 4, 8, 12} {
			must(t, twin.Reset(rows[12-count:]...))
			misses[count] += miss(t, twin, r) / 50
		}
	}
	if misses[2] > 0.03 || misses[4] > misses[2]/2 || misses[8] > misses[4]/2 || misses[12] != misses[8] {
		t.Errorf("the mean misses are %v", misses)
	}
}

// wrapping makes x an angle that is recorded from 1 to 11, so that 11.2 reads 1.2.
func wrapping() (*format.Model, func(float64) float64) {
	m := positions.Model()
	m.Outputs[0].Period, m.Outputs[0].Wraps, m.Outputs[0].WrapLow = 10, true, 1
	m.Filter.Periods = []float64{10 / testmodel.Amplitude}
	return m, func(x float64) float64 { return math.Mod(x-1, 10) + 1 }
}

func TestAnglesWrap(t *testing.T) {
	m, wrap := wrapping()
	twin, r := load(t, m).NewTwin(), rig{10.95, 4}
	first := []float64{r.x, 0}
	r.step(interval, 0)
	must(t, twin.Reset(first, []float64{wrap(r.x), 0}))
	output := make([]float64, 1)
	must(t, twin.Output(output))
	if miss(t, twin, r) > 1e-4 || !near(output, []float64{r.x - 10}, 1e-5) {
		t.Errorf("a start across the seam gives the state %v and the output %v for %v", stateOf(t, twin), output, r)
	}
	if rms := track(t, twin, &r, 200, wrap); rms > 1e-4 {
		t.Errorf("tracking across the seam is off by %.2g", rms)
	}
}

func TestObserveFrame(t *testing.T) {
	r := rig{11, 3}
	twin := twinAt(t, frames.Model(), rig{9, 0})
	for range 15 {
		r.step(interval, 0)
		must(t, twin.Step(interval, []float64{0}))
		must(t, twin.ObserveFrame(testmodel.Draw(r.x)))
	}
	if e := miss(t, twin, r); e > 0.003 {
		t.Errorf("the state is off by %.2g", e)
	}
}
