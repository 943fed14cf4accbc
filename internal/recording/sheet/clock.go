package sheet

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Clock reads a time column as seconds, and writes seconds back in the column's own form. It
// counts dates and large numbers from the first stamp, so that a float64 keeps their precision.
type Clock interface {
	// Seconds reads a stamp. Stamps must be read in order.
	Seconds(stamp string) (float64, bool)
	Stamp(seconds float64) (string, error)
	// Origin is what has been subtracted from each stamp, in seconds.
	Origin() float64
	// Unit is the seconds in one count of a clock that is a plain number, and otherwise 1.
	Unit() float64
	// String describes the form for people.
	String() string
}

// Unit is a unit of time: Seconds seconds for every Count of it.
type Unit struct {
	Name           string
	Seconds, Count float64
}

var units = []struct {
	Unit
	spellings *regexp.Regexp
}{
	{Unit{"s", 1, 1}, regexp.MustCompile(`^(s|secs?|seconds?|sek)$`)},
	{Unit{"ms", 1, 1e3}, regexp.MustCompile(`^(ms|msecs?|millis|millisecs?|milliseconds?)$`)},
	{Unit{"µs", 1, 1e6}, regexp.MustCompile(`^([uµμ]s|[uµμ]secs?|micros|microsecs?|microseconds?)$`)},
	{Unit{"ns", 1, 1e9}, regexp.MustCompile(`^(ns|nsecs?|nanos|nanosecs?|nanoseconds?)$`)},
	{Unit{"min", 60, 1}, regexp.MustCompile(`^(mins?|minutes?)$`)},
	{Unit{"h", 3600, 1}, regexp.MustCompile(`^(h|hrs?|hours?)$`)},
	{Unit{"d", Day, 1}, regexp.MustCompile(`^(d|days?)$`)},
}

// ParseUnit reads the name of a unit of time.
func ParseUnit(name string) (Unit, bool) {
	for _, u := range units {
		if u.spellings.MatchString(strings.ToLower(name)) {
			return u.Unit, true
		}
	}
	return Unit{}, false
}

// Clock makes the clock of column j. unit may be zero, and dates is "dmy", "mdy", "ymd" or empty.
func (s *Sheet) Clock(j int, unit Unit, dates string) (Clock, error) {
	column := s.Columns[j]
	if column.Compact != "" {
		return newCompactClock(column.Compact, s.decimal), nil
	}
	switch column.Kind {
	case Date:
		if clock := newJointedClock(column.Sample[0]); clock != nil {
			return clock, nil
		}
		if dates != "" {
			return &dateClock{order: dates}, nil
		}
		order, rival, err := s.findDateOrder(j)
		return &dateClock{order: order, rival: rival}, err
	case TimeOfDay:
		m := timePattern.FindStringSubmatch(column.Sample[0])
		twoFields := m != nil && m[1] == "" && m[4] == ""
		if twoFields && m[5] == "" && unit.Name != "s" && unit.Name != "min" {
			return nil, fmt.Errorf("%s, column %q: %q could end in seconds or in minutes: give --time-unit s or --time-unit min", s.Path, column.Name, m[0])
		}
		return &dayClock{endsInMinutes: twoFields && (unit.Name == "min" || m[5] != "")}, nil
	}
	clock := &numberClock{unit: cmp.Or(unit, units[0].Unit), decimal: s.decimal}
	if len(column.Sample) == 0 {
		return clock, nil
	}
	first, _ := s.Number(column.Sample[0])
	last, _ := s.Number(column.Sample[len(column.Sample)-1])
	if unix, ok := s.UnixUnit(j); ok && (unit == Unit{} || unit == unix) {
		clock.unit, clock.unix = unix, true
	}
	// Spreadsheets save a date as days since 1900.
	step := (last - first) / float64(len(column.Sample)-1)
	if unit == (Unit{}) && first > 36526 && first < 73050 && (step < 2e-5 || isRound(step*Day) && !isRound(step) || strings.Contains(strings.ToLower(column.Name), "date")) {
		return nil, fmt.Errorf("%s, column %q: %s could be a spreadsheet's date or seconds: give --time-unit d or --time-unit s", s.Path, column.Name, column.Sample[0])
	}
	if math.Abs(first)*clock.unit.Seconds/clock.unit.Count >= 1e6 && math.Abs(first) < 1<<62 {
		plain, _, _ := parseNumber(column.Sample[0], s.decimal)
		clock.origin, _ = splitWhole(plain, first)
	}
	return clock, nil
}

