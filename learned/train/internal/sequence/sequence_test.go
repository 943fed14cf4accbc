package sequence

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestStrideSpansAnEasyTurnThroughNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, c := range []struct {
		name        string
		turn, noise float64 // radians a row, and a share of the amplitude
		least, most int
	}{{"fast", 0.25, 0, 1, 1}, {"slow and noisy", 0.01, 0.002, 24, 30}, {"only noise", 0, 1, 1, 1}} {
		p := &Paths{Rows: &numeric.Table{Width: 1}, Ends: []int{3000}}
		for i := range p.Ends[0] {
			p.Rows.Floats = append(p.Rows.Floats, float32(math.Sin(c.turn*float64(i))+c.noise*rng.NormFloat64()))
		}
		if got := p.stride(); got < c.least || got > c.most {
			t.Errorf("%s: stride %d, want %d to %d", c.name, got, c.least, c.most)
		}
	}
}

func TestAColumnThatIsSeldomMeasuredIsBridged(t *testing.T) {
	run := recipetest.Logged(4000, 0, recipetest.AtRate(1), func(time float64) []float64 {
		if math.Mod(time, 200) != 0 {
			return []float64{math.Sin(0.3 * time), math.NaN()}
		}
		return []float64{math.Sin(0.3 * time), time}
	})
	data := dataset.HoldOut(dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "wear"}}, Runs: []dataset.Run{run}})
	l, err := NewLog(data)
	if err != nil {
		t.Fatal(err)
	}
	header := format.Header{Interval: 1, Outputs: []format.Channel{{Scale: 1}, {Scale: 1}}}
	if rows := l.Paths(data.Validation, header).Longest(); rows <= 200 {
		t.Errorf("the longest held-out path has %d rows, and so spans no two measurements", rows)
	}
}

func TestInputLineHasTheInputsMeanAndMoment(t *testing.T) {
	// A unit step halfway has the mean 1/2 and the first moment 1/8, as has a line that rises by 3/2.
	run := recipetest.Logged(5, 1, recipetest.AtRate(4), func(time float64) []float64 { return []float64{0, math.Floor(time + 0.5)} })
	mean, rise := inputLine(run, 0, 0, 4)
	recipetest.WantNear(t, "the mean", mean, 0.5, 1e-12)
	recipetest.WantNear(t, "the rise", rise, 1.5, 1e-12)
}

func TestOnlyAnAbruptLimitIsSaturation(t *testing.T) {
	for name, c := range map[string]struct {
		signal func(t float64) float64
		want   bool
	}{
		"clipped sine":    {func(t float64) float64 { return min(math.Sin(t), 0.7) }, true},
		"quantised sine":  {func(t float64) float64 { return math.Round(10*math.Sin(t)) / 10 }, false},
		"quantised decay": {func(t float64) float64 { return math.Round(1000*math.Exp(-t)) / 1000 }, false},
	} {
		set := recipetest.SignalSet(200, 5, c.signal)
		if got := NewSignal(Layout{Unit: 0.2, Pause: 1, Steps: 1000, Knots: 1000}.Tracks(set), 0, set.Outputs[0]).Limited(); got != c.want {
			t.Errorf("%s saturates: %v, want %v", name, got, c.want)
		}
	}
}

func TestTracksAreBoundedAndSpreadOverALongLog(t *testing.T) {
	set := recipetest.SignalSet(100_000, 1, func(t float64) float64 { return t })
	tracks := Layout{Unit: 2, Pause: 10, Steps: 100, Knots: 1000, Phases: 8}.Tracks(set)
	knots := set.With(knownRuns(tracks, 0)).Len()
	if last := tracks[len(tracks)-1]; knots > 1100 || knots < 800 || last.Times[0] < 90_000 {
		t.Errorf("the tracks have %d knots, and the last begins at %v s", knots, last.Times[0])
	}
}

func TestAnglesBecomeSinesAndCosinesAndComeBack(t *testing.T) {
	// A scaled unit of each angle is one radian, or two.
	angle := func(radians float64) format.Channel {
		return format.Channel{Column: dataset.Column{Period: 2 * math.Pi, Wraps: true}, Scale: radians}
	}
	a, row := Angles{angle(1), {Scale: 1}, {Scale: 1}, angle(2)}, []float64{3, 7, 8, -1}
	features := recipetest.MapRows(t, a.Features, [][]float64{row})
	for i, want := range []float64{math.Sin(3), 7, 8, math.Sin(-2) / 2, math.Cos(3) - 1, (math.Cos(-2) - 1) / 2} {
		recipetest.WantNear(t, "a feature", features[0][i], want, 1e-5)
	}
	for i, got := range recipetest.MapRows(t, a.Rows, features)[0] {
		recipetest.WantNear(t, "a column", got, row[i], 1e-5)
	}
}
