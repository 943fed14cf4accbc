package recording

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// ownClock is a further time column, with the columns that were measured at its times.
type ownClock struct {
	column int
	clock  sheet.Clock
	owned  []int
	// doubtful says that only their places tie the columns to it. It may as well be a simulation's CPU time.
	doubtful bool

	times  []float64
	values dataset.Table // of owned
	fault  error
}

// findOwnClocks finds the clocks of a table that has one for each sensor, as in t1,x,t2,v or x_time,v_time,x,v.
func (r *reader) findOwnClocks(t *table, used []bool) []*ownClock {
	var clocks []int
	for j := range t.Columns {
		if j == t.time || !slices.Contains(t.inputs, j) && (t.guessed || !used[j]) && t.isFurtherClock(j) {
			clocks = append(clocks, j)
		}
	}
	if len(clocks) < 2 {
		return nil
	}
	owners := make([]*ownClock, len(t.Columns))
	for j := range t.Columns {
		if !used[j] || slices.Contains(clocks, j) {
			continue
		}
		c, named := t.clockFor(j, clocks)
		if c == t.time {
			continue
		}
		if owners[c] == nil {
			t.furtherClocks = append(t.furtherClocks, c)
			clock, _, err := r.openClock(t, c)
			if err != nil {
				continue
			}
			ragged := len(t.Columns[c].Sample) != len(t.Columns[t.time].Sample) && len(t.Columns[c].Sample) == len(t.Columns[j].Sample)
			owners[c] = &ownClock{column: c, clock: clock, doubtful: !named && !ragged && stem(t.Columns[c].Name) != stem(t.Columns[t.time].Name)}
		}
		owners[c].owned = append(owners[c].owned, j)
		owners[c].values.Columns++
	}
	return slices.DeleteFunc(owners, func(c *ownClock) bool { return c == nil })
}

// isFurtherClock reports whether column j is a clock, by its name and its first values.
func (t *table) isFurtherClock(j int) bool {
	column := t.Columns[j]
	if column.Kind == sheet.Date || column.Kind == sheet.TimeOfDay {
		return column.Kind == t.Columns[t.time].Kind && !column.HoldsDays()
	}
	quantity, _ := splitTimeName(column.Name)
	if column.Kind != sheet.Numeric || !namesAClock(quantity) && stem(column.Name) != stem(t.Columns[t.time].Name) {
		return false
	}
	// Beside t, T1 is a temperature, and t1 may be one too.
	steps := t.firstSteps(j)
	return len(steps) > 0 && steps[0] > 0 && (namesAClock(quantity) || evenlySpaced(steps) && column.Name[0] == t.Columns[t.time].Name[0])
}

// stem is a clock's name without its unit and number: "time" for "Time 2 (s)" and for "Time.1".
func stem(name string) string {
	quantity, _ := splitTimeName(strings.TrimRight(name, ".0123456789"))
	return strings.TrimRight(quantity, " _.-0123456789")
}

// timerWord matches the words in a clock's name that say what it counts from, and name no sensor.
var timerWord = regexp.MustCompile(`^(t|step|test|cycle|run|lap|total)$`)

// clockFor is which of clocks times column j: one that is named after it, or else the one that opens
// its group of columns, or closes it in a table that ends with a clock and does not begin with one.
func (t *table) clockFor(j int, clocks []int) (clock int, named bool) {
	own := nameWords(t.Columns[j].Name)
	namesake := func(tells func(word string) bool) (int, bool) {
		found := slices.DeleteFunc(slices.Clone(clocks), func(c int) bool {
			return !slices.ContainsFunc(nameWords(t.Columns[c].Name), func(word string) bool { return tells(word) && slices.Contains(own, word) })
		})
		if len(found) != 1 {
			return t.time, false
		}
		return found[0], true
	}
	isNumber := func(word string) bool { return strings.Trim(word, "0123456789") == "" }
	if clock, named = namesake(func(word string) bool { return !isNumber(word) && !namesAClock(word) && !timerWord.MatchString(word) }); named {
		return clock, true
	}
	next, _ := slices.BinarySearch(clocks, j)
	place := next - 1
	if clocks[0] > 0 && clocks[len(clocks)-1] == len(t.Columns)-1 {
		place = next
	}
	// Clocks side by side, such as a computer's and a sensor's, time the same columns, unless both are numbered.
	if place < 0 || slices.Contains(clocks, clocks[place]-1) || slices.Contains(clocks, clocks[place]+1) {
		return namesake(isNumber)
	}
	return clocks[place], false
}

