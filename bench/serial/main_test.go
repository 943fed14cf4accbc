package main

import (
	"io"
	"math"
	"testing"

	"github.com/doppel/doppel/internal/parallel"
)

func spin(rounds int) float64 {
	x := 1.0
	for range rounds {
		x = math.Sqrt(x + 2)
	}
	return x
}

// A third of the work is serial and the rest is four wide, so Amdahl's law gives a speed-up of 2.
func TestSharesOfAKnownProgram(t *testing.T) {
	const rounds = 15_000_000
	var results [4]float64
	all, err := measure(io.Discard, func() {
		results[0] = spin(2 * rounds)
		parallel.For(len(results), func(i int) { results[i] += spin(rounds) })
	})
	if err != nil {
		t.Fatal(err)
	}
	share, speedUp := all.serial()/all.seconds(1), all.seconds(1)/all.seconds(8)
	if !(share > 0.25 && share < 0.6 && speedUp > 1.3 && speedUp < 2.4) {
		t.Errorf("serial share %.2f and speed-up %.2f, want about 0.33 and 2", share, speedUp)
	}
}
