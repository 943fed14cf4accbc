package recording

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/learned/dataset"
)

var (
	// timeName matches names that can only be the time, once any unit is cut off.
	timeName = regexp.MustCompile(`^(time|times|time[ _]?stamps?|date[ _]?time|zeit|temps|tiempo|tempo|tijd|czas|время|时间|時間)$`)
	// timeHint matches names that are the time if their values rise.
	timeHint = regexp.MustCompile(`^(t|ts|date|datum|s|secs?|seconds?|ms|millis|milliseconds?|us|micros|microseconds?|ns|nanoseconds?|minutes?|hours?|days?)$|` +
		`(^|[^a-z])((up|run|sim|unix|sys)?time(stamp)?|stamp|elapsed|epoch|unix|utc)([^a-z]|$)`)
	wordBreak  = regexp.MustCompile(`([a-z])([A-Z])`)
	unitSuffix = regexp.MustCompile(`^(.+?)(?: in |[ _/.,-]+)([^ _/.,-]+)$`)
)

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

// findTime picks the time column out of those that have no other use, or −1.
func (r *reader) findTime(t *table) (int, error) {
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
		return distinct + 6
	case holdsDays(column) && (distinct == 0 || slices.ContainsFunc(t.Columns, func(c sheet.Column) bool { return c.Kind == sheet.TimeOfDay })):
		return 0 // The day on which each row was logged.
	case column.Kind == sheet.Date || column.Kind == sheet.TimeOfDay:
		return distinct + 4
	case name == "t" && column.Kind == sheet.Numeric && (rises || r.Rate == 0):
		return distinct + 5
	case !rises:
		return 0
	case unitOfTime && (quantity == "t" || timeHint.MatchString(quantity)):
		return distinct + 5
	case quantity == "t" || quantity == "s":
		// These could be a temperature and a distance.
		if r.Rate == 0 && unit+column.Unit == "" && (quantity == "t" || steps[len(steps)-1] < 1.01*steps[0]) {
			return 2
		}
	case timeHint.MatchString(quantity):
		return distinct + 3
	case !t.HasHeader && j == 0 && r.Rate == 0 && r.needsTimes() && steps[0] > 0 && steps[len(steps)*9/10] < 1.5*steps[len(steps)/10]:
		return 1
	}
	return 0
}

// firstSteps are the sorted steps between the first values of a numeric column.
func (t *table) firstSteps(j int) []float64 {
	var steps []float64
	last := math.NaN()
	for _, cell := range t.Columns[j].Sample {
		if v, ok := t.Number(cell); ok {
			if !math.IsNaN(last) {
				steps = append(steps, v-last)
			}
			last = v
		}
	}
	slices.Sort(steps)
	return steps
}

// notAUnit matches what is written in brackets after a time and says nothing of its unit.
var notAUnit = regexp.MustCompile(`^(|-|unix|epoch|utc|posix)$`)

func (r *reader) openClock(t *table) (sheet.Clock, error) {
	column := t.Columns[t.time]
	quantity, written := splitTimeName(column.Name)
	written = cmp.Or(written, fold(column.Unit))
	given := r.TimeUnit
	if given == "" && r.model != nil && (written == "" && r.Time == "" || column.Name == r.model.TimeName) {
		given = r.model.TimeUnit
	}
	written = cmp.Or(given, written)
	unit, ok := sheet.ParseUnit(written)
	if !ok && column.Kind == sheet.Numeric && !notAUnit.MatchString(written) {
		return nil, fmt.Errorf("%s, column %q: %q is no unit of time: give --time-unit, or name the time column with --time", t.Path, column.Name, written)
	}
	if !ok {
		unit, _ = sheet.ParseUnit(quantity)
	}
	if !ok && column.Kind == sheet.TimeOfDay && t.daysColumn() >= 0 {
		unit, _ = sheet.ParseUnit("min") // Beside a date, 11:30 is no stopwatch's time.
	}
	if unix, found := t.UnixUnit(t.time); ok && found && unix != unit && given == "" && !t.countsFromBoot(unit, unix) {
		return nil, fmt.Errorf("%s, column %q: %s looks like Unix time in %s, not %s: give --time-unit", t.Path, column.Name, column.Sample[0], unix.Name, unit.Name)
	}
	return t.Clock(t.time, unit, strings.ToLower(r.Dates))
}

// openCalendar finds the column of days that goes with a column of times of day, if there is one.
func (r *reader) openCalendar(t *table) (err error) {
	if t.date = t.daysColumn(); t.date >= 0 && t.Columns[t.time].Kind == sheet.TimeOfDay {
		t.calendar, err = t.Clock(t.date, sheet.Unit{}, strings.ToLower(r.Dates))
	}
	return err
}

func (t *table) daysColumn() int {
	return slices.IndexFunc(t.Columns, func(c sheet.Column) bool { return c.Dense && holdsDays(c) })
}

func holdsDays(c sheet.Column) bool {
	return c.Kind == sheet.Date && !strings.Contains(c.Sample[0], ":")
}

// countsFromBoot reports whether times that look like Unix time in unix can well be in the finer
// unit of their header: a counter of microseconds gets there in 17 minutes, in whole steps.
func (t *table) countsFromBoot(unit, unix sheet.Unit) bool {
	steps := t.firstSteps(t.time)
	return unit.Count > unix.Count && (len(steps) == 0 || steps[len(steps)/2] >= 1)
}

// pauseFactor is how many times longer than nine in ten steps a step must be to end a run.
const pauseFactor = 20

// splitAtPauses cuts a run wherever the recording was paused.
func (r *reader) splitAtPauses(run dataset.Run) []dataset.Run {
	if len(run.Times) < 4 {
		return []dataset.Run{run}
	}
	var steps []float64
	for i, stride := 1, len(run.Times)/10_000|1; i < len(run.Times); i += stride {
		steps = append(steps, run.Times[i]-run.Times[i-1])
	}
	slices.Sort(steps)
	longest := pauseFactor * steps[(len(steps)-1)*9/10]
	var runs []dataset.Run
	from := 0
	for i := 1; i <= len(run.Times); i++ {
		if i == len(run.Times) || run.Times[i]-run.Times[i-1] > longest {
			// A lone row holds no motion, but a forecast must still start from the last.
			if i-from > 1 || i == len(run.Times) && r.model != nil {
				runs = append(runs, run.Slice(from, i))
			}
			from = i
		}
	}
	if len(runs) > 1 || runs[0].Len() < run.Len() {
		r.note(run.Name, "split where time jumps by more than %.3g s", longest)
	}
	return runs
}