// nameWords splits a name, without its unit, into words and numbers.
func nameWords(name string) []string {
	quantity, _ := splitTimeName(name)
	return strings.FieldsFunc(quantity, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// add takes the clock's part of a parsed row.
func (c *ownClock) add(t *table, values []float64, row sheet.Row) {
	if sheet.IsGap(row.Cell(c.column)) || c.fault != nil {
		return
	}
	seconds, ok := c.clock.Seconds(row.Cell(c.column))
	switch n := len(c.times); {
	case !ok:
		c.fault = t.CellError(row, c.column, "cannot be read as a time")
	case n > 0 && seconds == c.times[n-1]:
		// A slow sensor's last reading is written again until it has a new one.
	case n > 0 && seconds < c.times[n-1]:
		c.fault = t.CellError(row, c.column, "is before the time above it, in a table of several clocks: give each run its own file")
	default:
		c.times = append(c.times, seconds)
		for _, j := range c.owned {
			c.values.Values = append(c.values.Values, values[j])
		}
	}
}

// keepsPace reports whether the clock is the table's own over again, but for its origin, unit and jitter.
// Clocks that are sure to be two sensors' must also agree in origin, unless they never meet.
func (c *ownClock) keepsPace(times []float64, shift float64) bool {
	n, rows := len(c.times), len(times)
	if n < 2 || rows < 2 {
		return true
	}
	if c.fault != nil {
		rows = min(n, rows) // The clock was read only so far.
	}
	span, own := times[rows-1]-times[0], c.times[n-1]-c.times[0]
	scale := math.Pow(1000, math.Round(math.Log(own/span)/math.Log(1000)))
	if meet := c.times[0]+shift < times[rows-1] && c.times[n-1]+shift > times[0]; !c.doubtful && scale == 1 && meet {
		return slices.EqualFunc(c.times, times[:rows], func(a, b float64) bool { return math.Abs(a+shift-b) < 0.05*span/float64(n) })
	}
	return !(span > 0) || math.Abs(own/scale-span) < 0.02*span+2*span/float64(n)
}

// joinClocks moves the columns that have clocks of their own onto the table's times.
func (r *reader) joinClocks(t *table) error {
	for _, c := range t.ownClocks {
		shift := c.clock.Origin() - t.clock.Origin()
		name, main := t.Columns[c.column].Name, t.Columns[t.time].Name
		switch {
		case c.keepsPace(t.run.Times, shift), c.doubtful && (r.Time != "" || r.model != nil || c.fault != nil || t.setback != nil):
			continue
		case c.doubtful:
			return fmt.Errorf("%s: the clock %q runs at another pace than %q: if it times %q, name it after that column, and if not, give --time %q",
				t.Path, name, main, t.Columns[c.owned[0]].Name, main)
		case cmp.Or(c.fault, t.setback) != nil:
			return cmp.Or(c.fault, t.setback)
		case c.times[0]+shift >= t.run.Times[t.rows()-1] || c.times[len(c.times)-1]+shift <= t.run.Times[0]:
			return fmt.Errorf("%s: the clocks %q and %q have no time in common: count both from one origin", t.Path, main, name)
		}
		for i := range c.times {
			c.times[i] += shift
		}
		c.join(t)
		r.note(t.Path, "took %s at the times in %q, and put them on those in %q%s", listNames(t.names(c.owned)), name, main, c.surplus(t.run.Times))
	}
	t.ownClocks = nil // Their values are no longer needed.
	return nil
}

// join replaces the table's values of the clock's columns. An input is averaged over each row's step.
func (c *ownClock) join(t *table) {
	times, n := t.run.Times, len(c.times)
	held := resample(c.times, c.values, times, 0)
	for m, j := range c.owned {
		if k := slices.Index(t.outputs, j); k >= 0 {
			for i, v := range c.sampled(m, times) {
				t.run.Outputs.Row(i)[k] = v
			}
			continue
		}
		k := slices.Index(t.inputs, j)
		for i, time := range times {
			if t.run.Inputs.Row(i)[k] = held.Row(i)[m]; time < c.times[0] || time >= 2*c.times[n-1]-c.times[n-2] {
				t.run.Inputs.Row(i)[k] = math.NaN()
			}
		}
	}
}

// sampled is the clock's column m at times. The time nearest to a reading gets the value on the line
// between the readings on each side of it. The others are gaps, so a slow sensor gains no readings.
func (c *ownClock) sampled(m int, times []float64) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, len(times))
	low, high := columnRange(c.values, m)
	for i, time := range times {
		next, _ := slices.BinarySearch(c.times, time)
		next = min(max(next, 1), len(c.times)-1)
		a, b := c.values.Row(next - 1)[m], c.values.Row(next)[m]
		share := (time - c.times[next-1]) / (c.times[next] - c.times[next-1])
		nearest := next - 1
		if share > 0.5 {
			nearest = next
		}
		before, after := max(i-1, 0), min(i+1, len(times)-1)
		reach := (times[after] - times[before]) / float64(2*(after-before))
		switch off := c.times[nearest] - time; {
		case math.Abs(off) <= 1e-3*reach:
			values[i] = c.values.Row(nearest)[m]
		case off > reach*(1+1e-6) || off < -reach*(1+1e-6) || share < 0 || share > 1:
		case math.Abs(b-a) <= (high-low)/2: // A longer leap may be a wrap or a code.
			values[i] = a + share*(b-a)
		}
	}
	return values
}

// surplus counts, for the report, the clock's readings that lie beyond times or between them.
func (c *ownClock) surplus(times []float64) string {
	from, _ := slices.BinarySearch(c.times, times[0])
	to, _ := slices.BinarySearch(c.times, math.Nextafter(times[len(times)-1], math.Inf(1)))
	text := ""
	if outside := len(c.times) - (to - from); outside > 0 {
		text += fmt.Sprintf("; left out %s beyond those", words.Count(outside, "reading"))
	}
	if extra := to - from - len(times); extra > 0 {
		text += fmt.Sprintf("; left out %s between those (--time chooses the clock)", words.Count(extra, "reading"))
	}
	return text
}
