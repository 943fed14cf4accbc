package recording

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

// readTables reads files as runs with the same columns.
func (r *reader) readTables(sources []source) (set dataset.Set, report Report, err error) {
	tables := make([]*table, len(sources))
	for i, s := range sources {
		if tables[i], err = r.readTable(s.path); err != nil {
			return set, report, err
		}
	}
	first := tables[0]
	if r.model != nil {
		set.Outputs, set.Fields, set.Inputs = slices.Clone(r.model.Outputs), slices.Clone(r.model.Fields), slices.Clone(r.model.Inputs)
	} else if set, err = r.alignColumns(tables); err != nil {
		return set, report, err
	}
	if first.time >= 0 && !r.Unordered {
		set.TimeName, set.TimeForm = first.index.names[first.time], first.Columns[first.time].Compact
	}
	interval := first.interval()
	for _, t := range tables {
		if r.model != nil {
			err = t.checkTimeUnit("the model", r.model.Interval)
		} else if t != first {
			err = cmp.Or(t.checkTimeUnit(first.Path, interval), first.checkTimeUnit(t.Path, t.interval()))
		}
		if err != nil {
			return set, report, err
		}
		runs, err := r.runsOf(t)
		if err != nil {
			return set, report, err
		}
		set.Runs = append(set.Runs, runs...)
	}
	if r.model == nil {
		if set, err = r.describe(set, first); err != nil {
			return set, report, err
		}
		r.doubtTimeUnit(first, set.Outputs)
	}
	report.Layout = tables[len(tables)-1].layout()
	report.Lines = r.tableLines(set, tables)
	for i := range set.Runs {
		set.Runs[i].Inputs = first.withAbsentInputs(set.Runs[i].Inputs, set.Runs[i].Len())
	}
	return set, report, nil
}

func (r *reader) readTable(path string) (*table, error) {
	t, err := r.open(path)
	if err != nil {
		return nil, err
	}
	typed, err := r.findFields(t)
	if err != nil {
		return nil, err
	}
	if r.model != nil {
		if t.outputs, err = t.findExpected(r.model.Outputs, typed, "outputs"); err == nil {
			err = t.checkUnits(t.outputs, r.model.Outputs, "the model")
		}
	} else {
		t.outputs, err = t.findTyped(typed)
	}
	if err != nil {
		return nil, err
	}
	if t.time, err = r.findTime(t); err != nil {
		return nil, err
	}
	if t.time < 0 && r.needsTimes() && r.untimedRate() == 0 {
		return nil, fmt.Errorf("%s has no time column among %s: name it with --time, give rows a second with --rate, or say --unordered", path, listNames(t.index.names))
	}
	if r.model == nil && len(r.Outputs) == 0 {
		t.guessOutputs()
	}
	if !t.hasOutputs() {
		return nil, t.nothingToLearn()
	}
	t.anyOrder = !r.needsTimes()
	if err := r.load(t, r.From, r.To); err != nil {
		return nil, err
	}
	if t.time < 0 && !r.Unordered && r.untimedRate() > 0 {
		r.countTimes(t, r.untimedRate())
	}
	t.markConstants()
	return t, nil
}

func (t *table) nothingToLearn() error {
	return fmt.Errorf("%s has no column of changing numbers to learn among %s: name one with --outputs", t.Path, listNames(t.index.names))
}

// alignColumns gives all tables the same columns in the same order. A column is learned if it
// is a measurement in any file, and all must then have it.
func (r *reader) alignColumns(tables []*table) (set dataset.Set, err error) {
	first := tables[0]
	outputs := slices.Clone(first.outputs)
	if first.guessed {
		outputs = first.measured()
		for _, t := range tables[1:] {
			for _, name := range t.names(t.measured()) {
				j, err := first.findLoaded(name, t)
				if err != nil {
					return set, err
				}
				outputs = append(outputs, j)
			}
			slices.Sort(outputs)
			outputs = slices.Compact(outputs)
		}
	}
	if len(outputs) == 0 && first.fields == nil {
		return set, first.nothingToLearn()
	}
	if set.Fields, err = r.alignFields(tables, len(outputs)); err != nil {
		return set, err
	}
	set.Outputs, set.Inputs = columnsNamed(first.names(outputs)), columnsNamed(first.names(first.inputs))
	parameters, err := r.takeParameters(tables, outputs)
	if err != nil {
		return set, err
	}
	set.Inputs = append(set.Inputs, parameters...)
	for _, t := range tables {
		if err := cmp.Or(t.arrange(&t.outputs, &t.run.Outputs, set.Outputs, first), t.arrange(&t.inputs, &t.run.Inputs, set.Inputs, first)); err != nil {
			return set, err
		}
		for k, j := range t.outputs {
			if t.profiles[j].fault != nil {
				return set, t.profiles[j].fault
			}
			if t.profiles[j].numbers == 0 && !t.guessed {
				return set, fmt.Errorf("%s: the output %q has no values", t.Path, set.Outputs[k].Name)
			}
		}
		if err := cmp.Or(r.shareUnits(t, t.outputs, set.Outputs), r.shareUnits(t, t.inputs, set.Inputs)); err != nil {
			return set, err
		}
	}
	return set, nil
}

// findLoaded finds a column of numbers that the table other has.
func (t *table) findLoaded(name string, other *table) (int, error) {
	if found := t.index.matches(name, false); len(found) == 0 || !slices.Contains(t.outputs, found[0]) && !slices.Contains(t.inputs, found[0]) {
		return 0, fmt.Errorf("%s has no column of numbers %q, which %s has: choose columns with --outputs, or map them with --rename", t.Path, name, other.Path)
	}
	return t.index.find(t.Path, name, false)
}

// arrange puts some loaded columns, and their values, in the order wanted.
func (t *table) arrange(columns *[]int, values *dataset.Table, wanted []dataset.Column, first *table) error {
	found, places := make([]int, len(wanted)), make([]int, len(wanted))
	for k, column := range wanted {
		j, err := t.findLoaded(column.Name, first)
		if err != nil {
			return err
		}
		if found[k], places[k] = j, slices.Index(*columns, j); places[k] < 0 {
			return fmt.Errorf("%s: column %q is an input in one file and an output in another", t.Path, column.Name)
		}
	}
	if !slices.Equal(found, *columns) {
		*columns, *values = found, pick(*values, places)
	}
	return nil
}

// runsOf cuts a loaded table into unbroken runs.
func (r *reader) runsOf(t *table) ([]dataset.Run, error) {
	t.run.Cells = t.cells()
	run := t.run
	switch {
	case r.Unordered:
		run.Times = nil
	case t.time >= 0 && r.Rate > 0:
		r.note(t.Path, "has its own times, so the rate is not used (--time none would use it)")
	}
	if !t.HasHeader {
		r.note(t.Path, "has no header, so its columns are called column1, column2 and so on")
	}
	if !r.needsTimes() {
		for i := 1; i < len(run.Times); i++ {
			if run.Times[i] <= run.Times[i-1] {
				run.Times = nil
			}
		}
		r.dropCodes(t)
		return []dataset.Run{run}, nil
	}
	if t.time >= 0 {
		r.breakAtSummerTime(t)
	}
	first, err := r.holdInputs(t)
	if err != nil {
		return nil, err
	}
	runs := r.withoutLoneRows(r.cutAtPauses(t.Path, r.drivenRuns(t, first)))
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s has no row at which all its inputs are known", t.Path)
	}
	for i := range runs {
		runs[i] = r.trimRest(runs[i])
	}
	return runs, nil
}
