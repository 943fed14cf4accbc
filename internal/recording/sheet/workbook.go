package sheet

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/doppel/doppel/internal/recording/array"
)

// openWorkbook reads the sheet that has the most of the columns that were asked for, then a
// time, and then the most rows. Its cells become lines of text, which is how a workbook stores
// numbers too, so that titles, names and units are found as in any other table.
func openWorkbook(path string, size int64, hints Hints) (*Sheet, error) {
	tabs, err := readWorkbook(path, size)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	// Cells that hold numbers are spelled with points, whatever the user sees.
	given := hints.Decimal
	hints.Decimal, hints.UsualDecimal = 0, 0
	var (
		best      *Sheet
		bestTab   tab
		bestScore []int
		others    []string
		failure   error
	)
	for _, tab := range tabs {
		s, err := openSeparated(path, tab.lines, '\t', hints)
		if err != nil && s != nil && given != 0 {
			s.decimal, err = given, nil
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		s.RowEstimate, s.lineWord, others = len(tab.rows), "row", append(others, quote(tab.name))
		score := []int{
			countFunc(s.Columns, func(c Column) bool { return hints.IsWanted(c.Name) }),
			min(1, countFunc(s.Columns, func(c Column) bool { return c.Kind != Text && hints.IsTime(c.Name) })),
			len(tab.rows),
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestTab, bestScore = s, tab, score
		}
	}
	if best == nil {
		return nil, cmp.Or(failure, fmt.Errorf("%s is empty", path))
	}
	if others = slices.DeleteFunc(others, func(name string) bool { return name == quote(bestTab.name) }); len(others) > 0 {
		best.note("read the sheet %s, and left out %s", quote(bestTab.name), some(others))
	}
	return best, nil
}

// tab is one sheet of a workbook.
type tab struct {
	name string
	// rows have tabs between their cells, and stop at the last that is filled.
	rows  []string
	width int
}

func (t tab) lines(yield func(line, error) bool) {
	for _, text := range t.rows {
		if text != "" {
			text += strings.Repeat("\t", t.width-1-strings.Count(text, "\t"))
		}
		if !yield(line{text: text}, nil) {
			return
		}
	}
}

// readWorkbook reads the visible sheets. Its errors go on from the file's name.
func readWorkbook(path string, size int64) (tabs []tab, err error) {
	defer array.Survive(&err)
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, errors.New("is not a whole .xlsx file, or has a password: save it again with none")
	}
	defer archive.Close()
	if err := array.CheckArchive(archive.File, size); err != nil {
		return nil, err
	}
	// With one limit for both, nothing is unpacked into temporary files.
	book, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: array.MaxBytes, UnzipXMLSizeLimit: array.MaxBytes})
	if err != nil {
		return nil, array.Damaged(err)
	}
	defer book.Close()
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		t, err := readTab(book, name)
		if errors.Is(err, array.ErrTooLarge) {
			return nil, fmt.Errorf("has %d rows of %d columns in the sheet %s, which is past the limit: delete any stray cells", len(t.rows), t.width, quote(name))
		} else if err != nil {
			return nil, array.Damaged(err)
		}
		tabs = append(tabs, t)
	}
	return tabs, nil
}

// shownRows is how many rows are also read as the user sees them. That is slow and rounds the
// numbers, but is the only sign that a number is a date. Later rows are like the last of these.
const shownRows = 1000

var oneLine = strings.NewReplacer("\t", " ", "\r", " ", "\n", " ", `"`, `""`)

func readTab(book *excelize.File, name string) (tab, error) {
	t := tab{name: name}
	stored, err := book.Rows(name)
	if err != nil {
		return t, err
	}
	shown, err := book.Rows(name)
	if err != nil {
		return t, err
	}
	properties, _ := book.GetWorkbookProps()
	from1904 := properties.Date1904 != nil && *properties.Date1904
	// These say which columns show a date or a time, and which show a time.
	dated, timed := make([]bool, excelize.MaxColumns), make([]bool, excelize.MaxColumns)
	for stored.Next() {
		cells, err := stored.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return t, err
		}
		if len(t.rows) < shownRows && shown.Next() {
			texts, _ := shown.Columns(excelize.Options{})
			for j, text := range texts {
				if text != "" {
					dated[j], timed[j] = text != cell(cells, j) && showsTime(text), strings.Contains(text, ":")
				}
			}
		}
		for j, text := range cells {
			if strings.ContainsAny(text, "\t\r\n\"") {
				cells[j] = `"` + oneLine.Replace(text) + `"`
			} else if dated[j] {
				if cells[j] = stampOf(text, from1904); !timed[j] {
					cells[j] = strings.TrimSuffix(cells[j], " 00:00:00")
				}
			}
		}
		t.rows, t.width = append(t.rows, strings.Join(cells, "\t")), max(t.width, len(cells))
		if len(cells) > 0 && 8*len(t.rows)*t.width > array.MaxBytes {
			return t, array.ErrTooLarge
		}
	}
	return t, stored.Error()
}

// showsTime reports whether a number, as it is shown, is a date or a time.
func showsTime(text string) bool {
	digit := strings.IndexAny(text, "0123456789")
	return stampKind(text) != Text || digit >= 0 && strings.Contains(text[digit:], ":")
}

// maxDuration, in days, parts times of day and durations from dates, which would be before 1928.
const maxDuration = 10_000

// stampOf spells a count of days to the millisecond, which is as fine as a spreadsheet shows it.
func stampOf(text string, from1904 bool) string {
	days, err := strconv.ParseFloat(text, 64)
	if err != nil || !(days >= 0 && days < 100_000) {
		return text
	}
	elapsed := time.Duration(math.Round(days*Day*1e3)) * time.Millisecond
	if days < maxDuration {
		return fmt.Sprintf("%02d", elapsed/time.Hour) + time.Time{}.Add(elapsed).Format(":04:05.999")
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return epoch.Add(elapsed).Format("2006-01-02 15:04:05.999")
}
