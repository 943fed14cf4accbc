package quantile

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNthAgreesWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 40; n++ {
		values := make([]int, n)
		for i := range values {
			values[i] = rng.IntN(1 + n/2)
		}
		for k, want := range slices.Sorted(slices.Values(values)) {
			if got := Nth(slices.Clone(values), k); got != want {
				t.Fatalf("number %d of %v is %d, want %d", k, values, got, want)
			}
		}
	}
}

func TestOfLeavesItsValues(t *testing.T) {
	values := []float64{4, 1, 3, 2}
	if got := Of(values, 0.5); got != 3 || !slices.Equal(values, []float64{4, 1, 3, 2}) || !math.IsNaN(Of(nil, 0.5)) {
		t.Errorf("the median is %v, and the values are then %v", got, values)
	}
}
