package dataset

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// runsOf is a set of runs of these lengths, all of one name, in which each value is unique.
func runsOf(lengths ...int) Set {
	set, next := Set{Outputs: []Column{{Name: "x"}}}, 0.0
	for _, n := range lengths {
		run := Run{Name: "log.csv", Outputs: Table{Columns: 1}}
		for range n {
			run.Times, run.Outputs.Values, next = append(run.Times, next), append(run.Outputs.Values, next), next+1
		}
		set.Runs = append(set.Runs, run)
	}
	return set
}

func TestHoldOutGoesByRows(t *testing.T) {
	for _, c := range []struct{ lengths, held []int }{
		{[]int{700}, []int{100}},
		{[]int{10, 10, 11, 10}, []int{11}},
		{[]int{70, 70, 70, 71, 70, 70, 70, 70, 70, 70, 69}, []int{71, 69}},
		{[]int{600, 600, 600, 2, 600, 600, 600}, []int{85, 85, 85, 85, 85, 85}},
		{[]int{20, 20, 20, 3000, 20, 20, 20}, []int{428, 20}},
		{[]int{600, 600, 600, 2, 601, 600, 600, 600}, []int{601}},
		{[]int{700, 10}, []int{100}},
	} {
		var held []int
		for _, run := range HoldOut(runsOf(c.lengths...)).Validation.Runs {
			held = append(held, run.Len())
		}
		if !slices.Equal(held, c.held) {
			t.Errorf("of %v, held out %v, want %v", c.lengths, held, c.held)
		}
	}
}

func TestHoldOutAvoidsAnOutage(t *testing.T) {
	for name, c := range map[string]struct {
		out      func(row int) bool
		from, to int
	}{
		"dies early":        {func(row int) bool { return row >= 210 }, 105, 135},
		"out in the middle": {func(row int) bool { return row >= 330 && row < 470 }, 280, 500},
		"slow":              {func(row int) bool { return row%5 > 0 }, 350, 450},
		"too few readings":  {func(row int) bool { return row >= 20 }, 350, 450},
	} {
		run := Run{Outputs: Table{Columns: 2}}
		for i := range 700 {
			y := 1.0
			if c.out(i) {
				y = math.NaN()
			}
			run.Times, run.Outputs.Values = append(run.Times, float64(i)), append(run.Outputs.Values, 1, y)
		}
		held := HoldOut(Set{Outputs: []Column{{Name: "x"}, {Name: "y"}}, Runs: []Run{run}}).Validation.Runs[0]
		if held.First != c.from || held.First+held.Len() != c.to {
			t.Errorf("%s: held out %d rows from %d, want rows %d to %d", name, held.Len(), held.First, c.from, c.to)
		}
	}
}

func TestHoldOutPassesOverARunWithADeadSensor(t *testing.T) {
	set := runsOf(100, 100, 100, 100, 101, 100, 100)
	for i := 1; i < 100; i++ {
		set.Runs[3].Outputs.Values[i] = math.NaN()
	}
	if held := HoldOut(set).Validation; held.Len() != 101 {
		t.Errorf("held out %d rows, want the run of 101", held.Len())
	}
	set.Inputs = []Column{{Name: "mass", Parameter: true}}
	for i, run := range set.Runs {
		set.Runs[i].Inputs = Table{Columns: 1, Values: slices.Repeat([]float64{float64(i)}, run.Len())}
	}
	if held := HoldOut(set).Validation; held.Len() != 101 {
		t.Errorf("of a family, held out %d rows, want the run of 101", held.Len())
	}
}

func TestWholeUndoesHoldOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lengths := rapid.SliceOfN(rapid.IntRange(28, 3000), 1, 20).Draw(t, "lengths")
		set := runsOf(lengths...)
		split := HoldOut(set)
		if share := float64(split.Validation.Len()) / float64(set.Len()); share < 1.0/14 || share > 2.0/7 {
			t.Errorf("held out %.3f of the rows", share)
		}
		if rapid.Bool().Draw(t, "copied") {
			split.Validation.Runs[0].Times = slices.Clone(split.Validation.Runs[0].Times)
		}
		if !slices.EqualFunc(split.Whole().Runs, set.Runs, func(a, b Run) bool {
			return a.First == 0 && slices.Equal(a.Times, b.Times) && slices.Equal(a.Outputs.Values, b.Outputs.Values)
		}) {
			t.Error("the runs are not as they were")
		}
	})
}

func TestWholeKeepsNeighbouringRunsApart(t *testing.T) {
	set := runsOf(200)
	set.Runs = []Run{set.Runs[0].Slice(0, 100), set.Runs[0].Slice(100, 200)}
	for _, split := range []Split{HoldOut(set), {Train: set.With(set.Runs[:1]), Validation: set.With(set.Runs[1:])}} {
		if runs := split.Whole().Runs; len(runs) != 2 || runs[1].First != 100 || runs[1].Len() != 100 {
			t.Errorf("got %d runs", len(runs))
		}
	}
}

// familyOf has a run of 100 rows for each list of parameters.
func familyOf(values ...[]float64) Set {
	set := runsOf(slices.Repeat([]int{100}, len(values))...)
	for k := range values[0] {
		set.Inputs = append(set.Inputs, Column{Name: string(rune('a' + k)), Parameter: true})
	}
	for i, v := range values {
		set.Runs[i].Inputs = Table{len(v), slices.Repeat(v, 100)}
	}
	return set
}

func TestAFamilyHoldsOutWholeRunsBetweenTheOthers(t *testing.T) {
	type rows = [][]float64
	for name, c := range map[string]struct{ values, held rows }{
		"in no order":     {rows{{3}, {9}, {1}}, rows{{3}}},
		"with repeats":    {rows{{1}, {2}, {3}, {1}, {2}, {3}}, rows{{2}, {2}}},
		"a grid":          {rows{{2, 2}, {1, 1}, {1, 2}, {1, 3}, {2, 1}, {2, 3}, {3, 1}, {3, 2}, {3, 3}}, rows{{2, 2}}},
		"two values only": {rows{{1}, {2}, {2}}, rows{{2}}},
	} {
		var held rows
		for _, run := range HoldOut(familyOf(c.values...)).Validation.Runs {
			if held = append(held, run.Inputs.Row(0)); run.Len() != 100 {
				t.Errorf("%s: held out a piece of %d rows", name, run.Len())
			}
		}
		if !slices.EqualFunc(held, c.held, slices.Equal) {
			t.Errorf("%s: held out %v, want %v", name, held, c.held)
		}
	}
}

func TestASplitWithoutItsParametersIsAsIfItNeverHadThem(t *testing.T) {
	split := HoldOut(familyOf([]float64{1, 7}, []float64{2, 5}, []float64{3, 6}))
	if one := split.Keeping([]Column{{Name: "b"}}).Validation; len(one.Runs) != 1 || !slices.Equal(one.Runs[0].Inputs.Row(99), []float64{6}) {
		t.Errorf("with b alone, held out %v", one)
	}
	if none := split.Keeping(nil); len(none.Train.Inputs) != 0 || len(none.Validation.Runs) != 3 || none.Validation.Len() != 3*14 {
		t.Errorf("with none, held out %d rows in %d runs", none.Validation.Len(), len(none.Validation.Runs))
	}
}
