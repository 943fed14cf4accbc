package explain

import (
	"math"
	"testing"
)

func TestASwingGoesRoundItsRestUnlessItDiesAway(t *testing.T) {
	for left, want := range map[float64]bool{0.9: true, 0.1: false} {
		s := &system{core: []int{0, 1}, period: []float64{0, 0}, spread: []float64{1, 1}}
		for i := range 100 {
			sin, cos := math.Sincos(float64(i))
			size := math.Pow(left, float64(i)/100)
			s.sample = append(s.sample, []float64{size * cos, size * sin})
		}
		if got := s.encircled(point{state: []float64{0, 0}}); got != want {
			t.Errorf("a swing that falls to %g of its size: got %v", left, got)
		}
	}
}
