package thin

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func kept(from int, values []float64, perPixel float64) (rows []int) {
	Each(from, len(values), func(i int) (x, y float64) { return float64(i) / perPixel, values[i] }, func(i int) { rows = append(rows, i) })
	return rows
}

func TestEachPixelKeepsItsPeaksWhereverTheCurveBegins(t *testing.T) {
	const pixels, perPixel = 50, 37
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, pixels*perPixel)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	for from := range 5 {
		rows := kept(from, values, perPixel)
		if len(rows) > 4*pixels || !slices.IsSorted(rows) || rows[0] != from || rows[len(rows)-1] != len(values)-1 {
			t.Fatalf("from row %d it keeps %v", from, rows)
		}
		for start := perPixel; start < len(values); start += perPixel {
			pixel := values[start:][:perPixel]
			for _, peak := range []float64{slices.Min(pixel), slices.Max(pixel)} {
				if !slices.Contains(rows, start+slices.Index(pixel, peak)) {
					t.Fatalf("from row %d it loses the peak %v", from, peak)
				}
			}
		}
	}
}

func TestGapsAndShortCurves(t *testing.T) {
	gap := math.NaN()
	for _, c := range []struct {
		values   []float64
		perPixel float64
		want     []int
	}{
		{nil, 1, nil},
		{[]float64{3, 1, 2}, 1, []int{0, 1, 2}},
		{[]float64{gap, 2, 3, gap, 1, 2, gap, gap, gap, gap, gap, gap}, 6, []int{0, 2, 4, 5, 6, 11}},
	} {
		if got := kept(0, c.values, c.perPixel); !slices.Equal(got, c.want) {
			t.Errorf("of %v it keeps %v, want %v", c.values, got, c.want)
		}
	}
}
