package sheet

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// reading is one value of a line that names each of them:
//
//	t:20,x:0.300,v:-0.021
//	Temp = 23.4 °C  Humidity = 40%
//	{"t": 20, "x": 0.3}
type reading struct{ name, value, unit string }

// endsReading reports whether c is a mark, other than a space, that may follow a reading.
func endsReading(c byte) bool { return c == ',' || c == ';' || c == '\t' || c == '|' || c == '}' }

// splitReadings appends a line's readings to list. It fails if the line holds anything else.
func splitReadings(list []reading, text string) (_ []reading, ok bool) {
	for {
		for text != "" && (endsReading(text[0]) || text[0] == ' ' || text[0] == '{' || text[0] == '>') {
			text = text[1:]
		}
		end := nextMark(text)
		if end == len(text) || endsReading(text[end]) {
			return list, text == ""
		}
		r := reading{name: strings.Trim(text[:end], `"' `)}
		if first, _ := utf8.DecodeRuneInString(r.name); !unicode.IsLetter(first) && first != '_' {
			return list, false
		}
		r.value, text = cutValue(strings.TrimLeft(text[end+1:], " \t"))
		// What follows is a unit up to the next mark. Where only spaces come before the next name, it is one word at most.
		if end = nextMark(text); end == len(text) || endsReading(text[end]) {
			r.unit, text = strings.TrimSpace(text[:end]), text[end:]
		} else if word, rest, spaced := strings.Cut(strings.TrimSpace(text[:end]), " "); spaced && (text[0] != ' ' || len(word) == 1 || unitCell.MatchString(word)) {
			r.unit, text = word, rest+text[end:]
		}
		list = append(list, r)
	}
}

// nextMark is where the next name or reading in text ends.
func nextMark(text string) int {
	end := 0
	for end < len(text) && !endsReading(text[end]) && text[end] != ':' && text[end] != '=' {
		end++
	}
	return end
}

// cutValue takes a quoted text, a word, a number or a stamp off the front of text.
func cutValue(text string) (value, rest string) {
	if strings.HasPrefix(text, `"`) {
		if end := closingQuote(text); end > 0 {
			return text[1:end], text[end+1:]
		}
	}
	end := 0
	// A comma or a space before a digit is within a number or a stamp.
	for end < len(text) && (text[end] != ' ' && !endsReading(text[end]) ||
		(text[end] == ' ' || text[end] == ',') && end+1 < len(text) && isDigit(text[end+1])) {
		end++
	}
	// A unit may touch its number.
	digits := end
	for digits > 0 && !isDigit(text[digits-1]) {
		digits--
	}
	if digits < end && isNumber(text[:digits]) {
		end = digits
	}
	return text[:end], text[end:]
}

// isLabelled reports whether most of the head's data are readings.
func isLabelled(head []string) bool {
	sample := lastData(head)
	return 2*countFunc(sample, func(text string) bool {
		list, ok := splitReadings(nil, text)
		return ok && slices.ContainsFunc(list, func(r reading) bool { return isValue(r.value) })
	}) > len(sample)
}

// labelledTable reads the rows of a sheet from lines of readings. A row goes on until a name
// comes again, so it may be one line or several.
type labelledTable struct {
	*Sheet
	lines     iter.Seq2[line, error]
	stamped   bool // the first column is each row's first stamp
	firstLine int  // of data
	places    map[string]int
}

func openLabelled(path string, lines iter.Seq2[line, error], stamped bool, hints Hints) (*Sheet, error) {
	t := &labelledTable{Sheet: &Sheet{Path: path, HasHeader: true, decimal: '.', lineWord: "line"}, lines: lines, stamped: stamped, places: map[string]int{}}
	t.rows = t.readRows
	if err := t.findColumns(); err != nil {
		return nil, err
	}
	t.describeColumns()
	return t.Sheet, t.findDecimal(hints, ' ')
}

func (t *labelledTable) split(list []reading, text string) (stamp string, _ []reading, ok bool) {
	if t.stamped {
		stamp, text = cutStamp(text)
	}
	if _, skip := comment(text); skip {
		return stamp, list, true
	}
	list, ok = splitReadings(list, text)
	return stamp, list, ok
}

