package recording

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/doppel/doppel/learned/dataset"
)

// knownUnit matches common units once they are spelled plainly. Other words in brackets may be remarks.
var knownUnit = regexp.MustCompile(`(?i)^(([nuμmckg]?(m|s|g|v|a|n|w|j|pa|hz|l|rad|bar|wh|ah|nm|ohm)|deg|rpm|psi|in|ft|lbf?|hp|min|h|[cfk]|%)[23]?/?){1,2}$`)

var unitMarks = strings.NewReplacer(" ", "", ".", "", "*", "", "·", "", "⋅", "", "-", "", "_", "", "^", "")

var unitSpellings = strings.NewReplacer("μ", "u", "Ω", "ohm", "Celsius", "C", "degreesC", "C", "oC", "C",
	"°C", "C", "degC", "C", "°F", "F", "degF", "F", "°", "deg", "degrees", "deg", "radians", "rad", "seconds", "s", "sec", "s",
	"Volts", "V", "volts", "V", "Volt", "V", "volt", "V", "Amps", "A", "amps", "A", "Watts", "W", "watts", "W")

func plainUnit(unit string) string {
	return unitSpellings.Replace(unitMarks.Replace(norm.NFKC.String(unit)))
}

// sameUnit reports whether two units agree, or either is not known. Letter case counts only where
// it tells milli from mega.
func sameUnit(a, b string) bool {
	a, b = plainUnit(a), plainUnit(b)
	if a == "" || b == "" {
		return true
	}
	return strings.EqualFold(a, b) && (len(a) == 1 || a[0] == b[0] || a[0] != 'm' && a[0] != 'M' || a[1] == '/')
}

// unitOf is a column's unit: that from a row of units, or else a known one that its name has in brackets.
func unitOf(name, unit string) string {
	if _, bracketed := cutUnit(name); plainUnit(unit) == "" && knownUnit.MatchString(plainUnit(bracketed)) {
		return bracketed
	}
	return unit
}

// checkUnits refuses columns of t whose units are not those of the columns that they stand for,
// which are owner's.
func (t *table) checkUnits(columns []int, expected []dataset.Column, owner string) error {
	for k, j := range columns {
		own, other := unitOf(t.Columns[j].Name, t.Columns[j].Unit), unitOf(expected[k].Name, expected[k].Unit)
		if !sameUnit(own, other) {
			return fmt.Errorf("%s has %q in %s, but %s has it in %s: convert it, or spell the unit alike", t.Path, t.Columns[j].Name, own, owner, other)
		}
	}
	return nil
}

// shareUnits checks columns of t against those of the files before it, and adds the units that they lacked.
func (r *reader) shareUnits(t *table, columns []int, shared []dataset.Column) error {
	if r.unitSources == nil {
		r.unitSources = map[string]string{}
	}
	for k, j := range columns {
		column := &shared[k]
		if err := t.checkUnits(columns[k:k+1], shared[k:k+1], cmp.Or(r.unitSources[column.Name], "the name that it is given")); err != nil {
			return err
		}
		if unit := unitOf(t.Columns[j].Name, t.Columns[j].Unit); plainUnit(unit) != "" && r.unitSources[column.Name] == "" {
			if r.unitSources[column.Name] = t.Path; unitOf(column.Name, "") == "" {
				column.Unit = unit
			}
		}
	}
	return nil
}

// checkTimeUnit refuses a table that states no unit of time, if its rows are a thousand, a million or a
// billion times as far apart as those of other, or as close. other is a file or the model.
func (t *table) checkTimeUnit(other string, interval float64) error {
	if !t.unitGuessed || t.anyOrder {
		return nil
	}
	own := t.interval()
	for _, factor := range []float64{1e3, 1e6, 1e9} {
		if math.Abs(max(own/interval, interval/own)/factor-1) < 0.02 {
			return fmt.Errorf("%s has rows at %s, and %s at %s: %q states no unit, so give --time-unit, or put the unit in the header",
				t.Path, pace(own), other, pace(interval), t.Columns[t.time].Name)
		}
	}
	return nil
}

// doubtTimeUnit says that a clock of no stated unit is read in seconds, where it may well count
// something finer: its rows are 2 or more apart, or a rate is 1000 times its column's change. Neither
// is proof, since logs may be slow, and a rate may be in mm/s beside a position in m.
func (r *reader) doubtTimeUnit(t *table, outputs []dataset.Column) {
	if !t.unitGuessed || t.anyOrder {
		return
	}
	if _, unix := t.UnixUnit(t.time); unix {
		return
	}
	name := t.Columns[t.time].Name
	for _, c := range outputs {
		for unit, seconds := range map[string]float64{"ms": 1e-3, "us": 1e-6, "ns": 1e-9} {
			if c.RateOf != "" && math.Abs(c.RateGain/seconds-1) < 0.02 {
				r.note(t.Path, "warning: %q states no unit and is read in s, but %q would be the rate of %q if it were in %s: if it is, give --time-unit %[4]s", name, c.Name, c.RateOf, unit)
				return
			}
		}
	}
	if t.interval() >= 2 {
		r.note(t.Path, "%q states no unit and is read in s: if it is in ms or another unit, give --time-unit", name)
	}
}

// interval is the usual time between a loaded table's rows, or 0.
func (t *table) interval() float64 {
	var set dataset.Set
	for from, to := range t.spans() {
		if t.time >= 0 && !t.anyOrder {
			set.Runs = append(set.Runs, dataset.Run{Times: t.run.Times[from:to]})
		}
	}
	return usualInterval(set)
}
