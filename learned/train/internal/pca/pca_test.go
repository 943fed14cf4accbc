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
