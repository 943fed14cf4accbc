package recording

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doppel/doppel/internal/recording/video"
	"github.com/doppel/doppel/learned/dataset"
)

// readClips reads videos and image folders as runs of one size.
func (r *reader) readClips(sources []source) (set dataset.Set, report Report, err error) {
	if r.model != nil {
		set.Inputs = slices.Clone(r.model.Inputs)
	}
	for _, s := range sources {
		run, err := r.readClip(s, &set)
		if err != nil {
			return set, report, err
		}
		if len(set.Runs) > 0 {
			if a, b := run.Frames.Size(), set.Runs[0].Frames.Size(); a != b {
				return set, report, fmt.Errorf("%s is %d×%d, but %s is %d×%d: recordings must be of one size", s.path, a.X, a.Y, sources[0].path, b.X, b.Y)
			}
		}
		set.Runs = append(set.Runs, r.splitAtPauses(run)...)
	}
	size := set.Runs[0].Frames.Size()
	report.Lines = []string{summary(set, sources[0].path, len(sources), "frame") + fmt.Sprintf(", %d×%d", size.X, size.Y)}
	if len(set.Inputs) > 0 {
		report.Lines = append(report.Lines, "  inputs: "+listNames(namesOf(set.Inputs)))
	}
	return set, report, nil
}

// readClip reads one recording. The first with inputs names those of set.
func (r *reader) readClip(s source, set *dataset.Set) (dataset.Run, error) {
	run := dataset.Run{Name: s.path}
	log, err := r.readSidecar(s, set)
	if err != nil {
		return run, err
	}
	if s.kind == videoSource {
		run.Frames, run.Times, err = r.openVideo(s)
	} else {
		run.Frames, run.Times, err = r.openImages(s, log)
	}
	if err != nil {
		return run, err
	}
	from, to, err := r.bounds(s.path, run.Len())
	if err != nil {
		return run, err
	}
	if log != nil {
		if err := r.attach(&run, log, to); err != nil {
			return run, err
		}
	}
	if r.Unordered {
		run.Times = nil
	}
	if to-from < run.Len() {
		run = run.Slice(from, to)
	}
	return run, nil
}

func (r *reader) openVideo(s source) (dataset.Frames, []float64, error) {
	file, err := video.Open(s.path)
	if err != nil {
		return nil, nil, err
	}
	times := slices.Clone(file.Times())
	if interval := (dataset.Set{Runs: []dataset.Run{{Times: times}}}).Interval(); r.Rate > 0 && interval > 0 {
		// Slow motion is stored at another rate than it was filmed at. Dropped frames stay dropped.
		for i := range times {
			times[i] /= interval * r.Rate
		}
	}
	return file, times, nil
}

func (r *reader) openImages(s source, log *table) (dataset.Frames, []float64, error) {
	names := slices.Clone(s.images)
	if r.needsTimes() {
		var err error
		if names, err = video.Series(s.path, names); err != nil {
			return nil, nil, err
		}
	} else {
		slices.SortFunc(names, video.CompareNames)
	}
	if stray := len(s.images) - len(names); stray > 0 {
		r.note(s.path, "left out %s not named like the frames", plural(stray, "image"))
	}
	folder, err := video.OpenFolder(s.path, names)
	if err != nil {
		return nil, nil, err
	}
	rate := r.untimedRate()
	switch logged := log != nil && log.time >= 0; {
	case r.Rate > 0 || !r.needsTimes() || logged && log.rows() == len(names):
	case rate == 0 && logged && len(log.inputs) > 0:
		return nil, nil, fmt.Errorf("%s has %d frames but %s has %d rows: give the frames' --rate", s.path, len(names), log.Path, log.rows())
	case rate == 0:
		r.note(s.path, "has no times, so its frames are taken as %d a second (--rate gives the true number)", video.NominalRate)
	}
	times := make([]float64, len(names))
	slots := folder.Slots()
	for i, slot := range slots {
		times[i] = float64(slot) / cmp.Or(rate, video.NominalRate)
	}
	if missing := slots[len(slots)-1] + 1 - len(slots); missing > 0 && r.needsTimes() {
		r.note(s.path, "its numbering shows %s", plural(missing, "dropped frame"))
	}
	return folder, times, nil
}

// readSidecar reads the times and inputs beside a clip. It is nil where there are none.
func (r *reader) readSidecar(s source, set *dataset.Set) (*table, error) {
	needed := len(r.Inputs) > 0 || len(set.Inputs) > 0
	if s.sidecar == "" && needed {
		return nil, fmt.Errorf("%s has no CSV of the same name beside it, to take the inputs from", s.path)
	}
	if s.sidecar == "" || !r.needsTimes() {
		return nil, nil
	}
	t, err := r.open(s.sidecar)
	if err == nil {
		t.time, err = r.findTime(t)
	}
	if err != nil || !needed && t.time < 0 {
		return nil, err
	}
	if err := r.load(t, 0, 0); err != nil {
		return nil, err
	}
	if first, err := r.holdInputs(t); err != nil || first > 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s: the first row has a gap in its inputs", t.Path))
	}
	if r.model != nil {
		return t, nil
	}
	if set.Inputs == nil {
		set.Inputs = columnsNamed(t.names(t.inputs))
	}
	return t, t.arrange(&t.inputs, &t.run.Inputs, set.Inputs, t)
}

func (t *table) rows() int { return max(len(t.run.Times), t.run.Inputs.Len(), t.run.Outputs.Len()) }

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
