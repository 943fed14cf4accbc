package recording

import (
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/recording/sheet"
)

// WriteCSV writes a table atomically. NaN is written as a blank cell.
func WriteCSV(path string, header []string, rows iter.Seq2[[]float64, error]) error {
	return writeRows(path, header, rows, func(cells []string, row []float64) error {
		if len(row) != len(cells) {
			return fmt.Errorf("cannot write %s: a row has %d values for %d columns", path, len(row), len(cells))
		}
		for j, v := range row {
			cells[j] = formatNumber(v)
		}
		return nil
	})
}

func writeRows[T any](path string, header []string, rows iter.Seq2[T, error], format func(cells []string, row T) error) error {
	if sheet.IsBinary(path) || unpacked(path) != path {
		return fmt.Errorf("cannot write %s: tables are written as text, so name a .csv file", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		out := csv.NewWriter(w)
		cells := make([]string, len(header))
		out.Write(header) // A failure sticks, and is met below.
		for row, err := range rows {
			if err == nil {
				err = format(cells, row)
			}
			if err != nil {
				return err
			}
			if out.Write(cells) != nil {
				break
			}
		}
		if out.Flush(); out.Error() != nil {
			return fmt.Errorf("cannot write %s: %w", path, out.Error())
		}
		return nil
	})
}

// formatNumber is the shortest text that reads back as v.
func formatNumber(v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return ""
	case size >= 1e-4 && size < 1e15:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
