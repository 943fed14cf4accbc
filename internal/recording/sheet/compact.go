package sheet

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// compactForms are the dates and times of day that are written as one number, as in 202401311055.
// Where two fit alike, the earlier is taken.
var compactForms = []string{
	"yyyymmddhhmmssfff", "yyyymmddhhmmss", "yyyymmddhhmm", "yyyymmddhh", "yyyymmdd",
	"yymmddhhmmss", "yymmddhhmm", "hhmmss", "hhmmssfff", "yymmdd", "yyyymm", "hhmm",
}

// IsCompactForm reports whether name, such as hhmmss, is a way to write a date or time as one number.
func IsCompactForm(name string) bool { return slices.Contains(compactForms, strings.ToLower(name)) }

// SetCompact says that column j holds stamps in a compact form.
func (s *Sheet) SetCompact(j int, form string) {
	column := &s.Columns[j]
	if column.Compact, column.Kind = strings.ToLower(form), Date; column.Compact[0] == 'h' {
		column.Kind = TimeOfDay
	}
}

// compactRows is how many distinct stamps FindCompact weighs.
const compactRows = 100_000

// FindCompact is the compact form of the numbers in column j, or "" if they are plain numbers. Every
// one must be valid in that form. Unless they start with a whole date, they must also step more evenly
// as stamps than as numbers, which leap from 59 to 100. usual is the form to take unless they step less so.
func (s *Sheet) FindCompact(j int, usual string) (string, error) {
	var numbers []float64
	readings := make([]compactReading, len(compactForms))
	for k, form := range compactForms {
		readings[k].clock = newCompactClock(form, s.decimal)
	}
	last := ""
	for row, err := range s.Rows() {
		if err != nil || len(numbers) == compactRows {
			break // The pass that reads the values reports it.
		}
		if IsGap(row.Cell(j)) || row.Cell(j) == last {
			continue
		}
		last = row.Cell(j)
		valid := readings[:0]
		for _, reading := range readings {
			if seconds, ok := reading.clock.Seconds(last); ok {
				valid = append(valid, compactReading{reading.clock, append(reading.seconds, seconds)})
			}
		}
		if readings = valid; len(readings) == 0 {
			return "", nil
		}
		v, _ := s.Value(row, j)
		numbers = append(numbers, v)
	}
	best, most := "", 0.0
	for _, reading := range readings {
		if merit := reading.merit(numbers, usual); merit > most {
			best, most = reading.clock.form, merit
		} else if merit == most && best == "hhmmss" && reading.clock.form == "hhmm" {
			return "", fmt.Errorf("%s, column %q: it leaps from 59 to 100, and %s could end in seconds or in minutes: give --time-unit hhmmss or --time-unit hhmm", s.Path, s.Columns[j].Name, last)
		}
	}
	return best, nil
}

// compactReading is a column's stamps in one form.
type compactReading struct {
	clock   *compactClock
	seconds []float64
}

// merit is positive where the stamps are better read in this form than as numbers.
func (c compactReading) merit(numbers []float64, usual string) float64 {
	if len(numbers) == 0 {
		return 0
	}
	asStamps, asNumbers := evenSteps(c.seconds), evenSteps(numbers)
	var mended, spoiled, uneven float64
	for i, even := range asStamps {
		switch {
		case even && !asNumbers[i]:
			mended++
		case !even && asNumbers[i]:
			spoiled++
		}
		if !even {
			uneven++
		}
	}
	form := c.clock.form
	switch {
	case form == usual && mended >= spoiled:
		return math.Inf(1)
	case strings.HasPrefix(form, "yyyymmdd") && mended >= spoiled:
		return mended + 1
	case mended > 2*spoiled && (mended >= 3 || 10*uneven <= float64(len(asStamps)) && len(asStamps) >= 4):
		return mended
	case form == "hhmmss" && c.clock.padded && spoiled == 0:
		return 0.5 // A number has no zero in front.
	}
	return 0
}

// evenSteps says which of the steps between values are near their median.
func evenSteps(values []float64) []bool {
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = values[i+1] - values[i]
	}
	even := make([]bool, len(steps))
	if len(steps) > 0 {
		median := slices.Sorted(slices.Values(steps))[len(steps)/2]
		for i, step := range steps {
			even[i] = math.Abs(step-median) <= 0.3*math.Abs(median)
		}
	}
	return even
}

