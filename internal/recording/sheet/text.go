package sheet

import (
	"fmt"
	"iter"
	"strings"
)

// textTable reads the rows of a sheet from lines of separated cells.
type textTable struct {
	*Sheet
	lines     iter.Seq2[line, error]
	separator byte
	firstLine int // of data
	minCells  int
	// pitch is the least step in lines from row to row, which is 2 in a double-spaced file.
	pitch int
	// preamble has the lines of words above the data. They come again where a logger
	// has restarted, or files were joined.
	preamble map[string]bool
}

func openTextFile(path string, size int64, hints Hints) (_ *Sheet, err error) {
	lines := fileLines(path, size)
	if extension(path) == ".gz" {
		if size, err = unpackedSize(path, size); err != nil {
			return nil, err
		}
	}
	head, err := readHead(path, lines)
	if err != nil {
		return nil, err
	}
	s, err := openLines(path, lines, head, hints)
	if err != nil {
		return nil, err
	}
	tail, bytes := head[len(head)/2:], 0
	for _, text := range tail {
		bytes += len(text) + 1
	}
	s.RowEstimate = int(size * int64(len(tail)) / int64(bytes))
	return s, nil
}

// openLines finds how a text is laid out.
func openLines(path string, lines iter.Seq2[line, error], head []string, hints Hints) (*Sheet, error) {
	stamped, bare := withoutStamps(head)
	if isLabelled(bare) {
		return openLabelled(path, lines, stamped, hints)
	}
	separator := findSeparator(bare, hints.Decimal)
	if stamped {
		lines = stampsAsCells(lines, bare, separator)
	}
	s, err := openSeparated(path, lines, separator, hints)
	if err != nil && hints.Decimal == 0 && hints.UsualDecimal == ',' && separator == ',' && !stamped {
		// The commas that split a lone column in two are its decimal marks.
		hints.Decimal = ','
		if single, again := openLines(path, lines, head, hints); again == nil {
			return single, nil
		}
	}
	return s, err
}

func openSeparated(path string, lines iter.Seq2[line, error], separator byte, hints Hints) (*Sheet, error) {
	head, err := readHead(path, lines)
	if err != nil {
		return nil, err
	}
	t := &textTable{Sheet: &Sheet{Path: path, lineWord: "line"}, lines: lines, separator: separator}
	t.rows = t.readRows
	if err := t.findColumns(head, hints); err != nil {
		return nil, err
	}
	return t.Sheet, t.findDecimal(hints, separator)
}

// The head of a file, from which its form is judged, ends after headRows lines that have digits
// and are not comments, or after headBytes. That of arrays ends after headRows or headCells.
const (
	headRows  = 400
	headBytes = 1 << 20
	headCells = 100_000
)

func readHead(path string, lines iter.Seq2[line, error]) ([]string, error) {
	var head []string
	rows, size := 0, 0
	for line, err := range lines {
		if err != nil {
			return nil, err
		}
		if len(head) == 0 && strings.Count(line.text, "\x00") > 1 {
			return nil, fmt.Errorf("%s is not a text table: save it as CSV in UTF-8", path)
		}
		head = append(head, line.text)
		if isData(line.text) {
			rows++
		}
		if size += len(line.text) + 1; rows == headRows || size > headBytes && len(head) > 8 {
			break
		}
	}
	if strings.TrimSpace(strings.Join(head, "")) == "" {
		return nil, fmt.Errorf("%s is empty", path)
	}
	return head, nil
}

// isData reports whether a line could be a row of data.
func isData(text string) bool {
	_, skip := comment(text)
	return !skip && hasDigit(text)
}

// lastData is up to 30 of the head's lines that could be data, from its end back.
func lastData(head []string) []string {
	var sample []string
	for i := len(head) - 1; i >= 0 && len(sample) < 30; i-- {
		if isData(head[i]) {
			sample = append(sample, head[i])
		}
	}
	return sample
}

// maxCellLines is how many lines one quoted cell may span.
const maxCellLines = 100

func (t *textTable) readRows(yield func(Row, error) bool) {
	var (
		row     Row
		cells   []string
		number  int
		pending string // lines so far of a row with an open quote
		short   error  // a short row is forgiven only as the last
		recent  history
		// blanks counts the lines with no value since the last row. They are rows only if one has a cell for
		// each column, and no comment or header is among them.
		blanks          int
		celled, remarks bool
	)
	for line, err := range t.lines {
		if err != nil {
			yield(Row{}, err)
			return
		}
		if number++; number < t.firstLine {
			continue
		}
		if pending != "" {
			line.text = pending + "\n" + line.text
		} else if _, skip := comment(line.text); skip {
			remarks = true
			continue
		} else if t.repeatsPreamble(line.text) {
			row.UnderHeader = true
			continue
		} else {
			row.Line = number
		}
		var open bool
		if cells, open = split(cells[:0], line.text, t.separator); open {
			if line.unended && pending == "" && short == nil && number > t.firstLine {
				t.CutLine = number
				return
			}
			if pending = line.text; number-row.Line > maxCellLines {
				break
			}
			continue
		}
		pending, row.cells = "", t.inside(cells)
		switch n := filled(row.cells); {
		case n == 0:
			blanks, celled = blanks+1, celled || len(row.cells) >= len(t.Columns)
			continue
		case short != nil:
			yield(Row{}, short)
			return
		case n > len(t.Columns), n == len(t.Columns) && len(row.cells) > n && len(t.Columns[n-1].Sample) < 2 && t.Columns[n-1].Unnamed:
			// The second is a cell too many where every line ends in a separator.
			yield(Row{}, t.widthError(row.Line, len(row.cells)))
			return
		case len(row.cells) < t.minCells:
			short, t.CutLine = t.widthError(row.Line, len(row.cells)), row.Line
			if number > t.firstLine {
				continue
			}
			yield(Row{}, short)
			return
		case line.unended && !strings.HasSuffix(line.text, `"`) && t.isCut(cells[len(cells)-1], recent.column(func(text string) string {
			above, _ := split(nil, text, t.separator)
			return cell(above, len(cells)-1)
		})):
			t.CutLine = row.Line
			return
		}
		recent.add(line.text)
		if celled && !remarks && !row.UnderHeader {
			row.EmptyAbove = max(0, (blanks+1)/t.pitch-1)
		}
		for len(cells) < t.margin+len(t.Columns) {
			cells = append(cells, "")
		}
		if row.cells = t.inside(cells)[:len(t.Columns)]; !yield(row, nil) {
			return
		}
		row.UnderHeader, row.EmptyAbove, blanks, celled, remarks = false, 0, 0, false, false
	}
	if pending != "" {
		yield(Row{}, fmt.Errorf("%s line %d opens a quote that is never closed", t.Path, row.Line))
	}
}

// repeatsPreamble allows for the byte-order mark of a file that was joined on.
func (t *textTable) repeatsPreamble(text string) bool {
	return t.preamble[strings.TrimPrefix(text, "\ufeff")]
}

// inside is the cells of a line that are not in the margin.
func (t *textTable) inside(cells []string) []string { return cells[min(t.margin, len(cells)):] }

func (t *textTable) widthError(line, cells int) error {
	return fmt.Errorf("%s line %d has %d cells, but the table has %d columns", t.Path, line, t.margin+cells, t.margin+len(t.Columns))
}
