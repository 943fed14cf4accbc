package pca

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/internal/numeric"
)

func TestTheRankIsThatOfTheSignal(t *testing.T) {
	const width, rank = 200, 5
	rng := rand.New(rand.NewPCG(1, 2))
	for _, noise := range []float64{0, 0.01} {
		draw := func() *numeric.Table {
			rows := &numeric.Table{Width: width, Floats: make([]float32, 300*width)}
			for i := range rows.Len() {
				for k := range rank {
					amplitude := rng.NormFloat64() / float64(int(1)<<k)
					for j := range width {
						rows.Row(i)[j] += float32(amplitude*math.Sin(math.Pi*float64((k+1)*j)/width) + noise*rng.NormFloat64())
					}
				}
			}
			return rows
		}
		if got := chooseRank(leftOver(draw(), numeric.LeadingAxes(rng, draw(), 48))); got != rank {
			t.Errorf("with noise of %v the rank is %d, want %d", noise, got, rank)
		}
	}
}

func TestOnlySmallWhiteComponentsAreDropped(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	series := func(size float64, value func(k float64) float64) (z []float64) {
		for k := range 400 {
			z = append(z, size*value(float64(k)))
		}
		return z
	}
	white := func(float64) float64 { return rng.NormFloat64() }
	noise := [][]float64{series(0.2, white), series(0.1, white), series(0.1, white), series(0.05, white)}
	for name, signal := range map[string][]float64{
		"large and white": series(5, white),
		"a quarter turn":  series(0.1, func(k float64) float64 { return math.Cos(k * math.Pi / 2) }),
	} {
		if kept := withoutNoise(append([][]float64{series(9, white), signal}, noise...)); len(kept) != 2 {
			t.Errorf("with a second that is %s, %d are kept", name, len(kept))
		}
	}
}
