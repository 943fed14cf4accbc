package tape

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

func TestMultiplierAddsTheProduct(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(rows, columns int) Matrix {
		m := NewMatrix(rows, columns)
		for i := range m.Values {
			m.Values[i] = rng.Float32() - 0.5
		}
		return m
	}
	for _, set := range kernel.Sets() {
		for range 200 {
			rows, depth, columns := 1+rng.IntN(20), 1+rng.IntN(9), 1+rng.IntN(1+rng.IntN(150))
			y, a, b := random(rows, columns), random(depth, rows).T(), random(depth, columns)
			want := append([]float32(nil), y.Values...)
			(&Multiplier{set: set}).Add(y, a, b)
			for i := range want {
				for k := range depth {
					want[i] += a.T().Row(k)[i/columns] * b.Row(k)[i%columns]
				}
				if math.Abs(float64(y.Values[i]-want[i])) > 1e-5 {
					t.Fatalf("%s, %d×%d×%d: element %d is %v, not %v", set.Name, rows, depth, columns, i, y.Values[i], want[i])
				}
			}
		}
	}
}