// UnixUnit is the unit in which column j starts with a Unix time of the years 2001 to 2099.
func (s *Sheet) UnixUnit(j int) (Unit, bool) {
	first, _ := s.Number(cell(s.Columns[j].Sample, 0))
	for _, u := range units {
		if seconds := first / u.Count; u.Seconds == 1 && seconds > 1e9 && seconds < 4.1e9 {
			return u.Unit, true
		}
	}
	return Unit{}, false
}

// isRound reports whether v is close to a number of two significant digits.
func isRound(v float64) bool { return math.Abs(roundDigits(v, 2)/v-1) < 2e-3 }

func roundDigits(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
	return v
}

// splitWhole splits the number v, spelled plain, at its point without losing digits.
func splitWhole(plain string, v float64) (int64, float64) {
	digits, _, _ := strings.Cut(plain, ".")
	whole, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || v < 0 || strings.ContainsAny(plain, "eE") {
		return int64(math.Floor(v)), v - math.Floor(v)
	}
	fraction, _ := strconv.ParseFloat("0"+plain[len(digits):], 64)
	return whole, fraction
}

// numberClock reads a count of some unit.
type numberClock struct {
	unit    Unit
	unix    bool
	origin  int64 // in unit
	decimal byte
}

func (c *numberClock) Seconds(stamp string) (float64, bool) {
	plain, v, ok := parseNumber(stamp, c.decimal)
	if ok && c.origin != 0 && math.Abs(v) < 1<<62 {
		whole, fraction := splitWhole(plain, v)
		v = float64(whole-c.origin) + fraction
	}
	v = v * c.unit.Seconds / c.unit.Count
	return v, ok && !math.IsInf(v, 0)
}

func (c *numberClock) Stamp(seconds float64) (string, error) {
	v := seconds * c.unit.Count / c.unit.Seconds
	if c.origin <= 0 {
		return strconv.FormatFloat(roundDigits(v+float64(c.origin), 13), 'f', -1, 64), nil
	}
	ticks := math.Pow10(int(math.Log10(1e9 * c.unit.Seconds / c.unit.Count))) // in a unit: about 1 ns each
	whole := math.Floor(v)
	fraction := math.Round((v-whole)*ticks) / ticks
	if fraction == 1 {
		whole, fraction = whole+1, 0
	}
	return strconv.FormatInt(c.origin+int64(whole), 10) + strconv.FormatFloat(fraction, 'f', -1, 64)[1:], nil
}

func (c *numberClock) Unit() float64 { return c.unit.Seconds / c.unit.Count }

func (c *numberClock) Origin() float64 { return float64(c.origin) * c.unit.Seconds / c.unit.Count }

func (c *numberClock) String() string {
	if c.unix {
		return "Unix time in " + c.unit.Name
	}
	return "time in " + c.unit.Name
}

// dateClock reads dates. Those with no zone are taken as they stand, with no daylight saving.
type dateClock struct {
	// rival is an order of day, month and year that nothing has ruled out. With one, no other day can be written.
	order, rival string
	layout, last string
	origin       time.Time // the first stamp's whole second
	zone         *time.Location
}

