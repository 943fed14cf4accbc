package recording

import (
	"cmp"
	"fmt"
	"math"

	"github.com/doppel/doppel/internal/recording/sheet"
)

// End is the end of a recording, whose clock other tables' times are put on.
type End struct {
	Layout Layout
	Time   float64
}

// ReadTimes reads a table's time column on a recording's clock, or gives nil if it has none. The times
// are wanted as they are written, so they must rise, and nothing mends them.
func ReadTimes(path string, o Options, model Expected, end End) ([]float64, error) {
	o.Inputs, model.Inputs = nil, nil
	r := ownTimeReader(o, model)
	t, err := r.openInputs(path)
	if err != nil || t.time < 0 {
		return nil, err
	}
	t.anyOrder, t.complete = true, true
	if err := r.load(t, 0, 0); err != nil {
		return nil, err
	}
	for i, time := range t.run.Times[1:] {
		if time <= t.run.Times[i] {
			return nil, fmt.Errorf("%s, row %d: the time is not after that of the row before", path, i+2)
		}
	}
	return t.timesOn(end)
}

// ownTimeReader leaves out the options that say how a recording with no time column is timed.
func ownTimeReader(o Options, model Expected) *reader {
	if o.Rate = 0; o.Time == none {
		o.Time = ""
	}
	return &reader{Options: o, model: &model}
}

func (t *table) timesOn(end End) ([]float64, error) {
	shift := t.origin()
	recorded := 0.0
	if clock := cmp.Or(end.Layout.calendar, end.Layout.clock); clock != nil {
		recorded = clock.Origin()
	}
	switch kind := t.Columns[t.time].Kind; {
	case recorded == 0 && (kind == sheet.Date || t.calendar != nil):
		return nil, fmt.Errorf("%s has dates, and the recording has none: give its times in the recording's form", t.Path)
	case kind == sheet.TimeOfDay && t.calendar == nil:
		// A time of day is on the day that brings it nearest to the recording's end.
		shift += sheet.Day * math.Round((end.Time+recorded-t.run.Times[0]-shift)/sheet.Day)
	}
	for i := range t.run.Times {
		t.run.Times[i] += shift - recorded
	}
	return t.run.Times, nil
}
