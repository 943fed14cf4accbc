// Package sheet reads tables as spreadsheets, loggers and scripts save them. It finds the
// separator, header, decimal mark and form of time stamps, and knows nothing of what columns mean.
package sheet

import (
	"fmt"
	"iter"
	"os"
	"strings"
)

// MaxColumns is the widest table that is read.
const MaxColumns = 20_000

// Kind is what a column holds, judged by its first rows.
type Kind int

// The kinds of column. Date may include a time of day.
const (
	Empty Kind = iota
	Numeric
	Text
	Date
	TimeOfDay
)

// Column is one column of a sheet.
type Column struct {
	// Name is the header, or "column3" where the third column has none.
	Name    string
	Unnamed bool
	// Unit is from a row of units below the header.
	Unit string
	Kind Kind
	// Compact is the form, such as hhmmss, of stamps that are written as one number.
	Compact string
	// Sample is the column's first cells that are not gaps.
	Sample []string
	// Dense says that most of the first rows have a value.
	Dense bool
}

// Sheet is a table in a text file. It holds nothing open.
type Sheet struct {
	Path    string
	Columns []Column
	// HasHeader says that the file names its columns.
	HasHeader bool
	// RowEstimate is about how many rows the file has.
	RowEstimate int
	// CutLine is the number of a last line that Rows left out for being cut short, or 0.
	CutLine int
	// Notes tell the user how the file was turned into a table.
	Notes []string

	separator, decimal byte
	firstLine          int // of data
	minCells           int
}

// Row is a row of data with a cell for each column. It is valid until the next row.
type Row struct {
	Line  int
	cells []string
}

// Cell is the text in column j.
func (r Row) Cell(j int) string { return r.cells[j] }

// Value is the Number in a row's column j.
func (s *Sheet) Value(row Row, j int) (v float64, ok bool) { return s.Number(row.cells[j]) }

// Hints settle what a file leaves in doubt.
type Hints struct {
	// Decimal is '.', ',' or 0 to find it from the numbers. UsualDecimal is the mark to take if
	// they could have either, or 0.
	Decimal, UsualDecimal byte
}

// Open works out a table's form.
func Open(path string, hints Hints) (*Sheet, error) {
	decimal, usual := hints.Decimal, hints.UsualDecimal
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: save the table first", path)
	}
	head, err := readHead(path)
	if err != nil {
		return nil, err
	}
	s := &Sheet{Path: path, separator: findSeparator(head, decimal), decimal: decimal}
	if err := s.findColumns(head); err != nil {
		if decimal == 0 && usual == ',' && s.separator == ',' {
			// The commas that split a lone column in two are its decimal marks.
			if single, again := Open(path, Hints{Decimal: usual}); again == nil {
				return single, nil
			}
		}
		return nil, err
	}
	tail, size := head[len(head)/2:], 0
	for _, line := range tail {
		size += len(line) + 1
	}
	s.RowEstimate = int(info.Size() * int64(len(tail)) / int64(size))
	if decimal == 0 {
		s.decimal = '.'
		if err := s.findDecimal(usual); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// The head of a file, from which its form is judged, ends after headRows lines that have digits
// and are not comments, or after headBytes.
const (
	headRows  = 400
	headBytes = 1 << 20
)

func readHead(path string) ([]string, error) {
	var head []string
	rows, size := 0, 0
	for line, err := range lines(path) {
		if err != nil {
			return nil, err
		}
		if len(head) == 0 && strings.Count(line, "\x00") > 1 {
			return nil, fmt.Errorf("%s is not a text table: save it as CSV in UTF-8", path)
		}
		head = append(head, line)
		if _, skip := comment(line); !skip && hasDigit(line) {
			rows++
		}
		if size += len(line) + 1; rows == headRows || size > headBytes && len(head) > 8 {
			break
		}
	}
	if strings.TrimSpace(strings.Join(head, "")) == "" {
		return nil, fmt.Errorf("%s is empty", path)
	}
	return head, nil
}

// maxCellLines is how many lines one quoted cell may span.
const maxCellLines = 100

// Rows reads the data from the top, without comments and wholly empty rows.
func (s *Sheet) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var (
			row     Row
			number  int
			pending string // lines so far of a row with an open quote
			short   error  // a short row is forgiven only as the last
		)
		for line, err := range lines(s.Path) {
			if err != nil {
				yield(Row{}, err)
				return
			}
			if number++; number < s.firstLine {
				continue
			}
			if pending != "" {
				line = pending + "\n" + line
			} else if _, skip := comment(line); skip {
				continue
			} else {
				row.Line = number
			}
			var open bool
			if row.cells, open = split(row.cells[:0], line, s.separator); open {
				if pending = line; number-row.Line > maxCellLines {
					break
				}
				continue
			}
			pending = ""
			switch n := filled(row.cells); {
			case n == 0:
				continue
			case short != nil:
				yield(Row{}, short)
				return
			case n > len(s.Columns), n == len(s.Columns) && len(row.cells) > n && len(s.Columns[n-1].Sample) < 2 && s.Columns[n-1].Unnamed:
				// The second is a cell too many where every line ends in a separator.
				yield(Row{}, s.widthError(row.Line, len(row.cells)))
				return
			case len(row.cells) < s.minCells:
				short, s.CutLine = s.widthError(row.Line, len(row.cells)), row.Line
				if number > s.firstLine {
					continue
				}
				yield(Row{}, short)
				return
			}
			for len(row.cells) < len(s.Columns) {
				row.cells = append(row.cells, "")
			}
			row.cells = row.cells[:len(s.Columns)]
			if !yield(row, nil) {
				return
			}
		}
		if pending != "" {
			yield(Row{}, fmt.Errorf("%s line %d opens a quote that is never closed", s.Path, row.Line))
		}
	}
}

func (s *Sheet) widthError(line, cells int) error {
	return fmt.Errorf("%s line %d has %d cells, but the table has %d columns", s.Path, line, cells, len(s.Columns))
}

// CellError names a cell by file, line and column, and says what is wrong with it.
func (s *Sheet) CellError(row Row, column int, problem string) error {
	return fmt.Errorf("%s line %d, column %d (%.40q): %.40q %s", s.Path, row.Line, column+1, s.Columns[column].Name, row.cells[column], problem)
}
