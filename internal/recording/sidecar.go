package recording

import (
	"fmt"
	"math"
	"os"

	"github.com/doppel/doppel/learned/dataset"
)

// readSidecar reads the times and inputs beside a clip. It is nil where there are none.
func (r *reader) readSidecar(s source, set *dataset.Set) (*table, error) {
	needed := len(r.Inputs) > 0 || len(set.Inputs) > 0
	if s.sidecar == "" && needed {
		return nil, MissingInputsError{fmt.Errorf("%s has no CSV of the same name beside it, to take the inputs from", s.path)}
	}
	if s.sidecar == "" || !r.needsTimes() {
		return nil, nil
	}
	t, err := r.readInputs(s.sidecar)
	switch {
	case err != nil && !needed && s.kind == videoSource:
		r.note(s.path, "the CSV beside it is not used: %v", err)
		return nil, nil
	case err != nil || !needed && t.time < 0:
		return nil, err
	case r.model != nil:
		return t, nil
	}
	if set.Inputs == nil {
		set.Inputs = columnsNamed(t.names(t.inputs))
	}
	if err := t.arrange(&t.inputs, &t.run.Inputs, set.Inputs, t); err != nil {
		return nil, err
	}
	return t, r.shareUnits(t, t.inputs, set.Inputs)
}

// attach gives a clip its sidecar's times and inputs, of which those before frame to are needed.
func (r *reader) attach(run *dataset.Run, log *table, to int) error {
	times, n := log.run.Times, log.rows()
	switch {
	case n == run.Len():
		if run.Inputs = log.run.Inputs; times != nil && r.Rate == 0 {
			r.noteRetiming(*run, times)
			run.Times = times
		}
		return nil
	case len(log.inputs) == 0:
		r.note(run.Name, "the CSV beside it is not used: it has no row for each frame, and no inputs are named")
		return nil
	case times == nil || n < 2:
		return fmt.Errorf("%s has %d frames but %s has %d rows, and no times to match them by", run.Name, run.Len(), log.Path, n)
	}
	// A logger that counts from a trigger has rows before it, and the camera starts with the trigger.
	start, where := times[0], "the first row"
	if start < 0 && times[n-1] > 0 && log.origin() == 0 {
		start, where = 0, "time 0"
	}
	// The last row is held for one more step, and a frame may start a little after that.
	lasts, step, end := times[n-1]-start, times[n-1]-times[n-2], run.Times[run.Len()-1]
	if run.Times[to-1] > lasts+1.5*step+0.1 {
		return fmt.Errorf("%s ends after %.4g s but %s goes on to %.4g s: leave out the frames that have no inputs with --to", log.Path, lasts, run.Name, run.Times[to-1])
	}
	r.note(run.Name, "its inputs are resampled, with %s of the CSV at the first frame", where)
	if lasts > 1.05*end+step {
		r.note(run.Name, "warning: the CSV goes on for %.3g s after the last frame: if the logger started first, remove its rows from before the camera did", lasts-end)
	}
	run.Inputs = resample(times, log.run.Inputs, run.Times, start)
	return nil
}

// noteRetiming says where a CSV's times replace a video's own, and last another time.
func (r *reader) noteRetiming(run dataset.Run, times []float64) {
	last := len(times) - 1
	own, logged := run.Times[last]-run.Times[0], times[last]-times[0]
	if info, err := os.Stat(run.Name); err == nil && !info.IsDir() && math.Abs(logged-own) > 0.05*own {
		r.note(run.Name, "plays for %.4g s, but takes the times of the CSV beside it, which last %.4g s (--time-unit gives their unit, and --time none sets them aside)", own, logged)
	}
}

// resample averages held inputs over each frame's interval, so that their integral is kept.
// Frame times count from origin.
func resample(times []float64, inputs dataset.Table, frames []float64, origin float64) dataset.Table {
	out := dataset.Table{Columns: inputs.Columns, Values: make([]float64, len(frames)*inputs.Columns)}
	k := 0 // the row in force
	// Stamps that differ only by rounding are one instant.
	const slack = 1e-9
	for i, start := range frames {
		for k+1 < len(times) && times[k+1]-origin <= start+slack {
			k++
		}
		copy(out.Row(i), inputs.Row(k))
		for ; i+1 < len(frames) && k+1 < len(times) && times[k+1]-origin < frames[i+1]-slack; k++ {
			share := (frames[i+1] - (times[k+1] - origin)) / (frames[i+1] - start)
			for j := range out.Columns {
				out.Row(i)[j] += share * (inputs.Row(k + 1)[j] - inputs.Row(k)[j])
			}
		}
	}
	return out
}
