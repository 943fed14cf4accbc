package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// findSeparator takes the separator that leaves the most digits in cells that are values.
func findSeparator(head []string, decimal byte) byte {
	sample := lastData(head)
	best, most := byte('\t'), 0
	for _, separator := range []byte("\t;,| ") {
		if separator == ',' && decimal == ',' && !strings.Contains(strings.Join(sample, ""), `"`) {
			continue
		}
		digits := 0
		for _, line := range sample {
			cells, _ := split(nil, line, separator)
			for _, cell := range cells {
				if len(cells) > 1 && isValue(cell) {
					digits += countFunc([]byte(cell), isDigit)
				}
			}
		}
		if digits > most {
			best, most = separator, digits
		}
	}
	return best
}

func countFunc[T any](list []T, match func(T) bool) int {
	n := 0
	for _, item := range list {
		if match(item) {
			n++
		}
	}
	return n
}

// headRow is a row of the head that may be a title, a header or data.
type headRow struct {
	Row
	// values and words count its cells in the columns that hold values.
	values, words int
}

// headRows splits the head into rows and comments.
func (s *textTable) headRows(head []string) (rows []headRow, comments []Row) {
	for i := 0; i < len(head); i++ {
		if text, ok := comment(head[i]); ok {
			cells, _ := split(nil, text, s.separator)
			comments = append(comments, Row{Line: i + 1, cells: cells})
			continue
		}
		first := i
		cells, open := split(nil, head[i], s.separator)
		for end := i + 1; open && end < min(len(head), i+maxCellLines); end++ {
			var joined []string
			if joined, open = split(nil, strings.Join(head[first:end+1], "\n"), s.separator); !open {
				cells, i = joined, end
			}
		}
		if !allBlank(cells) {
			rows = append(rows, headRow{Row: Row{Line: first + 1, cells: cells}})
		}
	}
	return rows, comments
}

// findColumns finds where the data begin, and what the columns are called and hold.
func (s *textTable) findColumns(head []string, hints Hints) error {
	rows, comments := s.headRows(head)
	if s.margin = findMargin(rows); s.margin > 0 {
		s.note("left out columns 1 to %d, which hold notes beside the table", s.margin)
		for i := range rows {
			rows[i].cells = s.inside(rows[i].cells)
		}
		rows = slices.DeleteFunc(rows, func(r headRow) bool { return allBlank(r.cells) })
	}
	var body []headRow
	for _, row := range rows {
		if len(row.cells) > MaxColumns+1 {
			return fmt.Errorf("%s line %d has %d columns, and the limit is %d", s.Path, row.Line, len(row.cells), MaxColumns)
		}
		if slices.ContainsFunc(row.cells, isValue) {
			body = append(body, row)
		}
	}
	if len(body) == 0 {
		return fmt.Errorf("%s has no rows of numbers", s.Path)
	}
	// Notes above a table can hold numbers too, so the later rows say what data look like.
	body = body[len(body)/2:]
	width := usualWidth(body)
	holdsValues := make([]bool, width)
	for j := range holdsValues {
		kind := describe(body, j).Kind
		holdsValues[j] = kind != Text && kind != Empty
	}
	for i := range rows {
		for j, cell := range rows[i].cells {
			if j < width && holdsValues[j] && isValue(cell) {
				rows[i].values++
			} else if j < width && holdsValues[j] && !IsGap(cell) {
				rows[i].words++
			}
		}
	}
	first, header := findHeader(rows, width, countFunc(holdsValues, func(b bool) bool { return b }))
	s.firstLine, s.preamble = rows[first].Line, map[string]bool{}
	for _, row := range rows[:first] {
		if slices.ContainsFunc(row.cells, func(c string) bool { return !isValue(c) && !IsGap(c) }) {
			s.preamble[head[row.Line-1]] = true
		} else if header == nil && row.values > 0 && len(row.cells) < width {
			s.note("left out line %d, which has too few cells", row.Line)
		}
	}
	rows = slices.DeleteFunc(rows, func(row headRow) bool { return row.Line > s.firstLine && s.repeatsPreamble(head[row.Line-1]) })
	s.pitch = leastStep(rows[first:])
	if len(header) == 1 && first > 1 && areUnitsOf(header[0].cells, rows[first-2].cells, hints) {
		header = rows[first-2 : first]
	}
	names, units := nameColumns(header)
	if s.separator == ' ' && len(names) > width {
		if names = attachUnits(names); len(names) > width {
			return fmt.Errorf("%s has %d words above %d columns: quote the names that hold a space", s.Path, len(names), width)
		}
	}
	for _, c := range comments {
		if len(header) == 0 && c.Line < s.firstLine && filled(c.cells) == width && !slices.ContainsFunc(c.cells, isValue) {
			names = c.cells
		}
	}
	s.HasHeader = names != nil
	if !s.HasHeader && first > 0 && s.separator == ',' && width == 2 && len(rows[first-1].cells) == 1 && !strings.Contains(head[s.firstLine-1], ".") {
		return fmt.Errorf("%s line %d has two cells under one name: give --decimal comma if it is one number, or name both columns", s.Path, s.firstLine)
	}
	s.Columns = make([]Column, max(width, len(names)))
	for j := range s.Columns {
		c := describe(rows[first:], j)
		c.Name, c.Unit = strings.Join(strings.Fields(cell(names, j)), " "), cell(units, j)
		if c.Name == "" {
			c.Name, c.Unnamed = numberedName(s.margin+j), true
		}
		if c.Dense && c.Kind != Text {
			s.minCells = j + 1
		}
		s.Columns[j] = c
	}
	if s.HasHeader && filled(names) < s.minCells && len(names) < width && s.separator == ',' {
		return s.widthUnderHeader(len(names))
	}
	return nil
}

