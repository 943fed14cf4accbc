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
		for _, part := range r.splitAtPauses(run) {
			if part, err = r.trimStill(part); err != nil {
				return set, report, err
			}
			set.Runs = append(set.Runs, part)
		}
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
	if file.Damage != "" {
		r.note(s.path, "is damaged, and only the frames that decode are read (%s)", file.Damage)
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
