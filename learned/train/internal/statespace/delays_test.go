package statespace

import (
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/internal/format"
)

func TestManyDeadTimesFitInAState(t *testing.T) {
	line := newLine(slices.Repeat([][]float64{{90}}, 12))
	if means, clock := line.Len(); means+clock > format.MaxState-highestOrder || longest(line) != 90 {
		t.Errorf("the line has %d means, and its longest delay is %d", means, longest(line))
	}
}
