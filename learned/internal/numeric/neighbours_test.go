package numeric

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDimensionOfTori(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for dimension := 1; dimension <= 3; dimension++ {
		points := &Table{Width: 2 * dimension}
		for range 1000 * dimension {
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			points.Floats = append(points.Floats, float32(sin), float32(cos))
		}
		if got := Dimension(points); math.Abs(got-float64(dimension)) > 0.3 {
			t.Errorf("a torus of %d dimensions is found to have %.2f", dimension, got)
		}
	}
}
