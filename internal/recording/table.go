package recording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/learned/dataset"
)

// table is one file's columns, the use of each, and once loaded their values.
type table struct {
	*sheet.Sheet
	index nameIndex // of the names after renaming

	time            int // −1 where there is none
	inputs, outputs []int
	// fields are those that are learned, and fileRows the place in the file of each row, if there are any.
	fields   []*sheet.Field
	fileRows []int
	// absent marks those of a model's inputs that the table lacks, and may.
	absent []bool
	// guessed says that nobody named the outputs, so that any may yet be skipped.
	guessed bool
	// anyOrder allows times to repeat and go back, and complete refuses gaps.
	anyOrder, complete bool

	clock sheet.Clock
	// calendar reads column date, where the days are apart from the times of day. It is nil otherwise.
	calendar sheet.Clock
	date     int
	// unitGuessed says that the times are plain numbers, and that nothing states their unit.
	unitGuessed bool
	// ownClocks may time some columns in place of the time column. furtherClocks are their columns.
	furtherClocks []int
	ownClocks     []*ownClock
	// setback and repeat name the first row whose time is before, or equal to, that of the row above.
	setback, repeat error

	labels labels
	// rowNumbers are the values of column numbering, in a table that has no times.
	rowNumbers []float64
	numbering  int

	run dataset.Run
	// breaks are the rows of run at which a new run begins.
	breaks []int
	// measures are the places among outputs of those that are no bookkeeping, while the clock is mended.
	measures []int
	profiles []profile // of every column
}

// open reads a table's header and finds its inputs. Its outputs and time are still to be chosen.
func (r *reader) open(path string) (*table, error) {
	s, err := r.openSheet(path)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(s.Columns))
	for j, column := range s.Columns {
		// A comma at the end of each line makes no column.
		if !column.Unnamed || len(column.Sample) > 0 || j < len(names)-1 {
			names[j] = column.Name
		}
	}
	t := &table{Sheet: s, index: indexNames(r.rename(names)), time: -1, run: dataset.Run{Name: path}}
	if r.model != nil {
		return t, r.findModelInputs(t)
	}
	t.inputs, err = t.findTyped(r.Inputs)
	return t, err
}

// findTyped finds the columns that the user named, in the file's order.
func (t *table) findTyped(names []string) ([]int, error) {
	columns, err := t.findEach(t.withFields(names), true)
	slices.Sort(columns)
	return slices.Compact(columns), err
}

// withFields puts an array's columns in place of its name.
func (t *table) withFields(names []string) []string {
	var all []string
	for _, name := range names {
		before := len(all)
		if t.index.matches(name, true) == nil {
			for j, column := range t.Columns {
				if column.Array != nil && strings.EqualFold(column.Array.Name, name) {
					all = append(all, t.index.names[j])
				}
			}
		}
		if len(all) == before {
			all = append(all, name)
		}
	}
	return all
}

func (t *table) findEach(names []string, typed bool) ([]int, error) {
	var columns []int
	for _, name := range names {
		j, err := t.index.find(t.Path, name, typed)
		if err != nil {
			return nil, err
		}
		columns = append(columns, j)
	}
	return columns, nil
}

// findExpected finds a model's columns. Of the names that the user typed, those that are the
// model's own keep their meaning, and the rest stand in order for its others.
func (t *table) findExpected(expected []dataset.Column, typed []string, role string) ([]int, error) {
	if len(typed) == 0 {
		return t.findEach(namesOf(expected), false)
	}
	if typed = t.withFields(typed); len(typed) != len(expected) {
		return nil, fmt.Errorf("--%s names %d columns, but the model has %d", role, len(typed), len(expected))
	}
	own := indexNames(namesOf(expected))
	names := make([]string, len(typed))
	var others []string
	for _, name := range typed {
		if found := own.matches(name, true); len(found) == 1 && names[found[0]] == "" {
			names[found[0]] = name
		} else {
			others = append(others, name)
		}
	}
	for j := range names {
		if names[j] == "" {
			names[j], others = others[0], others[1:]
		}
	}
	return t.findEach(names, true)
}

// guessOutputs takes every column that has no other use and may hold numbers.
func (t *table) guessOutputs() {
	t.guessed = true
	for j, column := range t.Columns {
		if j != t.time && !slices.Contains(t.inputs, j) && t.index.names[j] != "" && (column.Kind == sheet.Numeric || column.Kind == sheet.Empty) {
			t.outputs = append(t.outputs, j)
		}
	}
}

func (t *table) names(columns []int) []string {
	names := make([]string, len(columns))
	for k, j := range columns {
		names[k] = t.index.names[j]
	}
	return names
}
