package recording

import (
	"math"
	"regexp"
	"slices"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/words"
)

var labelName = regexp.MustCompile(`^(run|trial|test|experiment|episode|trajectory|traj|shot)[ _]?(id|no|nr|num|number|index|name|#)?\.?$`)

// labels follows a column that says which run each row belongs to.
type labels struct {
	column int
	last   string
	seen   map[string]bool // nil once a label has come back, as a motor's run flag does
	starts []int
}

// findNamed is the first column that has no stated use and a name that matches, or −1.
func (t *table) findNamed(name *regexp.Regexp, used []bool) int {
	for j, column := range t.Columns {
		if j != t.time && !slices.Contains(t.inputs, j) && (t.guessed || !used[j]) && name.MatchString(fold(column.Name)) {
			return j
		}
	}
	return -1
}

// add takes the label of row i.
func (l *labels) add(row sheet.Row, i int) {
	if l.seen == nil {
		return
	}
	switch cell := row.Cell(l.column); {
	case cell == l.last || sheet.IsGap(cell):
	case l.seen[cell] || len(l.starts) > neighbours && 2*len(l.starts) > i:
		l.seen, l.starts = nil, nil
	default:
		if l.last != "" {
			l.starts = append(l.starts, i)
		}
		l.last, l.seen[cell] = cell, true
	}
}

// breakAtLabels begins a new run with each label, unless nearly every row has its own.
func (r *reader) breakAtLabels(t *table) {
	if starts := t.labels.starts; len(starts) > 0 && 2*len(starts) < t.rows() {
		t.breakAt(starts...)
		r.note(t.Path, "has %s, by its column %q", words.Count(len(starts)+1, "run"), t.Columns[t.labels.column].Name)
	}
}

// markConstants finds the columns that change only from one run to the next.
func (t *table) markConstants() {
	outputs := t.run.Outputs
	for k, j := range t.outputs {
		constant := len(t.breaks) > 0 && 2*len(t.breaks) < t.rows()
		for from, to := range t.spans() {
			if constant {
				low, high := columnRange(outputs.Slice(from, to), k)
				constant = !(low < high)
			}
		}
		if constant {
			t.profiles[j].rises, t.profiles[j].falls = 0, 0
		}
	}
}

// countTimes gives a table that has no times rate rows a second. Where it numbers its
// rows, those that are missing take their time, and numbers that start again begin a new run.
func (r *reader) countTimes(t *table, rate float64) {
	t.run.Times = evenTimes(r.From, r.From+t.rows(), rate)
	if len(t.rowNumbers) == 0 || t.skipReason(t.numbering) != isIndex || slices.ContainsFunc(t.rowNumbers, math.IsNaN) {
		return
	}
	steps := sortedSteps(t.rowNumbers)
	usual, missing := steps[(len(steps)-1)/2], 0.0
	for i := 1; i < t.rows() && usual > 0; i++ {
		if step := t.rowNumbers[i] - t.rowNumbers[i-1]; step > 0 {
			missing += max(0, math.Round(step/usual)-1)
		} else if step < 0 && !t.carriesOn(i) {
			t.breakAt(i)
			r.note(t.Path, "its row numbers start again, and a new run begins with them")
		}
		t.run.Times[i] += missing / rate
	}
	if missing > 0 {
		r.note(t.Path, "its column %q shows %s", t.Columns[t.numbering].Name, words.Count(int(missing), "dropped row"))
	}
}
