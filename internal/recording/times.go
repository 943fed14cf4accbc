package recording

import (
	"cmp"
	"fmt"
	"math"

	"github.com/doppel/doppel/internal/recording/sheet"
)

// ReadTimes reads a table's time column, on the clock of a recording that has the layout after and
// ends at the time end. It returns nil where the table has no such column.
func ReadTimes(path string, o Options, model Expected, after Layout, end float64) ([]float64, error) {
	// These options say how the recording's rows are timed, and not this table's.
	if o.Rate = 0; o.Time == none {
		o.Time = ""
	}
	o.Inputs, model.Inputs = nil, nil
	r := &reader{Options: o, model: &model}
	t, err := r.readInputs(path)
	if err != nil || t.time < 0 {
		return nil, err
	}
	shift := cmp.Or(t.calendar, t.clock).Origin()
	recorded := 0.0
	if clock := cmp.Or(after.calendar, after.clock); clock != nil {
		recorded = clock.Origin()
	}
	switch kind := t.Columns[t.time].Kind; {
	case recorded == 0 && (kind == sheet.Date || t.calendar != nil):
		return nil, fmt.Errorf("%s has dates, and the recording has none: give its times in the recording's form", path)
	case kind == sheet.TimeOfDay && t.calendar == nil:
		// A time of day is on the day that brings it nearest to the recording's end.
		shift += sheet.Day * math.Round((end+recorded-t.run.Times[0]-shift)/sheet.Day)
	}
	for i := range t.run.Times {
		t.run.Times[i] += shift - recorded
	}
	return t.run.Times, nil
}
