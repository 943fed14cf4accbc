package recording

import (
	"math"
	"regexp"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
)

// profile sums up a column, to tell measurements from bookkeeping.
type profile struct {
	numbers, words int
	fault          error // at the first word
	last           float64
	// These say what the steps between values have done.
	rose, fell, uneven bool
}

func (p *profile) add(v float64) {
	if math.IsNaN(v) {
		return
	}
	if p.numbers > 0 {
		p.rose, p.fell, p.uneven = p.rose || v > p.last, p.fell || v < p.last, p.uneven || v != p.last+1
	}
	p.numbers++
	p.last = v
}

func (p profile) constant() bool { return p.numbers > 0 && !p.rose && !p.fell }
func (p profile) counts() bool   { return p.numbers > 1 && !p.uneven }

var indexName = regexp.MustCompile(`^(|#|i|n|no|nr|id|idx|index|row|line|step|seq|sequence|count|counter|scan|(sample|frame|packet|record)s?([ _]?(no|nr|id|num|number|index|#))?|unnamed: \d+)\.?$`)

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
	onlyRises := p.rose && !p.fell
	switch {
	case column.Kind == sheet.Date || column.Kind == sheet.TimeOfDay:
		return isClock
	case column.Kind == sheet.Text || p.words > 0:
		return isText
	case p.numbers == 0:
		return isEmpty
	case p.constant() && (t.run.Len() > 1 || indexName.MatchString(quantity)):
		return isConstant
	case p.counts() && (column.Unnamed || p.numbers >= 20), onlyRises && indexName.MatchString(quantity):
		return isIndex
	case onlyRises && (timeName.MatchString(quantity) || len(quantity) > 1 && timeHint.MatchString(quantity) || column.Name == "t"):
		return isClock
	}
	return ""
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
