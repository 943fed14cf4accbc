package recording

import (
	"fmt"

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
	return t, t.arrange(&t.inputs, &t.run.Inputs, set.Inputs, t)
}

// attach gives a clip its sidecar's times and inputs, of which those before frame to are needed.
func (r *reader) attach(run *dataset.Run, log *table, to int) error {
	times, n := log.run.Times, log.rows()
	switch {
	case n == run.Len():
		if run.Inputs = log.run.Inputs; times != nil && r.Rate == 0 {
			run.Times = times
		}
		return nil
	case len(log.inputs) == 0:
		r.note(run.Name, "the CSV beside it is not used: it has no row for each frame, and no inputs are named")
		return nil
	case times == nil || n < 2:
		return fmt.Errorf("%s has %d frames but %s has %d rows, and no times to match them by", run.Name, run.Len(), log.Path, n)
	}
	// The last row is held for one more step, and a frame may start a little after that.
	if lasts, step := times[n-1]-times[0], times[n-1]-times[n-2]; run.Times[to-1] > lasts+1.5*step+0.1 {
		return fmt.Errorf("%s ends after %.4g s but %s goes on to %.4g s: leave out the frames that have no inputs with --to", log.Path, lasts, run.Name, run.Times[to-1])
	}
	r.note(run.Name, "its inputs are resampled, with the first row of the CSV at the first frame")
	run.Inputs = resample(times, log.run.Inputs, run.Times)
	return nil
}

// resample averages held inputs over each frame's interval, so that their integral is kept.
// Frame times count from the first row.
func resample(times []float64, inputs dataset.Table, frames []float64) dataset.Table {
	out := dataset.Table{Columns: inputs.Columns, Values: make([]float64, len(frames)*inputs.Columns)}
	k := 0 // the row in force
	// Stamps that differ only by rounding are one instant.
	const slack = 1e-9
	for i, start := range frames {
		for k+1 < len(times) && times[k+1]-times[0] <= start+slack {
			k++
		}
		copy(out.Row(i), inputs.Row(k))
		for ; i+1 < len(frames) && k+1 < len(times) && times[k+1]-times[0] < frames[i+1]-slack; k++ {
			share := (frames[i+1] - (times[k+1] - times[0])) / (frames[i+1] - start)
			for j := range out.Columns {
				out.Row(i)[j] += share * (inputs.Row(k + 1)[j] - inputs.Row(k)[j])
			}
		}
	}
	return out
}
