package sheet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/recording/array"
)

// longRow is one row of a long table.
type longRow struct {
	sensor, line int
	seconds      float64
	stamp        string
	// index is its place in the file.
	index int
}

// longTable is a whole long table, in memory.
type longTable struct {
	longLayout
	rows           []longRow
	sensors, units []string
	// numbers holds the values and the shared columns. Cells that are not numbers are infinite
	// there, and their text is in words.
	numbers map[int][]float64
	words   map[int][]string
}

// widen gives a long table a column for each sensor, and leaves any other as it is.
func (s *Sheet) widen(hints Hints) (*Sheet, error) {
	layout, ok := s.findLong(hints)
	if !ok {
		return s, nil
	}
	t, err := s.readLong(layout, hints)
	if t.inBlocks && (err != nil || !t.interleave()) {
		return s, nil // The pass that reads the values reports any fault.
	} else if err != nil {
		return nil, err
	}
	sweeps, spread := t.sweeps()
	if n := len(t.sensors) * len(t.values); n > MaxColumns || 8*n*len(sweeps) > array.MaxBytes {
		return nil, fmt.Errorf("%s has %d sensors at %d times, which is past the limits: save a part of it", s.Path, len(t.sensors), len(sweeps))
	}
	wide := &Sheet{Path: s.Path, HasHeader: true, CutLine: s.CutLine, Notes: s.Notes, decimal: s.decimal, lineWord: s.lineWord}
	wide.store(t.columns(s, wide, sweeps), len(sweeps), func(i int) int { return sweeps[i].lead.line })
	names := make([]string, len(t.sensors))
	for k, name := range t.sensors {
		names[k] = quote(name)
	}
	wide.note("has a row for each %s, which is read as a column for each: %s", quote(s.Columns[t.labels[0]].Name), some(names))
	if spread > 0 {
		wide.note("readings up to %.2g of a step apart share a row", spread)
	}
	return wide, nil
}

func (s *Sheet) readLong(layout longLayout, hints Hints) (*longTable, error) {
	t := &longTable{longLayout: layout, numbers: map[int][]float64{}, words: map[int][]string{}}
	// Only the order and the spacing matter here, so any unit will do.
	seconds := func(row Row) (float64, bool) { return s.Value(row, t.time) }
	if t.time >= 0 && s.Columns[t.time].Kind != Numeric {
		clock, err := s.Clock(t.time, units[0].Unit, hints.Dates)
		if err != nil {
			return t, err
		}
		seconds = func(row Row) (float64, bool) { return clock.Seconds(row.Cell(t.time)) }
	}
	places, kept := map[string]int{}, slices.Concat(t.values, t.shared)
	for row, err := range s.rows {
		if err != nil {
			return t, err
		}
		r, label, unit := longRow{line: row.Line, index: len(t.rows)}, row.Cell(t.labels[0]), ""
		for _, j := range t.labels[1:] {
			label += " " + row.Cell(j)
		}
		if label = strings.TrimSpace(label); label == "" {
			if !slices.ContainsFunc(t.values, func(j int) bool { return !IsGap(row.Cell(j)) }) {
				continue
			}
			return t, s.CellError(row, t.labels[0], "names no sensor, as the other rows do")
		}
		if t.unit >= 0 {
			unit = row.Cell(t.unit)
		}
		var ok bool
		if r.sensor, ok = places[label]; !ok {
			r.sensor, places[label] = len(t.sensors), len(t.sensors)
			t.sensors, t.units = append(t.sensors, label), append(t.units, unit)
		}
		if t.units[r.sensor] = cmp.Or(t.units[r.sensor], unit); unit != "" && unit != t.units[r.sensor] {
			return t, s.CellError(row, t.unit, fmt.Sprintf("is not the unit that %s had before: keep to one", quote(label)))
		}
		if t.time >= 0 {
			r.stamp = row.Cell(t.time)
			if r.seconds, ok = seconds(row); IsGap(r.stamp) {
				r.seconds = math.NaN()
			} else if !ok {
				return t, s.CellError(row, t.time, "cannot be read as a time")
			}
		}
		for _, j := range kept {
			v, ok := s.Value(row, j)
			if !ok {
				v = math.Inf(1)
				t.words[j] = append(append(t.words[j], make([]string, r.index-len(t.words[j]))...), row.Cell(j))
			}
			t.numbers[j] = append(t.numbers[j], v)
		}
		if t.rows = append(t.rows, r); len(t.rows)*(48+8*len(kept)) > array.MaxBytes {
			return t, fmt.Errorf("%s has a row for each sensor, and too many of them to rearrange: save a part of it", s.Path)
		}
	}
	return t, nil
}