// jointedPattern captures a date of eight digits, a joint, a time of day, its fraction and a Z.
var jointedPattern = regexp.MustCompile(`^((?:19|20)\d\d[01]\d[0-3]\d)([T_ -])(\d{4}|\d{6})([.,]\d+)?(Z?)$`)

// compactClock reads dates and times of day that have no marks between their fields.
type compactClock struct {
	form, layout string
	decimal      byte
	// joint stands between the date and the time, and suffix after both, as in 20240131T105500Z.
	joint, suffix string
	places        int  // the most digits after the point
	padded        bool // some stamp of full width starts with a zero

	started   bool
	origin    time.Time
	midnights midnights
}

var compactFields = strings.NewReplacer("yyyymm", "200601", "yymm", "0601", "dd", "02", "hh", "15", "mm", "04", "ss", "05", "fff", "")

func newCompactClock(form string, decimal byte) *compactClock {
	return &compactClock{form: form, layout: compactFields.Replace(form), decimal: decimal}
}

// newJointedClock makes the clock for stamps like one that jointedPattern matches, or else nil.
func newJointedClock(stamp string) *compactClock {
	m := jointedPattern.FindStringSubmatch(stamp)
	if m == nil {
		return nil
	}
	c := newCompactClock("yyyymmddhhmmss"[:8+len(m[3])], '.')
	c.joint, c.suffix = m[2], m[5]
	return c
}

func (c *compactClock) timeOfDay() bool { return c.form[0] == 'h' }

func (c *compactClock) Seconds(stamp string) (float64, bool) {
	digits := strings.Replace(strings.TrimSuffix(stamp, c.suffix), c.joint, "", 1)
	if strings.ContainsAny(digits, "eE") { // as a script writes a float
		_, v, _ := parseNumber(digits, c.decimal)
		digits = strconv.FormatFloat(v, 'f', -1, 64)
	}
	digits, places, _ := strings.Cut(strings.Replace(digits, ",", ".", 1), ".")
	c.padded = c.padded || len(digits) == len(c.form) && digits[0] == '0'
	if c.timeOfDay() && digits != "" && len(digits) < len(c.form) {
		digits = strings.Repeat("0", len(c.form)-len(digits)) + digits
	}
	if len(digits) != len(c.form) || strings.Trim(digits+places, "0123456789") != "" {
		return 0, false
	}
	if strings.HasSuffix(c.form, "ss") {
		c.places = max(c.places, min(len(places), 6))
	} else if strings.Trim(places, "0") != "" {
		return 0, false
	}
	t, err := time.Parse(c.layout, digits[:len(c.layout)])
	fraction, fault := strconv.ParseFloat("0."+digits[len(c.layout):]+places, 64)
	if err != nil || fault != nil || !c.timeOfDay() && (t.Year() < 1900 || t.Year() > 2099) {
		return 0, false
	}
	if c.timeOfDay() {
		return c.midnights.count(t.Sub(t.Truncate(24*time.Hour)).Seconds() + fraction), true
	}
	if !c.started {
		c.started, c.origin = true, t
	}
	return t.Sub(c.origin).Seconds() + fraction, true
}

// Stamp adds finer fields to a time that the form cannot hold.
func (c *compactClock) Stamp(seconds float64) (string, error) {
	t := momentAfter(c.origin, seconds).UTC()
	// A stamp may leave out the last fields while they have their least values.
	const fields, least = "20060102150405", "00000101000000"
	layout, all := c.layout, t.Format(fields)
	for end := strings.LastIndex(fields, layout[len(layout)-2:]) + 2; end < len(fields); end += 2 {
		if all[end:] != least[end:] || t.Nanosecond() != 0 {
			layout += fields[end : end+2]
		}
	}
	stamp, fraction := t.Format(layout), t.Format(".000000")[1:]
	if strings.HasSuffix(c.form, "fff") {
		return stamp + fraction[:3], nil
	}
	if c.joint != "" {
		stamp = stamp[:8] + c.joint + stamp[8:]
	}
	if fraction = fraction[:max(c.places, len(strings.TrimRight(fraction, "0")))]; fraction != "" {
		stamp += "." + fraction
	}
	return stamp + c.suffix, nil
}

func (c *compactClock) Unit() float64 { return 1 }

func (c *compactClock) Origin() float64 {
	if c.timeOfDay() {
		return 0
	}
	return float64(c.origin.Unix())
}

func (c *compactClock) String() string {
	if c.timeOfDay() {
		return "clock times as " + c.form
	}
	return "dates as " + c.form
}
