package tape

import (
	"fmt"
	"testing"
)

func TestMirroredTapesMatchTheDefinitions(t *testing.T) {
	for seed := range uint64(200) {
		r := newRandomTape(seed)
		t.Run(fmt.Sprint(seed), func(t *testing.T) { r.checkAs(t, mirror(&r.Tape)) })
	}
}

func TestABatchOfShortRowsIsPlannedWithFewerCycles(t *testing.T) {
	shape := []int{32, 3}
	chain := single(Op{Kind: Mul, Shape: shape}, shape, []int{1, 3})
	for i := 2; i < 20; i++ {
		chain.Ops, chain.Outputs = append(chain.Ops, Op{Kind: Mul, Shape: shape, In: []int{i, 1}}), []int{i + 1}
	}
	plain, _ := Compile(chain)
	if batch, err := CompileBatch(chain); err != nil || batch.cycles > plain.cycles/2 {
		t.Errorf("the plans take %v and %v cycles (%v)", batch.cycles, plain.cycles, err)
	}
}