// interleave puts rows that come sensor by sensor in the order of their times. It reports whether
// the sensors then mingle. If not, their labels are those of stages that follow one another.
func (t *longTable) interleave() bool {
	changes := func() (n int) {
		for i := 1; i < len(t.rows); i++ {
			if t.rows[i].sensor != t.rows[i-1].sensor {
				n++
			}
		}
		return n
	}
	if changes() >= 2*len(t.sensors) {
		return false
	}
	slices.SortStableFunc(t.rows, func(a, b longRow) int { return cmp.Compare(a.seconds, b.seconds) })
	return changes() >= 2*len(t.sensors)
}

// sweep is the readings that make one wide row. Its time is that of lead.
type sweep struct {
	rows []longRow
	lead *longRow
}

// sweeps groups the rows. A sweep ends before a sensor comes again, or when nearly a step of the
// commonest sensor has passed. That one leads where it can. spread is the longest sweep, in steps.
func (t *longTable) sweeps() (sweeps []sweep, spread float64) {
	counts := make([]int, len(t.sensors))
	for _, r := range t.rows {
		counts[r.sensor]++
	}
	// A reading more or less does not take the lead from the first sensor.
	most := slices.Max(counts)
	commonest := slices.IndexFunc(counts, func(n int) bool { return 10*n >= 9*most })
	step := t.usualStep(commonest)
	lastSweep := make([]int, len(t.sensors)) // of each sensor, counted from 1
	for i := range t.rows {
		r, n := &t.rows[i], len(sweeps)
		apart := math.NaN()
		if n > 0 && lastSweep[r.sensor] != n {
			apart = math.Abs(r.seconds-sweeps[n-1].rows[0].seconds) / step
		}
		if apart < 0.9 {
			last := &sweeps[n-1]
			if last.rows, spread = last.rows[:len(last.rows)+1], max(spread, apart); r.sensor == commonest {
				last.lead = r
			}
		} else {
			sweeps = append(sweeps, sweep{t.rows[i : i+1], r})
		}
		lastSweep[r.sensor] = len(sweeps)
	}
	return sweeps, spread
}

// usualStep is the median time between a sensor's readings, or infinite if it has none.
func (t *longTable) usualStep(sensor int) float64 {
	var steps []float64
	last := math.NaN()
	for _, r := range t.rows {
		if r.sensor == sensor && len(steps) < 10_000 {
			if r.seconds > last {
				steps = append(steps, r.seconds-last)
			}
			last = r.seconds
		}
	}
	if slices.Sort(steps); len(steps) == 0 {
		return math.Inf(1)
	}
	return steps[len(steps)/2]
}

// columns names the wide table's columns, and returns their cells.
func (t *longTable) columns(long, wide *Sheet, sweeps []sweep) []storedColumn {
	var columns []storedColumn
	add := func(c Column, cells storedColumn) {
		cells.stride = 1
		wide.Columns, columns = append(wide.Columns, Column{Name: c.Name, Unit: c.Unit, Unnamed: c.Unnamed}), append(columns, cells)
	}
	// from is column j at the long row that index gives for each sweep, or a gap for −1.
	from := func(j int, index func(i int) int) storedColumn {
		numbers, words := t.numbers[j], t.words[j]
		number := func(i int) float64 {
			if k := index(i); k >= 0 {
				return numbers[k]
			}
			return math.NaN()
		}
		return storedColumn{number: number, text: func(i int) string {
			if math.IsInf(number(i), 0) {
				return words[index(i)]
			}
			return strings.Replace(strconv.FormatFloat(number(i), 'f', -1, 64), ".", string(long.decimal), 1)
		}}
	}
	if t.time >= 0 {
		clock := long.Columns[t.time]
		if clock.Unnamed {
			clock.Name, clock.Unnamed = "time", false
		}
		add(clock, storedColumn{text: func(i int) string { return sweeps[i].lead.stamp }})
	}
	indices := slices.Repeat([]int{-1}, len(t.sensors)*len(sweeps))
	for i, sweep := range sweeps {
		for _, r := range sweep.rows {
			indices[r.sensor*len(sweeps)+i] = r.index
		}
	}
	for k, sensor := range t.sensors {
		if isNumber(sensor) {
			sensor = long.Columns[t.labels[0]].Name + " " + sensor
		}
		for _, j := range t.values {
			c := Column{Name: sensor, Unit: cmp.Or(t.units[k], long.Columns[j].Unit)}
			if len(t.values) > 1 {
				c.Name += " " + long.Columns[j].Name
			}
			add(c, from(j, func(i int) int { return indices[k*len(sweeps)+i] }))
		}
	}
	for _, j := range t.shared {
		add(long.Columns[j], from(j, func(i int) int { return sweeps[i].lead.index }))
	}
	return columns
}
