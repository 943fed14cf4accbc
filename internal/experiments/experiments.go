// Package experiments reproduces the tables and figures of the papers that doppel implements.
//
// An experiment is a list of cells, each a scenario to train or measure, and a report that is made
// from their results. Finished cells are kept in the output folder, so an interrupted run carries on.
package experiments

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/train"
)

// experiment is one thing that can be reproduced.
type experiment struct {
	cells func() []cell
	// report makes the tables, and draws the figures into the results' folder.
	report func(*results) (*Report, error)
	// sets override keys of every scenario, unless the user's override them in turn.
	sets []string
}

var experiments = map[string]experiment{
	"burgers":   {burgersCells, burgersReport, nil},
	"manifolds": {manifoldCells, manifoldReport, nil},
	// A bundled scenario may ask for a long training, but here every method gets the same.
	"cpae":       {cpaeCells, cpaeReport, []string{"train.effort=1"}},
	"continuity": {continuityCells, continuityReport, []string{"train.effort=0.2"}},
}

// Names lists the experiments, in order.
func Names() []string { return slices.Sorted(maps.Keys(experiments)) }

// Check says so if there is no experiment of this name.
func Check(name string) error {
	if _, ok := experiments[name]; !ok {
		return fmt.Errorf("there is no experiment %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	return nil
}

// Options say where and how to run an experiment.
type Options struct {
	// Dir receives NAME.md, NAME.json, the figures, and a folder of cells.
	Dir string
	// Sets override keys of every scenario, as in "train.effort=2", except the keys that a cell varies.
	Sets []string
	// Progress, if set, is told how the run is going. It is called from several goroutines.
	Progress func(train.Progress)
}

// Run finishes the named experiment's cells, one to a core, and writes its report.
func Run(ctx context.Context, name string, options Options) (*Report, error) {
	if err := Check(name); err != nil {
		return nil, err
	}
	e := experiments[name]
	all := options
	all.Sets = slices.Concat(e.sets, options.Sets)
	finished, err := runCells(ctx, name, e.cells(), all)
	if err != nil {
		return nil, err
	}
	report, err := e.report(finished)
	if err != nil {
		return nil, err
	}
	report.Sets, report.Seconds = options.Sets, finished.seconds()
	return report, report.save(options.Dir, name)
}