// leastStep is the fewest lines from one of the rows to the next, or 1 if there is only one.
func leastStep(rows []headRow) int {
	least := 1
	for i := 1; i < len(rows); i++ {
		if step := rows[i].Line - rows[i-1].Line; i == 1 || step < least {
			least = step
		}
	}
	return least
}

func numberedName(j int) string { return "column" + strconv.Itoa(j+1) }

// findMargin counts the columns at the left that only hold notes, such as an instrument's
// settings: words beside the first rows of data, and an empty column between them and the data.
func findMargin(rows []headRow) int {
	if len(rows) == 0 {
		return 0
	}
	margin := slices.IndexFunc(rows[len(rows)-1].cells, func(c string) bool { return c != "" })
	if margin < 2 {
		return 0
	}
	notes := 0
	for _, row := range rows {
		beside := slices.ContainsFunc(row.cells[min(margin, len(row.cells)):], isValue)
		switch label := cell(row.cells, 0); {
		case cell(row.cells, margin-1) != "", beside && isValue(label):
			return 0
		case beside && label != "":
			notes++
		case !beside && label != "" && filled(row.cells) > margin:
			return 0 // The header names it.
		}
	}
	if notes < 2 {
		return 0
	}
	return margin
}

// areUnitsOf reports whether a row that was taken for the names holds the units of a row above
// that does not look like names: a lone word, or channel numbers beside the name of a time axis.
func areUnitsOf(row, above []string, hints Hints) bool {
	row = row[:filled(row)]
	_, time := ParseUnit(strings.Trim(row[0], "()[] "))
	return filled(above) == len(row) && !isValue(above[0]) && countFunc(row, unitCell.MatchString) == len(row) &&
		(time && len(row) > 1 || len(row) == 1 && !hints.IsWanted(row[0]) && (hints.IsWanted(above[0]) || !strings.Contains(above[0], " ")))
}

// attachUnits rejoins "time (s)" where spaces separate the cells.
func attachUnits(words []string) []string {
	var names []string
	for _, word := range words {
		if n := len(names); n > 0 && strings.IndexAny(word, "([") == 0 {
			names[n-1] += " " + word
		} else {
			names = append(names, word)
		}
	}
	return names
}

// widthUnderHeader refuses rows wider than their header, which is what decimal commas between
// commas look like.
func (s *textTable) widthUnderHeader(names int) error {
	return fmt.Errorf("%s line %d has %d cells under %d names: name every column, and quote numbers that hold a comma", s.Path, s.firstLine, s.minCells, names)
}

func cell(cells []string, j int) string {
	if j < len(cells) {
		return cells[j]
	}
	return ""
}

func usualWidth(rows []headRow) int {
	widths := make([]int, len(rows))
	for i, row := range rows {
		widths[i] = len(row.cells)
	}
	slices.Sort(widths)
	return widths[(len(widths)-1)/2]
}

