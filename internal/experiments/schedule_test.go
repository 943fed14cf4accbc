package experiments

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestFinishedCellsAreKeptUntilTheirScenarioChanges(t *testing.T) {
	var runs atomic.Int32
	finished := make(chan struct{}, 8)
	failure := errors.New("stopped")
	cells := []cell{
		{name: "first", scenario: "burgers", measure: func(context.Context, *trial) (measures, error) {
			runs.Add(1)
			finished <- struct{}{}
			return measures{"x": {1.5, Number(math.NaN())}}, nil
		}},
		{name: "second", scenario: "burgers", measure: func(context.Context, *trial) (measures, error) {
			if failure != nil {
				<-finished
			}
			return measures{"x": {2}}, failure
		}},
	}
	options := Options{Dir: t.TempDir()}
	if _, err := runCells(t.Context(), "test", cells, options); !errors.Is(err, failure) {
		t.Fatalf("the error is %v", err)
	}
	failure = nil
	rerun := func(when string, want int32) {
		t.Helper()
		r, err := runCells(t.Context(), "test", cells, options)
		if err != nil {
			t.Fatal(err)
		}
		if x := r.of("first", "x"); runs.Load() != want || x[0] != 1.5 || !math.IsNaN(float64(x[1])) || r.of("second", "x")[0] != 2 {
			t.Errorf("%s: the first cell has run %d times and gives %v", when, runs.Load(), x)
		}
	}
	rerun("after an interruption", 1)
	options.Sets = []string{"train.seed=1"}
	rerun("with another seed", 2)
	if err := os.WriteFile(filepath.Join(options.Dir, "cells", "test", "first.json"), []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	rerun("with a damaged record", 3)
}

func TestEveryCellHasItsOwnNameAndAValidScenario(t *testing.T) {
	for name, e := range experiments {
		seen := map[string]bool{}
		for _, c := range e.cells() {
			if _, err := newTrial(c, "", nil); err != nil || seen[c.name] {
				t.Errorf("%s: cell %s repeats, or %v", name, c.name, err)
			}
			seen[c.name] = true
		}
	}
}

func TestMarkdownSetsPublishedFiguresBesideOurs(t *testing.T) {
	report := Report{Tables: []Table{{Columns: []string{"a", "b"}, format: "%.1f", Rows: []Row{
		{Label: "with", Ours: []Number{1, 2}, Published: []Number{3, 4}}, {Label: "without", Ours: []Number{5, 6}},
	}}}}
	const want = "| | a | b |\n|---|---|---|\n| with | 1.0 (3.0) | 2.0 (4.0) |\n| without | 5.0 | 6.0 |\n"
	if got := report.Markdown(); !strings.Contains(got, want) {
		t.Errorf("the Markdown is\n%s", got)
	}
}
