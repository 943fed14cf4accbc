// Package sheet reads tables as spreadsheets, loggers and scripts save them: as text, in a
// workbook or as arrays. It finds the separator, header, decimal mark and form of time stamps, and
// knows nothing of what columns mean.
package sheet

import (
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/recording/array"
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
	// Array is the one of which the column is an element. It is nil for a plain list.
	Array *Array
}

// Sheet is a table in a file. It holds nothing open.
type Sheet struct {
	Path    string
	Columns []Column
	// Fields are the arrays that are too wide to be columns.
	Fields []*Field
	// HasHeader says that the file names its columns.
	HasHeader bool
	// RowEstimate is about how many rows the file has.
	RowEstimate int
	// CutLine is the number of a last line that Rows left out for being cut short, or 0.
	CutLine int
	// Notes tell the user how the file was turned into a table.
	Notes []string

	rows    iter.Seq2[Row, error]
	decimal byte
	// lineWord is what Row.Line counts, for messages.
	lineWord string
	// margin is how many columns at the file's left are not part of the table.
	margin int
}

// Row is a row of data with a cell for each column. It is valid until the next row.
type Row struct {
	// Line counts from 1. In a file of arrays it counts rows.
	Line int
	// UnderHeader says that the file's header is written again above this row.
	UnderHeader bool
	// EmptyAbove counts the empty rows between this one and the last. Lines that only space a text out are not rows.
	EmptyAbove int

	// A row of text has cells. Any other is number index of stored.
	cells  []string
	stored []storedColumn
	index  int
}

// Cell is the text in column j.
func (r Row) Cell(j int) string {
	if r.stored == nil {
		return r.cells[j]
	}
	c := &r.stored[j]
	return c.text(c.first + r.index*c.stride)
}

// Value is the Number in a row's column j. One that is stored as a number is never made text.
func (s *Sheet) Value(row Row, j int) (v float64, ok bool) {
	if row.stored == nil || row.stored[j].number == nil {
		return s.Number(row.Cell(j))
	}
	c := &row.stored[j]
	v = c.number(c.first + row.index*c.stride)
	return v, !math.IsInf(v, 0)
}

// Hints settle what a file leaves in doubt.
type Hints struct {
	// Decimal is '.', ',' or 0 to find it from the numbers. UsualDecimal is the mark to take if
	// they could have either, or 0.
	Decimal, UsualDecimal byte
	// Dates is as for Clock.
	Dates string
	// IsTime and IsWanted, if they are set, say whether a name is that of a time column, and of
	// a column that was asked for. They choose among the tables of a file that has several.
	IsTime, IsWanted func(name string) bool
	// InColumns, if it is set, says whether an array is wanted as columns, however wide it is.
	InColumns func(name string) bool
	// Shapes has those of the fields that are expected. A file with an array of just that shape is one row.
	Shapes [][]int
}

// An opener reads the form of a file of size bytes.
type opener func(path string, size int64, hints Hints) (*Sheet, error)

// binaryForms are the openers for each extension. Any other file is text.
var binaryForms = map[string]opener{
	".mat":     snapshotForms[".mat"].open,
	".npy":     snapshotForms[".npy"].open,
	".npz":     snapshotForms[".npz"].open,
	".parquet": arrayForm{read: array.ReadParquet}.open,
	".xlsx":    openWorkbook,
	".xlsm":    openWorkbook,
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// IsBinary reports whether path names a workbook or a file of arrays.
func IsBinary(path string) bool { return binaryForms[extension(path)] != nil }

// Open works out a table's form. A folder must be one that [IsSeries].
func Open(path string, hints Hints) (*Sheet, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	for _, hint := range []*func(string) bool{&hints.IsTime, &hints.IsWanted, &hints.InColumns} {
		if *hint == nil {
			*hint = func(string) bool { return false }
		}
	}
	if info.IsDir() {
		if s := findSeries(path, hints); s != nil {
			return s.open(hints)
		}
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: save the table first", path)
	}
	if info.Size() == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	open := binaryForms[extension(path)]
	if open == nil {
		open = openTextFile
	}
	s, err := open(path, info.Size(), hints)
	if err != nil || s.Fields != nil {
		return s, err
	}
	return s.widen(hints)
}

// Rows reads the data from the top, without comments and wholly empty rows.
func (s *Sheet) Rows() iter.Seq2[Row, error] { return s.rows }

// RowsWithEmpty is [Sheet.Rows] with the empty rows that lie between two others.
func (s *Sheet) RowsWithEmpty() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		empty := Row{cells: make([]string, len(s.Columns))}
		for row, err := range s.rows {
			for above := row.EmptyAbove; above > 0; above-- {
				if empty.Line = row.Line - above; !yield(empty, nil) {
					return
				}
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// describeColumns judges each column by the first rows.
func (s *Sheet) describeColumns() {
	var head []headRow
	// A very wide table is judged by fewer.
	limit := min(headRows, max(8, headCells/max(1, len(s.Columns))))
	for row, err := range s.rows {
		if err != nil || len(head) == limit {
			break // The pass that reads the values reports it.
		}
		cells := make([]string, len(s.Columns))
		for j := range cells {
			cells[j] = strings.TrimSpace(row.Cell(j))
		}
		head = append(head, headRow{Row: Row{Line: row.Line, cells: cells}})
	}
	for j := range s.Columns {
		c, found := &s.Columns[j], describe(head, j)
		c.Kind, c.Sample, c.Dense = found.Kind, found.Sample, found.Dense
	}
}

func (s *Sheet) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// some lists the first few of items, for a message.
func some(items []string) string {
	const few = 6
	if len(items) > few+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}

func quote(name string) string { return fmt.Sprintf("%.40q", name) }

// CellError names a cell by file, line and column, and says what is wrong with it.
func (s *Sheet) CellError(row Row, column int, problem string) error {
	return fmt.Errorf("%s %s %d, column %d (%.40q): %.40q %s", s.Path, s.lineWord, row.Line, s.margin+column+1, s.Columns[column].Name, row.Cell(column), problem)
}
