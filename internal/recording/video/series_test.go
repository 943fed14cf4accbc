package video

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// stems makes format's names for the numbers from first to last.
func stems(format string, first, last int) (text string) {
	for i := first; i <= last; i++ {
		text += fmt.Sprintf(format, i) + " "
	}
	return text
}

func shuffled(stems string) (names, mixed []string) {
	for stem := range strings.FieldsSeq(stems) {
		names = append(names, stem+".png")
	}
	mixed = slices.Clone(names)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	return names, mixed
}

func TestNamesGiveOrderAndTimes(t *testing.T) {
	for _, c := range []struct {
		stems    string
		times    []float64 // nil for 0, 1, 2 …
		unit     string
		restarts []int
	}{
		{"f1 F2 f3", nil, "", nil},
		{"f9 f10 f12", []float64{0, 1, 3}, "", nil},
		{"frame-1 frame-2 frame-3", nil, "", nil},
		{"t001 t002 t003", nil, "", nil},
		{"n-2 n-1 n0 n1", nil, "", nil},
		{"t_0.0 t_0.25 t_0.5 t_0.75 t_1.0", []float64{0, .25, .5, .75, 1}, "s", nil},
		{"t_0 t_0.25 t_0.5 t_1", []float64{0, .25, .5, 1}, "s", nil},
		{"0.0 0.25 0.5", []float64{0, .25, .5}, "s", nil},
		{"t0p5 t0p75 t1", []float64{0, .25, .5}, "s", nil},
		{"t_0,5 t_0,75 t_1", []float64{0, .25, .5}, "s", nil},
		{"t_-0.5 t_-0.25 t_0.0 t_0.25", []float64{0, .25, .5, .75}, "s", nil},
		{"t=-0.75 t=-0.5 t=-0.25", []float64{0, .25, .5}, "s", nil},
		{"time-0.25 time-0.5 time-0.75", []float64{0, .25, .5}, "s", nil},
		{"t_0 t_5e-05 t_0.0001 t_0.00015", []float64{0, 5e-5, 1e-4, 1.5e-4}, "s", nil},
		{"t_5.0E-01 t_1.0E+00 t_1.5E+00", []float64{0, .5, 1}, "s", nil},
		{"t_0.1 t_0.13 t_0.2 t_0.55", []float64{0, .03, .1, .45}, "s", nil},
		{"t_0.00 t_0.03 t_0.07 t_0.10", []float64{0, 1. / 30, 2. / 30, .1}, "s", nil},
		{"z0.5 z0.75 z1", []float64{0, .25, .5}, "", nil},
		{"a_20ms a_40ms a_100ms", []float64{0, 20, 80}, "ms", nil},
		{"x0.9_t0.1 x0.2_t0.2 x0.4_t0.3", []float64{0, .1, .2}, "s", nil},
		{"1706698559000 1706698559040 1706698559120", []float64{0, 40, 120}, "ms", nil},
		{stems("frame_1.%d", 1, 12), nil, "", nil},
		{stems("frame_1.%d", 0, 10) + stems("frame_2.%d", 0, 10), nil, "", nil},
		{stems("1.%02d", 0, 29) + stems("2.%02d", 0, 29), nil, "", nil},
		{"IMG_9998 IMG_9999 IMG_0001 IMG_0002", nil, "", nil},
		{"105558 105559 105600 105601", nil, "", nil},
		{"10-55-58 10-55-59 10-56-00 10-56-02", []float64{0, 1, 2, 4}, "", nil},
		{"000000 000050 000100 000150", []float64{0, 50, 100, 150}, "", nil},
		{"IMG_20240131_235950 IMG_20240201_000000 IMG_20240201_000010", []float64{0, 10, 20}, "s", nil},
		{"2024-01-31T10.55.59.900 2024-01-31T10.55.59.950 2024-01-31T10.56.00.000", []float64{0, .05, .1}, "s", nil},
		{"2024-01-30 2024-01-31 2024-02-01", []float64{0, 86400, 172800}, "s", nil},
		{stems("20240131_%06d", 1, 20), nil, "", nil},
		{stems("20240131_%04d", 1, 20), nil, "", nil},
		{stems("20240131_105559_%03d", 1, 20), nil, "", nil},
		{stems("20240131_105559_%02d", 0, 9) + stems("20240131_105600_%02d", 0, 9), nil, "", nil},
		{stems("part1_%d", 1, 6) + stems("part2_%d", 7, 12), nil, "", nil},
		{stems("take1_%03d", 1, 6) + stems("take2_%03d", 1, 6), nil, "", []int{6}},
	} {
		names, mixed := shuffled(c.stems)
		if c.times == nil {
			c.times = evenTiming(len(names), 0).Times
		}
		got, err := FindSeries("d", append(mixed, "cover.png"))
		if err != nil || !slices.Equal(got.Names, names) || !floats.EqualApprox(got.Times, c.times, 1e-9) || got.Unit != c.unit || !slices.Equal(got.Restarts, c.restarts) {
			t.Errorf("%s: got %v, %+v, %v", c.stems, got.Names, got.Timing, err)
		}
	}
}

func TestAmbiguousNamesAreRefused(t *testing.T) {
	for stems, cause := range map[string]string{
		"l1 l2 r1 r2":             "more than one series",
		"1_0 1_1 2_0 2_1 3_0 3_1": "more than one series",
		"t_-05 t_0 t_1e-25":       "too close",
		"1 01 2":                  "one number",
		"t_0.5 t_0.50 t_1":        "one number",
	} {
		_, mixed := shuffled(stems)
		if _, err := FindSeries("d", mixed); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", stems, err)
		}
	}
}

func FuzzSeries(f *testing.F) {
	f.Add("t_-0.5 t_1e-05 t_2")
	f.Add("a1_1.10 a1_1.9 a2_1.9 20240131_105559_01 20240131_105600_01")
	f.Fuzz(func(t *testing.T, stems string) {
		_, names := shuffled(strings.ReplaceAll(stems, "/", " "))
		if len(names) == 0 {
			return
		}
		if s, err := FindSeries("d", names); err == nil && (len(s.Times) != len(s.Names) || s.Times[0] != 0 || !increases(s.Times) || s.Dropped < 0) {
			t.Errorf("%v have the times %+v", s.Names, s.Timing)
		}
	})
}
