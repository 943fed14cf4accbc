package video

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// numeral is a number as it is written in a name.
type numeral struct{ sign, whole, fraction, exponent string }

var (
	timeLabel = regexp.MustCompile(`(^|\P{L})(t|time|timestamp|sec|seconds)[_= -]*$`)
	timeUnit  = regexp.MustCompile(`^(?:([sh])|[_ ]?(ns|us|µs|ms|sec|min))(?:\P{L}|$)`)
	separated = regexp.MustCompile(`(^|[_=-])$`)
)

// numberFields reads each number of a family's names, from left to right.
func numberFields(names []string) []reading {
	texts := strings.Split(pattern(names[0]), "/")
	columns := make([][]numeral, len(texts)-1)
	for _, name := range names {
		for k, m := range number.FindAllStringSubmatch(strings.ToLower(stem(name)), -1) {
			columns[k] = append(columns[k], numeral{m[1], m[2], m[3], m[4]})
		}
	}
	fields := make([]reading, len(columns))
	for k, column := range columns {
		fields[k] = readField(column, texts[k], texts[k+1], len(texts) == 2 && texts[0]+texts[1] == "")
	}
	return fields
}

// readField reads the numerals that stand between the texts before and after, or alone in their names.
func readField(column []numeral, before, after string, alone bool) reading {
	decimal := slices.ContainsFunc(column, func(n numeral) bool { return n.fraction+n.exponent != "" })
	// A hyphen that every name has is a separator, as in frame-1, unless another stands before a decimal.
	signed := slices.ContainsFunc(column, func(n numeral) bool { return n.sign != "-" }) || decimal && separated.MatchString(before)
	r, places := reading{values: make([]float64, len(column))}, 0
	for i, n := range column {
		value, _ := strconv.ParseFloat(n.whole+"."+n.fraction+n.exponent, 64)
		if r.values[i] = min(value, 1e100); signed && n.sign == "-" {
			r.values[i], r.how = -r.values[i], "signed numbers"
		}
		power, _ := strconv.Atoi(strings.TrimPrefix(n.exponent, "e"))
		places = max(places, len(n.fraction)-power)
	}
	r.tick = math.Pow10(-places)
	if m := timeUnit.FindStringSubmatch(after); m != nil {
		r.unit = m[1] + m[2]
	} else if decimal && timeLabel.MatchString(before) {
		r.unit = "s"
	}
	switch {
	case r.unit != "":
	case decimal:
		if count, ok := dottedCount(column, r); ok {
			return count
		}
		if r.how = "decimal numbers"; alone {
			r.unit = "s"
		}
	default:
		r.unit = unixUnit(r.values)
		r.unwrap(column)
	}
	if r.unit != "" {
		r.how = "times in " + r.unit
	}
	return r
}

// dottedCount reads 1.9, 1.10, 2.0 as a count with a carry. That is what they are if a number ends
// in a zero that a shorter one lacks, or if only the count is even.
func dottedCount(column []numeral, decimals reading) (reading, bool) {
	minors := make([]float64, len(column))
	var mixed, padded, endsInZero bool
	for i, n := range column {
		if n.fraction == "" || n.exponent != "" || decimals.values[i] < 0 {
			return reading{}, false
		}
		minors[i], _ = strconv.ParseFloat(n.fraction, 64)
		mixed = mixed || len(n.fraction) != len(column[0].fraction)
		padded = padded || len(n.fraction) > 1 && n.fraction[0] == '0'
		endsInZero = endsInZero || len(n.fraction) > 1 && strings.HasSuffix(n.fraction, "0")
	}
	// Each whole number carries on from the last minor of the one before.
	lowest, highest := slices.Min(minors), map[float64]float64{}
	for i, minor := range minors {
		whole := math.Floor(decimals.values[i])
		highest[whole] = max(highest[whole], minor)
	}
	starts, next, step := map[float64]float64{}, 0.0, max(1, medianStep(slices.Sorted(slices.Values(minors))))
	for _, whole := range slices.Sorted(maps.Keys(highest)) {
		starts[whole], next = next, next+highest[whole]-lowest+step
	}
	count := reading{values: make([]float64, len(column)), tick: 1, how: "a count after the dot"}
	for i, minor := range minors {
		count.values[i] = starts[math.Floor(decimals.values[i])] + minor - lowest
	}
	// A few numbers can be even by chance.
	onlyEven := len(column) >= 4*len(highest) && count.unevenness() == 0 && decimals.unevenness() > 0
	return count, !(mixed && padded) && (mixed && endsInZero || onlyEven)
}

// unixUnit is the unit in which whole numbers are times since 1970, from 2001 to 2033, if there is one.
func unixUnit(values []float64) string {
	for unit, count := range map[string]float64{"ms": 1e3, "us": 1e6, "ns": 1e9} {
		if slices.Min(values) >= 1e9*count && slices.Max(values) < 2e9*count {
			return unit
		}
	}
	return ""
}

// unwrap carries on a camera's count that goes from 9999 back to 0001.
func (r *reading) unwrap(column []numeral) {
	width, sorted := len(column[0].whole), slices.Sorted(slices.Values(r.values))
	turn := math.Pow10(width)
	if width < 3 || sorted[0] < 0 || sorted[0] > 1 || sorted[len(sorted)-1] != turn-1 {
		return
	}
	for i := 1; i < len(sorted); i++ {
		if sorted[i]-sorted[i-1] > turn/2 {
			for k, value := range r.values {
				if value < sorted[i] {
					r.values[k] += turn - sorted[0]
				}
			}
			r.how = "a count that wraps"
		}
	}
}

// Each has a year, month, day, hour, minute, second and fraction, of which some may be empty.
var (
	dateAndTime = regexp.MustCompile(`(?:^|\D)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)(?:\D{0,4}(\d\d)\D?(\d\d)(?:\D?(\d\d)(?:\D?(\d{1,9}))?)?)?(?:\D|$)`)
	timeOfDay   = regexp.MustCompile(`(?:^|\D)()()()(\d\d)\D?(\d\d)\D?(\d\d)(?:\D?(\d{1,9}))?\D*$`)
)

// clockReading is the seconds since the first name's, where all hold a valid date or time of day,
// and else nil. Six digits with no date may mean anything, so they give only the spacing.
func clockReading(names []string) *reading {
	return cmp.Or(readClock(names, dateAndTime, reading{unit: "s", how: "dates"}), readClock(names, timeOfDay, reading{how: "times of day"}))
}

func readClock(names []string, form *regexp.Regexp, r reading) *reading {
	var first time.Time
	for i, name := range names {
		m := form.FindStringSubmatch(stem(name))
		if m == nil {
			return nil
		}
		text := cmp.Or(m[1]+m[2]+m[3], "20000101") + cmp.Or(m[4]+m[5], "0000") + cmp.Or(m[6], "00") + "." + cmp.Or(m[7], "0")
		at, err := time.Parse("20060102150405", text)
		if err != nil {
			return nil
		}
		if i == 0 {
			first, r.tick = at.Truncate(time.Second), math.Pow10(-len(m[7]))
		}
		r.values = append(r.values, at.Sub(first).Seconds())
	}
	return &r
}