func (c *dateClock) Seconds(stamp string) (float64, bool) {
	t, err := time.ParseInLocation(c.layout, stamp, time.UTC)
	if err != nil {
		c.layout = dateLayout(stamp, c.order)
		if t, err = time.ParseInLocation(c.layout, stamp, time.UTC); err != nil {
			return 0, false
		}
	}
	if c.zone == nil {
		c.origin = t.Truncate(time.Second)
	}
	c.last, c.zone = stamp, t.Location()
	return float64(t.Unix()-c.origin.Unix()) + float64(t.Nanosecond())/1e9, true
}

// momentAfter is seconds after origin's whole second, to the microsecond.
func momentAfter(origin time.Time, seconds float64) time.Time {
	whole := math.Floor(seconds)
	return time.Unix(origin.Unix()+int64(whole), int64(math.Round((seconds-whole)*1e6))*1e3)
}

func (c *dateClock) Stamp(seconds float64) (string, error) {
	t := momentAfter(c.origin, seconds).In(c.zone)
	if c.rival != "" && t.YearDay() != c.origin.YearDay() {
		return "", fmt.Errorf("the day after %q is in doubt, since it %s", c.last, dateDoubt(c.order, c.rival))
	}
	fraction := ".999999"
	if m := datePattern.FindStringSubmatch(c.last); m != nil && m[9] != "" {
		// Keep the recording's number of digits where they are enough.
		if digits := min(len(m[9])-1, 9); t.Nanosecond()%int(math.Pow10(9-digits)) == 0 {
			fraction = "." + strings.Repeat("0", digits)
		}
	}
	layout := c.layout
	if !strings.Contains(layout, ":04") && !t.Equal(t.Truncate(24*time.Hour)) {
		layout += " 15:04"
	}
	if !strings.Contains(layout, ":05") && !t.Equal(t.Truncate(time.Minute)) {
		layout = strings.Replace(layout, ":04", ":04:05", 1)
	}
	return t.Format(strings.Replace(layout, ":05", ":05"+fraction, 1)), nil
}

func (c *dateClock) Unit() float64   { return 1 }
func (c *dateClock) Origin() float64 { return float64(c.origin.Unix()) }
func (c *dateClock) String() string  { return "dates" }

// dayClock reads times of day, which start again at midnight, and stopwatch times.
type dayClock struct {
	endsInMinutes bool
	midnights     midnights
	stopwatch     bool // the stamps pass 24 hours, or have no hours
}

// Day is in seconds.
const Day = 86400

func (c *dayClock) Seconds(stamp string) (float64, bool) {
	m := timePattern.FindStringSubmatch(stamp)
	if m == nil {
		return 0, false
	}
	hours, _ := strconv.ParseFloat(m[1], 64)
	minutes, _ := strconv.ParseFloat(m[2], 64)
	seconds, _ := strconv.ParseFloat(m[3]+strings.Replace(m[4], ",", ".", 1), 64)
	if m[1] == "" && c.endsInMinutes {
		hours, minutes, seconds = minutes, seconds, 0
	}
	if m[5] != "" {
		if hours = math.Mod(hours, 12); strings.EqualFold(m[5], "p") {
			hours += 12
		}
	}
	t := 3600*hours + 60*minutes + seconds
	c.stopwatch = t >= Day || m[1] == "" && !c.endsInMinutes
	return c.midnights.count(t), true
}

// midnights counts the days that times of day pass through.
type midnights struct{ days, last float64 }

// count is the next time of day in seconds from the first day's midnight.
func (m *midnights) count(t float64) float64 {
	if m.last-t > Day/2 {
		m.days++
	}
	m.last = t
	return t + Day*m.days
}

func (c *dayClock) Stamp(seconds float64) (string, error) {
	t := time.Duration(math.Round(seconds*1e6)) * time.Microsecond
	if !c.stopwatch {
		t %= 24 * time.Hour
	}
	return fmt.Sprintf("%02d", t/time.Hour) + time.Time{}.Add(t).Format(":04:05.999999"), nil
}

func (c *dayClock) Unit() float64   { return 1 }
func (c *dayClock) Origin() float64 { return 0 }
func (c *dayClock) String() string  { return "clock times" }
