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

// Layout is a table's columns and the form of its time stamps.
type Layout struct {
	header          []string
	uses            []use
	clock, calendar sheet.Clock
}

type role int

const (
	unused role = iota
	timeRole
	dateRole
	outputRole
	inputRole
	// These are the bounds of an output's band.
	lowRole
	highRole
)

// use is what a column of a file is for.
type use struct {
	role role
	// place is the column's index among the outputs or the inputs.
	place int
	// An unused column goes on from last by step a row. last is NaN if it cannot be continued.
	last, step float64
}

func (t *table) uses() []use {
	uses := make([]use, len(t.Columns))
	for j, p := range t.profiles {
		switch whole := p.numbers >= t.rows(); {
		case whole && p.counts():
			uses[j] = use{last: p.last, step: 1}
		case whole && p.constant():
			uses[j].last = p.last
		default:
			uses[j].last = math.NaN()
		}
	}
	if t.time >= 0 {
		uses[t.time].role = timeRole
	}
	if t.calendar != nil {
		uses[t.date].role = dateRole
	}
	for k, j := range t.outputs {
		uses[j] = use{role: outputRole, place: k}
	}
	for k, j := range t.inputs {
		uses[j] = use{role: inputRole, place: t.inputPlace(k)}
	}
	return uses
}

func (t *table) layout() Layout {
	l := Layout{clock: t.clock, calendar: t.calendar}
	for j, use := range t.uses() {
		column := t.Columns[j]
		if column.Unnamed && use.role == unused {
			continue
		}
		// There is no row of units in a forecast, and a time in ms must not be read back as seconds.
		if _, unit := splitTimeName(column.Name); use.role == timeRole && unit == "" && column.Unit != "" && column.Unit != "s" {
			column.Name += " (" + column.Unit + ")"
		}
		l.header, l.uses = append(l.header, column.Name), append(l.uses, use)
	}
	return l
}

// Sample is one row of a forecast. Time is on the clock of the recording's Run.Times.
type Sample struct {
	Time            float64
	Outputs, Inputs []float64
	// Low and High are the bounds of the outputs' band, for a layout from [Layout.WithBand].
	Low, High []float64
}

// WriteCSV writes samples as a table with l's columns and time stamps. Of the columns that were
// not read, constants and row numbers carry on and the rest are blank.
func (l Layout) WriteCSV(path string, samples iter.Seq2[Sample, error]) error {
	count := 0.0
	return writeRows(path, l.header, samples, func(cells []string, s Sample) error {
		count++
		for j, use := range l.uses {
			var err error
			switch {
			case use.role == timeRole:
				cells[j], err = l.clock.Stamp(s.Time)
			case use.role == dateRole:
				// Times of day are written to the microsecond, and the day must turn with them.
				cells[j], err = l.calendar.Stamp(sheet.Day * math.Floor((s.Time+5e-7)/sheet.Day))
			case use.role == unused:
				cells[j] = formatNumber(use.last + count*use.step)
			case use.role == outputRole && use.place < len(s.Outputs):
				cells[j] = formatNumber(s.Outputs[use.place])
			case use.role == inputRole && use.place < len(s.Inputs):
				cells[j] = formatNumber(s.Inputs[use.place])
			case use.role == lowRole && use.place < len(s.Low):
				cells[j] = formatNumber(s.Low[use.place])
			case use.role == highRole && use.place < len(s.High):
				cells[j] = formatNumber(s.High[use.place])
			default:
				err = fmt.Errorf("a row has no value for %q", l.header[j])
			}
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", path, err)
			}
		}
		return nil
	})
}
