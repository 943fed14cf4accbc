package video

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestStampsAreMendedAndCounted(t *testing.T) {
	none := math.NaN()
	for name, c := range map[string]struct {
		stamps, want    []float64 // in milliseconds
		dropped, mended int
	}{
		"a repeat leaves the rest uneven": {[]float64{0, 30, 30, 90, 120, 165, 210}, []float64{0, 30, 60, 90, 120, 165, 210}, 0, 1},
		"one steps back":                  {[]float64{0, 40, 80, 10, 160, 200, 280}, []float64{0, 40, 80, 120, 160, 200, 280}, 1, 1},
		"the ends have none":              {[]float64{none, 500, 540, 580, none}, []float64{0, 40, 80, 120, 160}, 0, 0},
		"a drop among jitter":             {[]float64{0, 43, 80, 122, 203, 241, 280}, []float64{0, 43, 80, 122, 203, 241, 280}, 1, 0},
	} {
		floats.Scale(1e-3, c.stamps)
		got := stampedTiming(c.stamps, 1e-3, 25)
		if floats.Scale(1e3, got.Times); !floats.EqualApprox(got.Times, c.want, 1e-9) || got.Dropped != c.dropped || len(got.Mended) != c.mended || got.Restarts != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestFastVideoInMillisecondsIsEven(t *testing.T) {
	for _, rate := range []float64{240, 750, 960, 2000, 5000} {
		stamps := make([]float64, 300)
		for i := range stamps {
			stamps[i] = math.Round(1000*float64(i)/rate) / 1000
		}
		if got := stampedTiming(stamps, 1e-3, rate); !slices.Equal(got.Times, evenTiming(300, rate).Times) || got.Dropped+len(got.Mended) > 0 {
			t.Errorf("at %g a second: %v, with %d dropped and %d mended", rate, got.Times[:6], got.Dropped, len(got.Mended))
		}
	}
}

func TestTimesAlwaysIncrease(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stamps := rapid.SliceOfN(rapid.SampledFrom([]float64{math.NaN(), 0, 0.04, 0.08, 0.1, 0.12, 0.16, 5, 5.04}), 1, 20).Draw(t, "stamps")
		if got := stampedTiming(stamps, 1e-3, 25, 0); got.Times[0] != 0 || !increases(got.Times) {
			t.Fatalf("got %+v", got)
		}
	})
}
