package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

type signal = func(t float64) float64

// sampled is 20 s of signals at 100 Hz, in columns called c0, c1 …
func sampled(signals ...signal) Set {
	set := Set{Runs: []Run{{Outputs: Table{Columns: len(signals)}}}}
	for j := range signals {
		set.Outputs = append(set.Outputs, Column{Name: fmt.Sprint("c", j)})
	}
	run := &set.Runs[0]
	for i := range 2000 {
		run.Times = append(run.Times, float64(i)/100)
		for _, f := range signals {
			run.Outputs.Values = append(run.Outputs.Values, f(float64(i)/100))
		}
	}
	return set
}

func wave(amplitude, omega, phase float64) signal {
	return func(t float64) float64 { return amplitude * math.Sin(omega*t+phase) }
}

func sum(f, g signal) signal { return func(t float64) float64 { return f(t) + g(t) } }

func times(k float64, f signal) signal { return func(t float64) float64 { return k * f(t) } }

func slope(f signal) signal {
	return func(t float64) float64 { return (f(t+1e-5) - f(t-1e-5)) / 2e-5 }
}

func TestRatesAreFoundFromTheData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(float64) float64 { return random.NormFloat64() }
	swing := wave(1, 3, 0)
	rich := sum(swing, wave(0.5, 7.3, 1))
	twin := sum(times(1.02, swing), wave(0.02, 9, 0))
	spin := func(t float64) float64 { return 4*t + swing(t) }
	type claim struct {
		of   string
		gain float64
	}
	for _, c := range []struct {
		name    string
		signals []signal
		want    map[int]claim
	}{
		{"harmonic, rate first", []signal{slope(swing), swing}, map[int]claim{0: {"c1", 1}}},
		{"harmonic at 1 rad/s", []signal{slope(wave(1, 1, 0)), wave(1, 1, 0)}, map[int]claim{0: {"c1", 1}}},
		{"degrees", []signal{times(180/math.Pi, swing), slope(swing)}, map[int]claim{1: {"c0", 180 / math.Pi}}},
		{"rpm", []signal{rich, times(30/math.Pi, slope(rich))}, map[int]claim{1: {"c0", math.Pi / 30}}},
		{"scales 1e12 apart", []signal{times(1e-6, swing), times(1e6, slope(swing))}, map[int]claim{1: {"c0", 1e-12}}},
		{"opposite sign", []signal{rich, times(-1, slope(rich))}, map[int]claim{1: {"c0", -1}}},
		{"noise", []signal{sum(swing, times(0.03, noise)), sum(slope(swing), times(0.4, noise))}, map[int]claim{1: {"c0", 1}}},
		{"coarse encoder", []signal{func(t float64) float64 { return math.Round(10*swing(t)) / 10 }, slope(swing)}, map[int]claim{1: {"c0", 1}}},
		{"late rate", []signal{swing, func(t float64) float64 { return slope(swing)(t - 0.08) }}, map[int]claim{1: {"c0", 1}}},
		{"wrapping", []signal{func(t float64) float64 { return math.Remainder(spin(t), 2*math.Pi) }, slope(spin)}, map[int]claim{1: {"c0", 1}}},
		{"gaps", []signal{func(t float64) float64 { return rich(t) + 0*math.Sqrt(noise(t)) }, slope(rich)}, map[int]claim{1: {"c0", 1}}},
		{"links in phase", []signal{swing, twin, slope(twin), slope(swing)}, map[int]claim{2: {"c1", 1}, 3: {"c0", 1}}},
		{"with acceleration", []signal{slope(slope(rich)), slope(rich), sum(rich, times(0.01, noise))}, map[int]claim{1: {"c2", 1}}},
		{"rate with an offset", []signal{rich, sum(slope(rich), func(float64) float64 { return 0.3 })}, map[int]claim{1: {"c0", 1}}},
		{"late rate of two swings", []signal{rich, func(t float64) float64 { return slope(rich)(t - 0.04) }}, map[int]claim{1: {"c0", 1}}},
		{"leaky integral", []signal{rich, sum(slope(rich), times(0.7, rich))}, nil},
		{"leaky integral with noise", []signal{sum(rich, times(0.01, noise)), sum(slope(rich), times(0.7, rich))}, nil},
		{"a second term", []signal{rich, sum(slope(rich), wave(0.5, 1.1, 0)), wave(1, 1.1, 0)}, nil},
		{"two sensors of the rate", []signal{rich, sum(slope(rich), times(0.8, noise)), sum(times(0.37, slope(rich)), wave(0.3, 0.4, 0))}, map[int]claim{1: {"c0", 1}}},
		{"circular motion", []signal{swing, wave(1, 3, math.Pi/2)}, nil},
		{"nearly quadrature", []signal{swing, wave(0.7, 3, 1.3), wave(2, 3, 0.2)}, nil},
		{"decays", []signal{func(t float64) float64 { return math.Exp(-t / 3) }, func(t float64) float64 { return 2.3 * math.Exp(-t/3) }}, nil},
		{"drift beside a level", []signal{func(t float64) float64 { return t + 0.1*swing(t) }, sum(func(float64) float64 { return 1 }, wave(0.01, 1.7, 0))}, nil},
		{"noise alone", []signal{noise, noise, noise}, nil},
	} {
		for j, column := range Infer(sampled(c.signals...)).Outputs {
			if got := (claim{column.RateOf, column.RateGain}); got != c.want[j] {
				t.Errorf("%s: column %d is the rate of %v, want %v", c.name, j, got, c.want[j])
			}
		}
	}
	if got := Infer(sampled(times(651.9, rich), slope(rich))).Outputs[1]; math.Abs(got.RateGain/651.9-1) > 1e-3 {
		t.Errorf("with encoder counts: %v", got)
	}
}

