package tape

import (
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

func TestStripsComputeTheSameInLessMemory(t *testing.T) {
	const pixels, hidden = 4500, 32
	r := &randomTape{Rand: rand.New(rand.NewPCG(1, 2))}
	plane, wide := []int{1, pixels}, []int{hidden, pixels}
	at := r.add(Sub, []int{2, pixels}, nil, r.operand(plane...), r.operand(2, 1))
	mirrored := r.add(Slice, plane, []int{0, pixels - 1, 1, -1}, r.operand(plane...))
	x := r.add(Concat, []int{3, pixels}, []int{0}, at, mirrored)
	x = r.add(Add, wide, nil, r.add(MatMul, wide, []int{1, 0}, r.operand(3, hidden), x), r.operand(hidden, 1))
	x = r.add(Reshape, []int{2, hidden / 2, pixels}, nil, r.add(Abs, wide, nil, x))
	x = r.add(Slice, []int{1, 1, pixels}, []int{1, 0, 0, 1, 1, 1}, r.add(ReduceSum, []int{2, 1, pixels}, []int{1}, x))
	most := r.add(ReduceMax, []int{1, 1, 1}, []int{2}, x)
	r.Outputs = []int{at, r.add(Sub, []int{1, 1, pixels}, nil, x, most)}

	r.check(t)
	if err := inStripsIfFaster(&r.Tape).Check(); err != nil {
		t.Error(err)
	}
	if got := machineFor(t, &r.Tape, kernel.Sets()[0]).program.memory; got >= hidden*pixels {
		t.Errorf("the machine holds %d values, more than one hidden layer", got)
	}
}