// findColumns reads the whole file, since a sensor may first report at any time. The data begin
// at the first line with a name that comes again. What is above is a greeting or settings.
func (t *labelledTable) findColumns() error {
	type sighting struct {
		reading
		line, count int
	}
	var (
		seen   []sighting
		list   []reading
		number int
	)
	for line, err := range t.lines {
		if err != nil {
			return err
		}
		var ok bool
		number++
		if _, list, ok = t.split(list[:0], line.text); !ok {
			continue
		}
		for _, r := range list {
			if _, known := t.places[r.name]; !known {
				t.places[r.name], seen = len(seen), append(seen, sighting{r, number, 0})
			}
			seen[t.places[r.name]].count++
		}
		if len(seen) > MaxColumns {
			return fmt.Errorf("%s has %d names by line %d, and the limit is %d", t.Path, len(seen), number, MaxColumns)
		}
	}
	if len(seen) == 0 {
		return fmt.Errorf("%s has no rows of numbers", t.Path)
	}
	t.firstLine = seen[max(0, slices.IndexFunc(seen, func(s sighting) bool { return s.count > 1 }))].line
	if clear(t.places); t.stamped {
		t.Columns = []Column{{Name: stampName}}
	}
	for _, s := range seen {
		if s.line >= t.firstLine {
			t.places[s.name], t.Columns = len(t.Columns), append(t.Columns, Column{Name: s.name, Unit: s.unit})
		}
	}
	return nil
}

func (t *labelledTable) readRows(yield func(Row, error) bool) {
	var (
		row    = Row{cells: make([]string, len(t.Columns))}
		given  = make([]bool, len(t.Columns))
		list   []reading
		number int
		stray  error // a line that is not readings is forgiven only as the last
		recent history
	)
	for line, err := range t.lines {
		if number++; err != nil {
			yield(Row{}, err)
			return
		}
		var stamp string
		var ok bool
		if stamp, list, ok = t.split(list[:0], line.text); number < t.firstLine || ok && len(list) == 0 {
			continue
		}
		if stray != nil {
			yield(Row{}, stray)
			return
		}
		if !ok || line.unended && t.isCutReadings(list, &recent) {
			stray, t.CutLine = fmt.Errorf("%s line %d is not name:value pairs, as the others are: %.40q", t.Path, number, line.text), number
			continue
		}
		recent.add(line.text)
		if slices.ContainsFunc(list, func(r reading) bool { return given[t.places[r.name]] }) {
			if !yield(row, nil) {
				return
			}
			clear(row.cells)
			clear(given)
			row.Line = 0
		}
		if row.Line == 0 {
			if row.Line = number; t.stamped {
				row.cells[0] = stamp
			}
		}
		for _, r := range list {
			j := t.places[r.name]
			row.cells[j] = r.value
			if problem := t.problem(r, given[j]); problem != "" {
				yield(Row{}, t.CellError(Row{Line: number, cells: row.cells}, j, problem))
				return
			}
			given[j] = true
		}
	}
	if row.Line != 0 {
		yield(row, nil)
	}
}

func (t *labelledTable) problem(r reading, again bool) string {
	if again {
		return "is the line's second value of that name: give each its own name"
	}
	if unit := t.Columns[t.places[r.name]].Unit; r.unit != unit && !IsGap(r.value) {
		return fmt.Sprintf("is followed by %.40q, but the first value by %.40q: keep to one unit", r.unit, unit)
	}
	return ""
}

// isCutReadings judges a last line that has no end, by the lines above that begin as it does.
func (t *labelledTable) isCutReadings(list []reading, recent *history) bool {
	last, fewer, like := list[len(list)-1], 0, 0
	above := recent.column(func(text string) string {
		_, other, _ := t.split(nil, text)
		if len(other) < len(list) || other[len(list)-1].name != last.name {
			return "?"
		}
		if like++; len(other) > len(list) || len(other[len(list)-1].unit) > len(last.unit) {
			fewer++
		}
		return other[len(list)-1].value
	})
	return like > 0 && fewer == like || t.isCut(last.value, slices.DeleteFunc(above, func(c string) bool { return c == "?" }))
}
