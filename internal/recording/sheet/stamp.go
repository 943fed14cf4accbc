package sheet

import (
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
	case dateLayout(cell, true) != "":
		return Date
	}
	return Text
}

// dateLayout is the layout, for package time, in which cell is written, or "" if it is no date.
// The layout has no fraction of a second, which parsing accepts anyway.
func dateLayout(cell string, dayFirst bool) string {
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
	case len(c) != 2 && len(c) != 4, len(a) > 2 && isDigit(a[0]):
		return ""
	case !isDigit(a[0]), isDigit(b[0]) && !dayFirst:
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

// findDayFirst settles whether 01/02/2024 in column j is in February, by the first date that can
// be read in only one way. A recording within one day reads the same in both, and is not settled.
func (s *Sheet) findDayFirst(j int) (dayFirst, settled bool, doubt error) {
	firstDay := ""
	for row, err := range s.Rows() {
		if err != nil {
			break // The pass that reads the values reports it, if it gets this far.
		}
		text := row.Cell(j)
		if firstDay != "" && strings.HasPrefix(text, firstDay) {
			continue
		}
		m := datePattern.FindStringSubmatch(text)
		switch {
		case m == nil:
		case len(m[1]) > 2 || len(m[3]) > 2 || m[2] == "." || len(m[1]) == 2 && m[1] > "12":
			return true, true, nil
		case len(m[3]) == 2 && m[3] > "12":
			return false, true, nil
		case firstDay == "":
			firstDay = strings.Join(m[1:6], "")
		case doubt == nil:
			doubt = s.CellError(row, j, "could have the day or the month first: give --dates dmy or --dates mdy")
		}
	}
	return true, false, doubt
}
