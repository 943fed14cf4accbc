package recording

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/recording/video"
	"github.com/doppel/doppel/learned/dataset"
)

// Layout is a table's columns and the form of its time stamps.
type Layout struct {
	header []string
	uses   []use
	// arrays has, for each column, the array of which it is an element, or nil.
	arrays          []*sheet.Array
	fields          []fieldUse
	clock, calendar sheet.Clock
	// colour is that of a recording of frames, which has no columns.
	colour video.Colour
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

// fieldUse is a field with the file's own name and shape, or a bound of its band.
type fieldUse struct {
	dataset.Field
	role role
}

func asOutputs(fields []dataset.Field) (uses []fieldUse) {
	for _, f := range fields {
		uses = append(uses, fieldUse{f, outputRole})
	}
	return uses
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
	l := Layout{fields: asOutputs(t.storedFields()), clock: t.clock, calendar: t.calendar}
	for j, use := range t.uses() {
		column := t.Columns[j]
		if column.Unnamed && use.role == unused {
			continue
		}
		// There is no row of units in a forecast, and a time in ms must not be read back as seconds.
		if _, unit := splitTimeName(column.Name); use.role == timeRole && unit == "" && column.Unit != "" && column.Unit != "s" {
			column.Name += " (" + column.Unit + ")"
		}
		l.header, l.uses, l.arrays = append(l.header, column.Name), append(l.uses, use), append(l.arrays, column.Array)
	}
	return l
}

// Sample is one row of a forecast. Time is on the clock of the recording's Run.Times, and Outputs
// has the cells of any fields too.
type Sample struct {
	Time            float64
	Outputs, Inputs []float64
	// Low and High are the bounds of the outputs' band, for a layout from [Layout.WithBand].
	Low, High []float64
}

// Write writes samples with l's names and time stamps: as arrays if path names a .npz or .npy file, and
// otherwise as text. Of the columns that were not read, constants and row numbers carry on and the rest are blank.
func (l Layout) Write(path string, samples iter.Seq2[Sample, error]) error {
	if hasExtension(path, ".npz", ".npy") {
		return l.writeArrays(path, samples)
	}
	l.header, l.uses = slices.Clip(l.header), slices.Clip(l.uses)
	for _, f := range l.fields {
		if len(l.header)+f.Len() > sheet.MaxColumns {
			return fmt.Errorf("cannot write %s: the field %q has too many cells for columns of text, so name a .npz file", path, f.Name)
		}
		for k := range f.Len() {
			l.header, l.uses = append(l.header, sheet.CellName(f.Name, k)), append(l.uses, use{role: f.role, place: f.Offset + k})
		}
	}
	count := 0
	return writeRows(path, l.header, samples, func(cells []string, s Sample) (err error) {
		count++
		for j := range cells {
			if cells[j], err = l.text(j, s, count); err != nil {
				return fmt.Errorf("cannot write %s: %w", path, err)
			}
		}
		return nil
	})
}

// text is column j of the count'th sample.
func (l Layout) text(j int, s Sample, count int) (string, error) {
	switch role := l.uses[j].role; {
	case role == timeRole && l.clock != nil:
		return l.clock.Stamp(s.Time)
	case role == dateRole:
		// Times of day are written to the microsecond, and the day must turn with them.
		return l.calendar.Stamp(sheet.Day * math.Floor((s.Time+5e-7)/sheet.Day))
	}
	v, err := l.value(j, s, count)
	return formatNumber(v), err
}

// value is text as a number. A time that is written as a date is Unix time.
func (l Layout) value(j int, s Sample, count int) (float64, error) {
	switch use := l.uses[j]; {
	case use.role == timeRole && l.clock == nil:
		return s.Time, nil
	case use.role == timeRole || use.role == dateRole:
		stamp, err := l.text(j, s, count)
		if v, notNumber := strconv.ParseFloat(stamp, 64); err != nil || notNumber == nil {
			return v, err
		}
		return cmp.Or(l.calendar, l.clock).Origin() + s.Time, nil
	case use.role == unused:
		return use.last + float64(count)*use.step, nil
	case use.role == outputRole && use.place < len(s.Outputs):
		return s.Outputs[use.place], nil
	case use.role == inputRole && use.place < len(s.Inputs):
		return s.Inputs[use.place], nil
	case use.role == lowRole && use.place < len(s.Low):
		return s.Low[use.place], nil
	case use.role == highRole && use.place < len(s.High):
		return s.High[use.place], nil
	}
	return 0, fmt.Errorf("a row has no value for %q", l.header[j])
}

// LayoutOf is that of rows which come from no recording. The time is in seconds, and is left out if it has no name.
func LayoutOf(timeName string, outputs []dataset.Column, fields []dataset.Field, inputs []dataset.Column) Layout {
	l := Layout{fields: asOutputs(fields)}
	add := func(name string, u use, of *sheet.Array) {
		l.header, l.uses, l.arrays = append(l.header, name), append(l.uses, u), append(l.arrays, of)
	}
	if timeName != "" {
		add(timeName, use{role: timeRole}, nil)
	}
	for k, of := range arraysAmong(outputs) {
		add(outputs[k].Name, use{role: outputRole, place: k}, of)
	}
	for k, of := range arraysAmong(inputs) {
		add(inputs[k].Name, use{role: inputRole, place: k}, of)
	}
	return l
}

// arraysAmong has, for each column, the array that its name shows it to be an element of, or nil.
func arraysAmong(columns []dataset.Column) []*sheet.Array {
	arrays := make([]*sheet.Array, len(columns))
	for j, c := range columns {
		if name, first := strings.CutSuffix(c.Name, sheet.CellName("", 0)); first && name != "" {
			whole := &sheet.Array{Name: name, Shape: []int{0}}
			for k := 0; j+k < len(columns) && columns[j+k].Name == sheet.CellName(name, k); k++ {
				arrays[j+k], whole.Shape[0] = whole, k+1
			}
		} else if c.Parameter {
			arrays[j] = &sheet.Array{Name: c.Name, Constant: true}
		}
	}
	return arrays
}
