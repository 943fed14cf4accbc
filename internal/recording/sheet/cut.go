package sheet

import (
	"math"
	"slices"
	"strings"
)

// history keeps the last lines of data.
type history struct {
	lines [32]string
	count int
}

func (h *history) add(text string) {
	h.lines[h.count%len(h.lines)] = text
	h.count++
}

// column is the cell that pick finds in each line, oldest first.
func (h *history) column(pick func(text string) string) []string {
	var cells []string
	for i := max(0, h.count-len(h.lines)); i < h.count; i++ {
		cells = append(cells, pick(h.lines[i%len(h.lines)]))
	}
	return cells
}

// isCut judges the cell at which a file stops with no end of line, by the cells above it. A
// logger that is still writing, or lost power, stops anywhere. But many programs end a whole file
// so too, and a short number alone proves nothing.
func (s *Sheet) isCut(last string, above []string) bool {
	values := slices.DeleteFunc(slices.Clone(above), func(c string) bool { return !isValue(c) })
	switch {
	case len(values) < 3:
		return false
	case last == "" || last == "-":
		return len(values) == len(above)
	case !isValue(last):
		// It is the start of a number or a stamp, and no word for a gap.
		return isDigit(last[0]) || strings.Trim(last, "+-.,0123456789eE") == ""
	}
	ends := make([]int, len(values))
	for i, cell := range values {
		ends[i] = s.ending(cell)
	}
	// Only a fixed format writes zeros at the end, or an exponent every time.
	fixed := slices.Min(ends) > 0 && slices.Min(ends) == slices.Max(ends) &&
		slices.ContainsFunc(values, func(c string) bool { return strings.HasSuffix(c, "0") || strings.ContainsAny(c, "eE") })
	if fixed {
		return s.ending(last) < ends[0]
	}
	return s.lacksDigits(last, values)
}

// ending counts the characters from a number's decimal mark on.
func (s *Sheet) ending(cell string) int {
	if i := strings.LastIndexByte(cell, s.decimal); i >= 0 {
		return len(cell) - i
	}
	return 0
}

// lacksDigits reports whether last is shorter than usual and off the course of the values above
// it, where more digits would put it back on course.
func (s *Sheet) lacksDigits(last string, above []string) bool {
	var lengths []int
	var x []float64
	for _, cell := range above {
		v, _ := s.Number(cell)
		lengths, x = append(lengths, len(strings.TrimLeft(cell, "+-"))), append(x, v)
	}
	slices.Sort(lengths)
	v, ok := s.Number(last)
	if !ok || len(strings.TrimLeft(last, "+-")) >= lengths[len(lengths)/2] {
		return false
	}
	// The course is the line through the last two values. A value is on it within twice its usual
	// miss, and more digits may bring one as far off as twice its worst.
	course := func(i int) float64 { return 2*x[i-1] - x[i-2] }
	var misses []float64
	for i := 2; i < len(x); i++ {
		misses = append(misses, 2*math.Abs(x[i]-course(i))+1e-12*math.Abs(x[i]))
	}
	slices.Sort(misses)
	expected, slack := course(len(x)), misses[len(misses)-1]
	switch {
	case math.Abs(v-expected) <= misses[len(misses)/2]:
		return false
	case strings.ContainsAny(above[len(above)-1], "eE"):
		return true // It has lost its exponent.
	case len(strings.TrimLeft(last, "+-")) > lengths[0]-2 && math.Abs(v-expected) <= slack:
		return false // It is neither much too short nor further off than others were.
	}
	if strings.HasPrefix(last, "-") {
		v, expected = -v, -expected
	}
	// More digits would add up to one unit of the last place, and before the mark also shift the rest.
	unit := math.Pow10(-max(0, s.ending(last)-1))
	if s.ending(last) == 0 && s.ending(above[len(above)-1]) == 0 {
		v, unit = 10*v, 10 // Whole numbers get no fraction.
		if v == 0 {
			return false
		}
	}
	for ; v <= expected+slack; v, unit = 10*v, 10*unit {
		if expected-slack < v+unit {
			return true
		}
		if v == 0 || s.ending(last) > 0 {
			break
		}
	}
	return false
}