// describe judges column j by rows. Cells that only resemble numbers do not make a column with
// numbers in it text, so that they are reported and not skipped.
func describe(rows []headRow, j int) Column {
	var c Column
	var counts [TimeOfDay + 1]int
	words := 0
	for _, row := range rows {
		text := cell(row.cells, j)
		if IsGap(text) {
			continue
		}
		c.Sample = append(c.Sample, text)
		if isNumber(text) {
			counts[Numeric]++
		} else if counts[stampKind(text)]++; !hasDigit(text) {
			words++
		}
	}
	c.Dense = 2*len(c.Sample) > len(rows)
	for _, kind := range []Kind{Numeric, Date, TimeOfDay} {
		if counts[kind] > counts[c.Kind] {
			c.Kind = kind
		}
	}
	if counts[Text] > 0 && (c.Kind == Empty || words > counts[c.Kind]) {
		c.Kind = Text
	}
	return c
}

// findHeader returns the first row of data and the rows of names and units just above it.
func findHeader(rows []headRow, width, valueColumns int) (first int, header []headRow) {
	wordy := func(r headRow) bool {
		onlyUnits := !slices.ContainsFunc(r.cells, func(c string) bool { return c != "" && (hasDigit(c) || !unitCell.MatchString(c)) })
		return r.values == 0 && r.words > 0 && (onlyUnits || 2*r.words > valueColumns || 2*r.words == valueColumns && filled(r.cells) > 1)
	}
	for i, row := range rows {
		if row.values > 0 && row.words == 0 && len(row.cells) >= min(width, valueColumns) {
			first = i
			if !slices.ContainsFunc(rows[i:min(i+2, len(rows))], wordy) || i > 0 && wordy(rows[i-1]) {
				break
			}
		}
	}
	// Rows between the names and the first clean row are data with faults, which must be reported.
	end := first
	for end > 0 && !wordy(rows[end-1]) {
		end--
	}
	if end == 0 && first == 0 && wordy(rows[0]) {
		end = 1 // No row is clean.
	}
	if end > 0 && end < len(rows) {
		start := end - 1
		for start > 0 && end-start < 3 && rows[start-1].values == 0 && filled(rows[start-1].cells) > 1 {
			start--
		}
		return end, rows[start:end]
	}
	// Names may be numbers: "t,0.0,0.1" for a field, and ",0,1,2" from pandas.
	if first > 0 && len(rows[first-1].cells) >= width && 2*(rows[first-1].values+rows[first-1].words) > valueColumns {
		above := rows[first-1]
		if above.words == 0 || slices.ContainsFunc(above.cells, func(c string) bool { return hasDigit(c) && !isValue(c) && above.words < above.values }) {
			return first - 1, nil
		}
		return first, rows[first-1 : first]
	}
	if first+1 < len(rows) && countsFromZero(rows[first].cells) && !countsFromZero(rows[first+1].cells) {
		return first + 1, rows[first : first+1]
	}
	return first, nil
}

func countsFromZero(cells []string) bool {
	if len(cells) < 3 {
		return false
	}
	if cells[0] == "" {
		cells = cells[1:]
	}
	for j, cell := range cells {
		if cell != strconv.Itoa(j) {
			return false
		}
	}
	return true
}

var unitCell = regexp.MustCompile(`(?i)^([(\[].*[)\]]|-|%|°[cfk]?|[numµμck]?(s|m|g|v|a|n|w|pa|hz|l|rad)|secs?|seconds?|min|h|deg|degrees?|radians?|rpm|bar|psi|k|px|counts?|units?|volts?|amps?|amperes?|watts?|newtons?|n[ .*·]?m|\S+/\S+)$`)

// nameColumns picks the names out of a header of up to three rows: groups, names and units.
func nameColumns(header []headRow) (names, units []string) {
	if len(header) == 0 {
		return nil, nil
	}
	last := len(header) - 1
	if row := header[last].cells; last > 0 && filled(header[last-1].cells) >= filled(row) &&
		2*countFunc(row, unitCell.MatchString) >= countFunc(row, func(c string) bool { return c != "" }) {
		for _, unit := range row {
			units = append(units, strings.Trim(unit, "()[] "))
		}
		last--
	}
	names = slices.Clone(header[last].cells)
	if last == 0 {
		return names, units
	}
	group := ""
	for j, name := range header[last].cells {
		above := cell(header[last-1].cells, j)
		group = cmp.Or(above, group)
		if name == "" {
			names[j] = above
		} else if countFunc(header[last].cells, func(c string) bool { return c == name }) > 1 {
			names[j] = strings.TrimSpace(group + " " + name)
		}
	}
	return names, units
}
