package recording

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
)

var (
	// timeName matches names that can only be the time, once any unit is cut off.
	timeName = regexp.MustCompile(`^(time|times|time[ _]?stamps?|date[ _]?time|zeit|temps|tiempo|tempo|tijd|czas|(yy)*(mmdd)?hhmm(ss)?|время|时间|時間)$`)
	// timeHint matches names that are the time if their values rise.
	timeHint = regexp.MustCompile(`^(t|ts|date|datum|s|secs?|seconds?|ms|millis|milliseconds?|us|micros|microseconds?|ns|nanoseconds?|minutes?|hours?|days?)$|` +
		`(^|[^a-z])((up|run|sim|unix|sys)?time(stamp)?|stamp|elapsed|epoch|unix|utc)([^a-z]|$)`)
	// calendarName matches the parts of a date that are too coarse to be the time.
	calendarName = regexp.MustCompile(`^(year|month|week|weekday|doy|day[ _]?of[ _]?(year|week))$`)
	dayName      = regexp.MustCompile(`^(date|datum|day|yyyymmdd)$`)
	wordBreak    = regexp.MustCompile(`([a-z])([A-Z])`)
	unitSuffix   = regexp.MustCompile(`^(.+?)(?: in |[ _/.,-]+)([^ _/.,-]+)$`)
)

// axisName matches what instruments call the horizontal axis of their traces.
var axisName = regexp.MustCompile(`^x[ _-]?(axis|values?)$`)

// splitTimeName finds the unit in "time (ms)", "time_ms", "t/ms" and "timeMs".
func splitTimeName(name string) (quantity, unit string) {
	name = fold(wordBreak.ReplaceAllString(name, "${1}_$2"))
	if quantity, unit = cutUnit(name); unit != "" {
		return quantity, strings.TrimPrefix(unit, "in ")
	}
	if m := unitSuffix.FindStringSubmatch(name); m != nil {
		if _, ok := sheet.ParseUnit(m[2]); ok {
			return m[1], m[2]
		}
	}
	return name, ""
}

// namesAClock reports whether a name without its unit is that of a clock. One letter says too little.
func namesAClock(quantity string) bool {
	return timeName.MatchString(quantity) || len(quantity) > 1 && timeHint.MatchString(quantity)
}

// findTime picks the time column, or −1, and recognises dates and times that are written as one number.
func (r *reader) findTime(t *table) (int, error) {
	j, err := r.pickTime(t)
	if err != nil || j < 0 {
		return j, err
	}
	// A column of days, as in 20240131, goes with one of times of day.
	for d, column := range t.Columns {
		if quantity, _ := splitTimeName(column.Name); d != j && column.Kind == sheet.Numeric && dayName.MatchString(quantity) && !slices.Contains(t.inputs, d) && !slices.Contains(t.outputs, d) {
			if form, _ := t.FindCompact(d, "yyyymmdd"); form == "yyyymmdd" {
				t.SetCompact(d, form)
			}
		}
	}
	if t.Columns[j].Kind != sheet.Numeric {
		return j, nil
	}
	form, _ := r.statedUnit(t, j)
	if notAUnit.MatchString(form) {
		usual := ""
		if t.daysColumn() >= 0 && len(t.Columns[j].Sample) > 0 && len(t.Columns[j].Sample[0]) > 4 {
			usual = "hhmmss"
		}
		if r.model != nil && fold(t.index.names[j]) == fold(r.model.TimeName) {
			usual = cmp.Or(r.model.TimeForm, usual)
		}
		form, err = t.FindCompact(j, usual)
	}
	if sheet.IsCompactForm(form) {
		t.SetCompact(j, form)
	}
	return j, err
}

// pickTime picks the time column out of those that have no other use, or −1.
func (r *reader) pickTime(t *table) (int, error) {
	switch {
	case strings.EqualFold(r.Time, none):
		return -1, nil
	case r.Time != "":
		return t.index.find(t.Path, r.Time, true)
	}
	best, bestRank := -1, 0
	for j := range t.Columns {
		if slices.Contains(t.inputs, j) || slices.Contains(t.outputs, j) {
			continue
		}
		if rank := r.timeRank(t, j); rank > bestRank {
			best, bestRank = j, rank
		}
	}
	return best, nil
}

