package tape

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

func TestRoundToHalf(t *testing.T) {
	got := []float32{1 + 0x1p-11, 1 + 0x3p-11, -0.1, 0x1.6p-23, 1e-9, 65500, 1e6}
	want := []float32{1, 1 + 0x1p-9, -0x666p-14, 0x3p-24, 0, 65504, 1e6}
	if RoundToHalf(got); !slices.Equal(got, want) {
		t.Errorf("the weights are %v, want %v", got, want)
	}
}

// TestHalvesLoseNothing reads back each weight of a matrix, by multiplying it by rows of the identity.
func TestHalvesLoseNothing(t *testing.T) {
	const rows, cols = 20, 224
	random := rand.New(rand.NewPCG(1, 2))
	fine := make([]float32, rows*cols)
	for i := range fine {
		fine[i] = float32(math.Ldexp(random.Float64()-0.5, 16-random.IntN(42)))
	}
	coarse := slices.Clone(fine)
	RoundToHalf(coarse)
	for _, set := range kernel.Sets() {
		var held []int
		for _, weights := range [][]float32{fine, coarse} {
			m := machineFor(t, &Tape{Inputs: []int{0}, Outputs: []int{2}, Ops: []Op{
				{Kind: Input, Shape: []int{1, rows}},
				{Kind: Const, Shape: []int{rows, cols}, Data: weights},
				{Kind: MatMul, Shape: []int{1, cols}, In: []int{0, 1}, Attr: []int{0, 0}},
			}}, set)
			for row := range rows {
				clear(m.Input(0))
				m.Input(0)[row] = 1
				if m.Run(); !slices.Equal(m.Output(0), weights[row*cols:][:cols]) {
					t.Fatalf("%s kernels: row %d has changed", set.Name, row)
				}
			}
			held = append(held, len(m.program.constants))
		}
		if len(set.HalfTiles) > 0 && held[1] > held[0]/2 {
			t.Errorf("%s kernels: rounded weights take %d values, and others %d", set.Name, held[1], held[0])
		}
	}
}
