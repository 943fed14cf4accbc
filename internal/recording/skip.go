package recording

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
)

// profile sums up a column, to tell measurements from bookkeeping.
type profile struct {
	numbers, words  int
	fault           error // at the first word
	last, low, high float64
	// These count the steps between values: up, down, of exactly 1, and those up that equal the one before.
	rises, falls, ones, steady int
	step                       float64
	fractions                  bool
}

func (p *profile) add(v float64) {
	if math.IsNaN(v) {
		return
	}
	if p.numbers++; p.numbers == 1 {
		p.last, p.low, p.high = v, v, v
	}
	step := v - p.last
	if step < 0 {
		p.falls, p.low = p.falls+1, min(p.low, v)
	} else if step > 0 {
		p.rises, p.high = p.rises+1, max(p.high, v)
		if step == 1 {
			p.ones++
		}
		if step == p.step || p.numbers == 2 {
			p.steady++
		}
	}
	p.last, p.step, p.fractions = v, step, p.fractions || v != math.Trunc(v)
}

func (p profile) constant() bool { return p.numbers > 0 && p.rises+p.falls == 0 }
func (p profile) counts() bool   { return p.numbers > 1 && p.ones == p.numbers-1 }

// climbs reports whether the values rise, but for a few falls where a counter wraps or starts again.
func (p profile) climbs() bool { return p.rises > 0 && 5*p.falls <= p.rises }

// Row numbers have a name of indexName's, or one of countName's, which a current or a population may have too.
var (
	indexName = regexp.MustCompile(`^(|#|no|nr|id|idx|index|row|line|seq|sequence|scan|(sample|frame|packet|record)s?([ _]?(no|nr|id|num|number|index|#))?|unnamed: \d+)\.?$`)
	countName = regexp.MustCompile(`^(i|n|step|count|counter)\.?$`)
)

func namesRowNumbers(name string) bool {
	return indexName.MatchString(name) || countName.MatchString(name)
}

// numbersRows reports whether a column of that name holds row numbers, perhaps with some missing.
func (p profile) numbersRows(quantity string, unnamed bool) bool {
	steps := p.numbers - 1
	switch {
	case p.counts() && unnamed, p.numbers >= 20 && 10*p.ones >= 9*steps && !p.fractions:
		return true
	case p.fractions || !p.climbs():
		return false
	case indexName.MatchString(quantity):
		return p.falls == 0 || 2*p.steady >= steps
	}
	return countName.MatchString(quantity) && 5*p.steady >= 4*steps
}

// Reasons to skip a column.
const (
	isText     = "text"
	isEmpty    = "empty"
	isConstant = "constant"
	isIndex    = "a row number"
	isClock    = "another clock"
)

// skipReason says why column j of a loaded table is not a measurement, or is empty.
func (t *table) skipReason(j int) string {
	column, p := t.Columns[j], t.profiles[j]
	quantity, _ := splitTimeName(column.Name)
	switch {
	case column.Kind == sheet.Date || column.Kind == sheet.TimeOfDay:
		return isClock
	case column.Kind == sheet.Text || p.words > 0:
		return isText
	case p.numbers == 0:
		return isEmpty
	case p.constant() && (t.run.Len() > 1 || namesRowNumbers(quantity)):
		return isConstant
	case p.numbersRows(quantity, column.Unnamed):
		return isIndex
	case p.climbs() && (namesAClock(quantity) || calendarName.MatchString(quantity)), p.rises > 0 && p.falls == 0 && column.Name == "t", slices.Contains(t.furtherClocks, j), t.keepsTime(j):
		return isClock
	}
	return ""
}

// keepsTime reports whether column j has no name and counts the seconds, milliseconds or
// microseconds of the time column, as a board's own clock does beside a serial monitor's stamps.
func (t *table) keepsTime(j int) bool {
	p, times := t.profiles[j], t.run.Times
	if !t.Columns[j].Unnamed || len(times) < 20 || p.rises < p.numbers-1 {
		return false
	}
	pace := (p.high - p.low) / (times[len(times)-1] - times[0])
	return slices.ContainsFunc([]float64{1, 1e3, 1e6}, func(ticks float64) bool { return math.Abs(pace/ticks-1) < 0.03 })
}

// family is what the names of a field's columns share: "u" for "u017". It is "" for other names.
func family(name string) string {
	if stem := strings.TrimRight(name, "0123456789.-"); stem != name {
		return fold(stem) + "#"
	}
	return ""
}

// minFamily is how many varying columns make a field, whose constant columns are part of it.
const minFamily = 8

// measured lists the guessed outputs that are worth learning.
func (t *table) measured() []int {
	reasons := make([]string, len(t.outputs))
	varying := map[string]int{}
	for k, j := range t.outputs {
		if reasons[k] = t.skipReason(j); reasons[k] == "" {
			varying[family(t.index.names[j])]++
		}
	}
	var columns []int
	for k, j := range t.outputs {
		if f := family(t.index.names[j]); reasons[k] == "" || reasons[k] == isConstant && f != "" && varying[f] >= minFamily {
			columns = append(columns, j)
		}
	}
	return columns
}