// timeRank says how surely column j is the time, from 0 for not at all.
func (r *reader) timeRank(t *table, j int) int {
	column, name := t.Columns[j], t.index.names[j]
	if !column.Dense && len(column.Sample) < 2 || name == "" {
		return 0
	}
	quantity, unit := splitTimeName(name)
	_, unitOfTime := sheet.ParseUnit(cmp.Or(unit, column.Unit))
	steps := t.firstSteps(j)
	// Stamps that never repeat are preferred to coarser ones beside them.
	distinct := 0
	if len(slices.Compact(slices.Clone(column.Sample))) == len(column.Sample) {
		distinct = 10
	}
	rises := len(steps) > 0 && steps[len(steps)/10] >= 0 && (steps[len(steps)-1] > 0 || distinct > 0)
	switch {
	case r.model != nil && r.model.TimeName == name && column.Kind != sheet.Text && !column.Unnamed:
		return 30
	case timeName.MatchString(quantity):
		if column.Kind == sheet.Text {
			return 1
		}
		if column.Kind == sheet.Numeric && !rises && len(steps) > 0 {
			return 2 // It may be a duration, or "temps" for temperatures.
		}
		return distinct + 6
	case column.HoldsDays() && (distinct == 0 || slices.ContainsFunc(t.Columns, func(c sheet.Column) bool { return c.Kind == sheet.TimeOfDay })):
		return 0 // The day on which each row was logged.
	case column.Kind == sheet.Date || column.Kind == sheet.TimeOfDay:
		return distinct + 4
	case name == "t" && column.Kind == sheet.Numeric && (rises || len(steps) == 0 && r.Rate == 0):
		return distinct + 5
	case name == "t" && column.Kind == sheet.Numeric && r.Rate == 0:
		return 2
	case !rises:
		return 0
	case unitOfTime && (quantity == "t" || timeHint.MatchString(quantity)):
		return distinct + 5
	case j == 0 && r.Rate == 0 && r.needsTimes() && (unitOfTime || axisName.MatchString(quantity)) && steps[0] > 0:
		return 2
	case quantity == "t" || quantity == "s":
		// These could be a temperature and a distance.
		if r.Rate == 0 && unit+column.Unit == "" && (quantity == "t" && evenlySpaced(steps) || steps[len(steps)-1] < 1.01*steps[0]) {
			return 2
		}
	case timeHint.MatchString(quantity):
		return distinct + 3
	case name[0] == 't' && stem(name) == "t" && (unitOfTime || r.Rate == 0 && unit+column.Unit == "" && evenlySpaced(steps)):
		return 2 // t1, t2 and so on
	case !t.HasHeader && j == 0 && r.Rate == 0 && r.needsTimes() && steps[0] > 0 && evenlySpaced(steps):
		return 1
	}
	return 0
}

// firstSteps are the sorted steps between the first values of a numeric column.
func (t *table) firstSteps(j int) []float64 {
	var values []float64
	for _, cell := range t.Columns[j].Sample {
		if v, ok := t.Number(cell); ok && !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return sortedSteps(values)
}

// notAUnit matches what is written in brackets after a time and says nothing of its unit.
var notAUnit = regexp.MustCompile(`^(|-|unix|epoch|utc|posix)$`)

// statedUnit is the unit of the clock in column j, and whether an option gave it rather than the file.
func (r *reader) statedUnit(t *table, j int) (unit string, given bool) {
	column := t.Columns[j]
	quantity, written := splitTimeName(column.Name)
	if written = cmp.Or(written, fold(column.Unit)); sheet.IsCompactForm(quantity) {
		written = quantity
	}
	option := r.TimeUnit
	if option == "" && r.model != nil && (written == "" && r.Time == "" || column.Name == r.model.TimeName) {
		option = r.model.TimeUnit
	}
	return cmp.Or(option, written), option != ""
}

// openClock makes the clock of column j. guessed says that it is a plain number whose unit nothing states.
func (r *reader) openClock(t *table, j int) (clock sheet.Clock, guessed bool, err error) {
	column := t.Columns[j]
	written, given := r.statedUnit(t, j)
	unit, ok := sheet.ParseUnit(written)
	if !ok && column.Kind == sheet.Numeric && !notAUnit.MatchString(written) {
		return nil, false, fmt.Errorf("%s, column %q: %q is no unit of time: give --time-unit, or name the time column with --time", t.Path, column.Name, written)
	}
	if !ok {
		quantity, _ := splitTimeName(column.Name)
		unit, _ = sheet.ParseUnit(quantity)
	}
	if !ok && column.Kind == sheet.TimeOfDay && t.daysColumn() >= 0 {
		unit, _ = sheet.ParseUnit("min") // Beside a date, 11:30 is no stopwatch's time.
	}
	if unix, found := t.UnixUnit(j); ok && found && unix != unit && !given && !t.countsFromBoot(j, unit, unix) {
		return nil, false, fmt.Errorf("%s, column %q: %s looks like Unix time in %s, not %s: give --time-unit", t.Path, column.Name, column.Sample[0], unix.Name, unit.Name)
	}
	clock, err = t.Clock(j, unit, strings.ToLower(r.Dates))
	return clock, column.Kind == sheet.Numeric && unit == sheet.Unit{}, err
}

// origin is what has been subtracted from a table's times, in seconds.
func (t *table) origin() float64 { return cmp.Or(t.calendar, t.clock).Origin() }

// openCalendar finds the column of days that goes with a column of times of day, if there is one.
func (r *reader) openCalendar(t *table) (err error) {
	if t.date = t.daysColumn(); t.date >= 0 && t.Columns[t.time].Kind == sheet.TimeOfDay {
		t.calendar, err = t.Clock(t.date, sheet.Unit{}, strings.ToLower(r.Dates))
	}
	return err
}

func (t *table) daysColumn() int {
	return slices.IndexFunc(t.Columns, func(c sheet.Column) bool { return c.Dense && c.HoldsDays() })
}

// countsFromBoot reports whether times that look like Unix time in unix can well be in the finer
// unit of their header: a counter of microseconds gets there in 17 minutes, in whole steps.
func (t *table) countsFromBoot(j int, unit, unix sheet.Unit) bool {
	steps := t.firstSteps(j)
	return unit.Count > unix.Count && (len(steps) == 0 || steps[len(steps)/2] >= 1)
}
