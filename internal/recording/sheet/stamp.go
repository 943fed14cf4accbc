package sheet

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// datePattern captures three fields with their two marks, then a joint, hours, seconds, a
	// fraction, AM or PM, and a zone.
	datePattern = regexp.MustCompile(`^(\d{1,4}|[A-Za-z]{3,9})([-/. ])(\d{1,2}|[A-Za-z]{3,9})(, |[-/. ])(\d{1,4})` +
		`(?:(T|_|,? +)(\d{1,2}):\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?$`)
	// timePattern captures [hours:]minutes:seconds, a fraction, and AM or PM.
	timePattern = regexp.MustCompile(`^(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d)([.,]\d+)?(?: ?([AaPp])[Mm])?$`)
)

// stampKind is Date, TimeOfDay or Text.
func stampKind(cell string) Kind {
	switch {
	case len(cell) > 48 || !hasDigit(cell):
		return Text
	case timePattern.MatchString(cell):
		return TimeOfDay
	case dateLayout(cell, "dmy") != "", jointedPattern.MatchString(cell):
		return Date
	}
	return Text
}

// HoldsDays reports whether the column has dates with no time of day.
func (c Column) HoldsDays() bool {
	if c.Kind != Date || c.Compact != "" {
		return c.Kind == Date && !strings.Contains(c.Compact, "h")
	}
	return !strings.Contains(c.Sample[0], ":") && !jointedPattern.MatchString(c.Sample[0])
}

// dateLayout is the layout, for package time, in which cell is written, or "" if it is no date.
// The layout has no fraction of a second, which parsing accepts anyway. order is "dmy", "mdy" or "ymd",
// and settles what the cell does not.
func dateLayout(cell, order string) string {
	m := datePattern.FindStringSubmatch(cell)
	if m == nil {
		return ""
	}
	a, b, c := m[1], m[3], m[5]
	padded := len(a) > 1 && len(b) > 1 && len(c) > 1
	day, year := "2", "2006"
	if padded {
		day = "02"
	}
	month := func(field string) string {
		switch {
		case len(field) > 3:
			return "January"
		case len(field) == 3:
			return "Jan"
		case padded:
			return "01"
		}
		return "1"
	}
	if len(c) == 2 {
		year = "06"
	}
	switch {
	case len(a) == 4 && isDigit(a[0]) && len(c) <= 2:
		a, b, c = "2006", month(b), day
	case order == "ymd" && len(a) == 2 && len(c) <= 2:
		a, b, c = "06", month(b), day
	case len(c) != 2 && len(c) != 4, len(a) > 2 && isDigit(a[0]):
		return ""
	case !isDigit(a[0]), isDigit(b[0]) && order == "mdy":
		a, b, c = month(a), day, year
	default:
		a, b, c = day, month(b), year
	}
	// Numbers between spaces are cells, not a date.
	if m[2] == " " && isDigit(m[1][0]) && isDigit(m[3][0]) {
		return ""
	}
	layout := a + m[2] + b + m[4] + c
	if m[7] == "" {
		return layout
	}
	return layout + m[6] + clockLayout(m[8] != "", m[10], m[11])
}

func clockLayout(seconds bool, half, zone string) string {
	layout := "15:04"
	if half != "" {
		layout = "3:04"
	}
	if seconds {
		layout += ":05"
	}
	layout += strings.NewReplacer("A", "P", "a", "p").Replace(half)
	if rest, spaced := strings.CutPrefix(zone, " "); spaced {
		layout, zone = layout+" ", rest
	}
	switch {
	case zone == "Z":
		return layout + "Z07:00"
	case zone == "" || zone == "UTC" || zone == "GMT":
		return layout + zone
	case strings.Contains(zone, ":"):
		return layout + "-07:00"
	}
	return layout + "-0700"[:len(zone)]
}

// findDateOrder settles whether 01/02/24 in column j is in February or of 2001, by the first dates that can be
// read in only one way. A recording within one day reads the same in all orders, and may leave a rival.
func (s *Sheet) findDateOrder(j int) (order, rival string, doubt error) {
	var first []string
	for row, err := range s.Rows() {
		if err != nil {
			break // The pass that reads the values reports it, if it gets this far.
		}
		text := row.Cell(j)
		if first != nil && strings.HasPrefix(text, strings.Join(first[1:6], "")) {
			continue
		}
		m := datePattern.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		shortYears := len(m[1]) == 2 && len(m[3]) <= 2 && len(m[5]) <= 2
		if first != nil && shortYears && doubt == nil && m[1] == first[1] && m[5] != first[5] {
			// Either the second day is the last field, or the recording leaps a year.
			return "", "", s.CellError(row, j, dateDoubt("dmy", "ymd"))
		}
		switch {
		case len(m[1]) > 2 || len(m[3]) > 2 || m[2] == "." || len(m[1]) == 2 && m[1] > "12":
			order = "dmy"
		case len(m[3]) == 2 && m[3] > "12":
			return "mdy", "", nil
		case first != nil && doubt == nil:
			doubt = s.CellError(row, j, dateDoubt("dmy", "mdy"))
		}
		if order != "" && (first != nil || !shortYears) {
			return order, "", nil
		}
		if first == nil {
			first = m
		}
	}
	switch {
	case order == "":
		return "dmy", "mdy", doubt
	case first[2] == "-":
		return order, "ymd", nil
	}
	return order, "", nil
}

func dateDoubt(order, rival string) string {
	fields := map[byte]string{'d': "day", 'm': "month", 'y': "year"}
	return fmt.Sprintf("could have the %s or the %s first: give --dates %s or --dates %s", fields[order[0]], fields[rival[0]], order, rival)
}
