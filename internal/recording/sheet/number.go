package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// IsGap reports whether a cell says that nothing was measured.
func IsGap(cell string) bool {
	if len(cell) > 9 || cell != "" && isDigit(cell[len(cell)-1]) {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "nan", "-nan", "+nan", "nan(ind)", "-nan(ind)", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "missing", "-", "--", "–", "—", "?":
		return true
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// Number reads a cell with the sheet's decimal mark. It gives NaN for a gap.
func (s *Sheet) Number(cell string) (v float64, ok bool) {
	if IsGap(cell) {
		return math.NaN(), true
	}
	_, v, ok = parseNumber(cell, s.decimal)
	return v, ok
}

// groupedDigits matches numbers with marks between thousands, for each decimal mark.
var groupedDigits = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([. '’]\d{3})+(,\d+)?$`),
}

// parseNumber reads a finite number, and also spells it as strconv does.
func parseNumber(cell string, decimal byte) (plain string, v float64, ok bool) {
	if v, plain, ok := parsePlain(cell, decimal); ok {
		return plain, v, true
	}
	cell = strings.ReplaceAll(norm.NFKC.String(cell), "−", "-")
	if groupedDigits[decimal].MatchString(cell) {
		cell = strings.Map(func(r rune) rune {
			if r != rune(decimal) && strings.ContainsRune("., '’", r) {
				return -1
			}
			return r
		}, cell)
	}
	v, plain, ok = parsePlain(cell, decimal)
	return plain, v, ok
}

func parsePlain(cell string, decimal byte) (v float64, plain string, ok bool) {
	for i := range len(cell) {
		if c := cell[i]; !isDigit(c) && c != decimal && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return 0, "", false
		}
	}
	if decimal == ',' {
		if strings.HasSuffix(cell, ",") {
			return 0, "", false
		}
		cell = strings.Replace(cell, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, cell, err == nil
}

// isNumber reports whether a cell is a number with either decimal mark.
func isNumber(cell string) bool {
	_, _, ok := parseNumber(cell, '.')
	if !ok {
		_, _, ok = parseNumber(cell, ',')
	}
	return ok
}

// isValue reports whether a cell is a number, a date or a time of day.
func isValue(cell string) bool { return isNumber(cell) || stampKind(cell) != Text }

// findDecimal settles the decimal mark by the hints, or the first number that can be read in only one way.
// Failing that it takes the usual mark, if there is one, except that a table with commas between
// its cells and none in its numbers has points.
func (s *Sheet) findDecimal(hints Hints, separator byte) error {
	if s.decimal = hints.Decimal; s.decimal != 0 {
		return nil
	}
	s.decimal = '.'
	var doubt error
	for row, err := range s.Rows() {
		if err != nil {
			break // The pass that reads the values reports it, if it gets this far.
		}
		for j, cell := range row.cells {
			if kind := s.Columns[j].Kind; kind != Numeric && kind != Empty || !strings.ContainsAny(cell, ".,") {
				continue
			}
			_, _, point := parseNumber(cell, '.')
			_, _, comma := parseNumber(cell, ',')
			switch {
			case comma && !point:
				s.decimal = ','
				return nil
			case point && !comma:
				return nil
			case point && doubt == nil && (separator == ';' || strings.Contains(cell, ",")):
				doubt = s.CellError(row, j, "could have a decimal mark or a thousands mark: give --decimal point or --decimal comma")
			}
		}
	}
	if hints.UsualDecimal != 0 && (doubt != nil || separator != ',') {
		s.decimal, doubt = hints.UsualDecimal, nil
	}
	return doubt
}