func TestFieldsHaveNoRates(t *testing.T) {
	for _, width := range []int{24, 256} {
		var field []signal
		for j := range width {
			field = append(field, wave(1, 2*math.Pi, 2*math.Pi*float64(j)/float64(width)))
		}
		for _, column := range Infer(sampled(field...)).Outputs {
			if column.RateOf != "" {
				t.Fatalf("a travelling wave of %d columns has %v", width, column)
			}
		}
	}
}

func TestAngles(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	stored := 0.0
	spin := func(t float64) float64 { return 4*t + math.Sin(3*t) }
	for _, c := range []struct {
		signal signal
		want   Column
	}{
		{func(t float64) float64 { return math.Remainder(spin(t), 2*math.Pi) }, Column{Name: "a", Period: 2 * math.Pi, Wraps: true, WrapLow: -math.Pi}},
		{func(t float64) float64 { return math.Mod(57*spin(t), 360) }, Column{Name: "b", Period: 360, Wraps: true}},
		{func(t float64) float64 { return math.Remainder(math.Pi+0.2*math.Sin(t), 2*math.Pi) }, Column{Name: "hanging", Period: 2 * math.Pi, Wraps: true, WrapLow: -math.Pi}},
		{spin, Column{Name: "Joint 1 [deg]", Period: 360}},
		{spin, Column{Name: "q_rad", Period: 2 * math.Pi}},
		{math.Sin, Column{Name: "theta2", Period: 2 * math.Pi}},
		{func(t float64) float64 { return math.Floor(math.Mod(652*spin(t), 4096)) }, Column{Name: "counts", Period: 4096, Wraps: true}},
		{func(t float64) float64 { return math.Floor(math.Mod(50*spin(t), 333)) }, Column{Name: "odd count", Period: 333, Wraps: true}},
		{func(t float64) float64 { return math.Floor(math.Mod(300*spin(t)+3*random.NormFloat64()+20, 2000)) }, Column{Name: "noisy count", Period: 2000, Wraps: true}},
		{func(t float64) float64 { return float64(int16(int(600 * spin(t)))) }, Column{Name: "int16", Period: 65536, Wraps: true, WrapLow: -32768}},
		{func(t float64) float64 { return math.Mod(1000+300*math.Sin(t), 1000) }, Column{Name: "rocks about 0", Period: 1000, Wraps: true}},
		{func(t float64) float64 { return math.Mod(spin(t)/7, 1) }, Column{Name: "turns", Period: 1, Wraps: true}},
		{func(t float64) float64 { return math.Round(4400 - 9810*math.Mod(t, 0.897)) }, Column{Name: "speed of a bouncing ball"}},
		{func(t float64) float64 { return math.Round(math.Mod(t, 4) * (100 + 10*math.Floor(t/4))) }, Column{Name: "total of each day"}},
		{func(t float64) float64 { return 1023 * math.Round(math.Mod(t, 1)) }, Column{Name: "switch"}},
		{func(t float64) float64 { return math.Round(math.Mod(t, 1)) + 0.002*random.NormFloat64() }, Column{Name: "noisy switch"}},
		{func(t float64) float64 { return math.Round(1023*math.Round(math.Mod(t, 1)) + 4*random.Float64()) }, Column{Name: "noisy switch in counts"}},
		{func(t float64) float64 { return 10 + 200*math.Round(math.Mod(t, 1)) }, Column{Name: "servo angle", Unit: "deg", Period: 360}},
		{func(t float64) float64 { return 400 + 400*math.Sin(t) }, Column{Name: "solar_rad"}},
		{func(t float64) float64 { return 400 + 400*math.Sin(t) }, Column{Name: "joint temp (deg)"}},
		{func(t float64) float64 { return 3.14*math.Copysign(1, math.Sin(t)) + 0.002*random.NormFloat64() }, Column{Name: "noisy relay at ±π"}},
		{func(t float64) float64 { return math.Mod(math.Phi*math.Pow(math.Floor(12*t), 2), 1) }, Column{Name: "random levels"}},
		{func(t float64) float64 {
			if stored += 4 + 2*math.Sin(t); stored > 100 {
				stored = 0
			}
			return math.Round(stored)
		}, Column{Name: "fills and is reset"}},
		{spin, Column{Name: "theta"}},
		{spin, Column{Name: "omega (rad/s)"}},
		{spin, Column{Name: "oven (deg)"}},
		{wave(3.14, 5, 0), Column{Name: "wide swing"}},
		{func(t float64) float64 { return math.Copysign(3, math.Sin(t)) }, Column{Name: "relay"}},
		{func(t float64) float64 { return math.Mod(t, 5) }, Column{Name: "sawtooth"}},
		{func(float64) float64 { return 6.28 * random.Float64() }, Column{Name: "noise"}},
	} {
		set := sampled(c.signal)
		set.Outputs[0] = Column{Name: c.want.Name, Unit: c.want.Unit}
		if got := Infer(set).Outputs[0]; got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestUnwrappedAnglesAreKnownByTheirMotion(t *testing.T) {
	pendulum := func(x float64) float64 { return -10 * math.Sin(x) }
	for _, c := range []struct {
		name         string
		force        func(x float64) float64
		unit, period float64
	}{
		{"pendulum", pendulum, 1, 2 * math.Pi},
		{"pendulum in degrees", pendulum, 180 / math.Pi, 360},
		{"pendulum in counts", pendulum, 4, 0},
		{"spring", func(x float64) float64 { return -x }, 1, 0},
		{"double well", func(x float64) float64 { return x - x*x*x/25 }, 1, 0},
		{"free cart", func(float64) float64 { return 0 }, 1, 0},
	} {
		set := Set{Outputs: []Column{{Name: "x"}, {Name: "v"}}}
		for start := range 10 {
			run := Run{Outputs: Table{Columns: 2}}
			x, v := 0.0, 2.1*float64(start)-10
			for i := range 500 {
				run.Times = append(run.Times, float64(i)/100)
				run.Outputs.Values = append(run.Outputs.Values, c.unit*x, c.unit*v)
				for range 10 {
					v += (c.force(x) - 0.2*v) / 1000
					x += v / 1000
				}
			}
			set.Runs = append(set.Runs, run)
		}
		if got := Infer(set).Outputs[0]; got.Period != c.period || got.Wraps {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
