package statespace

import (
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestManyDeadTimesFitInAState(t *testing.T) {
	line := newLine(slices.Repeat([][]float64{{90}}, 12))
	if means, clock := line.Len(); means+clock > format.MaxState-highestOrder || longest(line) != 90 {
		t.Errorf("the line has %d means, and its longest delay is %d", means, longest(line))
	}
}

func TestADeadTimeIsFoundBehindFeedThrough(t *testing.T) {
	const delay = 12
	set := recipetest.Driven(recipetest.Levels(1, 800, 6), 0.002, func(u []float64) []float64 {
		y, x := make([]float64, len(u)), 0.0
		for k := delay; k < len(u); k++ {
			y[k], x = x+0.5*u[k], 0.8*x+0.2*u[k-delay]
		}
		return y
	})
	table, err := recipe.NewTable(dataset.HoldOut(set), false, 2)
	if err != nil {
		t.Fatal(err)
	}
	if lines := guessLines(table.Series); len(lines) == 0 || longest(lines[0]) != delay {
		t.Errorf("the lines are %v, want a delay of %d first", lines, delay)
	}
}
