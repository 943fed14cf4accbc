package recording

import (
	"cmp"
	"fmt"
	"image"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/recording/video"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// readClips reads videos and image folders as runs of one size.
func (r *reader) readClips(sources []source) (set dataset.Set, report Report, err error) {
	if r.model != nil {
		set.Inputs = slices.Clone(r.model.Inputs)
	}
	var runs []dataset.Run
	var folders []*video.Folder
	for _, s := range sources {
		c, err := r.readClip(s, &set)
		if err != nil {
			return set, report, err
		}
		runs = append(runs, c.runs()...)
		if a, b := c.Frames.Size(), runs[0].Frames.Size(); a != b {
			return set, report, fmt.Errorf("%s is %d×%d, but %s is %d×%d: recordings must be of one size", s.path, a.X, a.Y, sources[0].path, b.X, b.Y)
		}
		report.Layout.colour = c.colour()
		if c.folder != nil {
			folders = append(folders, c.folder)
		}
	}
	r.shareBits(sources[0].path, folders)
	for _, run := range runs {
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

// shareBits gives all folders of 16-bit grey one scale, so that a dim recording stays dim.
func (r *reader) shareBits(path string, folders []*video.Folder) {
	bits := 0
	for _, folder := range folders {
		bits = max(bits, folder.Bits)
	}
	for _, folder := range folders {
		folder.Bits = bits
	}
	if bits == 12 {
		r.note(path, "its 16-bit images use only 12 bits, so 4095 is white")
	}
}

// clip is a whole video or folder, with what is to be read of it.
type clip struct {
	dataset.Run
	file   *video.File   // or else
	folder *video.Folder // holds the frames
	// kept are the frames to read, and restarts those that begin a new run.
	kept, restarts []int
}

func (c *clip) colour() video.Colour {
	if c.file == nil {
		return video.FullColour
	}
	return c.file.Colour()
}

// readClip reads one recording. The first with inputs names those of set.
func (r *reader) readClip(s source, set *dataset.Set) (*clip, error) {
	log, err := r.readSidecar(s, set)
	if err != nil {
		return nil, err
	}
	c, open := &clip{Run: dataset.Run{Name: s.path}}, r.openImages
	if s.kind == videoSource {
		open = r.openVideo
	}
	if err := open(c, s, log); err != nil {
		return nil, err
	}
	from, to, err := r.bounds(s.path, c.Len())
	if err != nil {
		return nil, err
	}
	if log != nil {
		if err := r.attach(&c.Run, log, to); err != nil {
			return nil, err
		}
	}
	if r.Unordered {
		c.Times, c.restarts = nil, nil
	}
	return c, r.keepReadable(c, from, to)
}

func (r *reader) openVideo(c *clip, s source, log *table) (err error) {
	if c.file, err = video.Open(s.path); err != nil {
		return err
	}
	if c.file.Streams > 1 {
		r.note(s.path, "has %d video streams, and only the first is read", c.file.Streams)
	}
	c.Frames = c.file
	return r.setTimes(c, c.file.Timing, "its time stamps show", log)
}

func (r *reader) openImages(c *clip, s source, log *table) (err error) {
	series := video.Series{Names: slices.SortedFunc(slices.Values(s.images), video.CompareNames)}
	series.Times = evenTimes(0, len(s.images), 1)
	if r.needsTimes() {
		if series, err = video.FindSeries(s.path, s.images); err != nil {
			return err
		}
	}
	if stray := len(s.images) - len(series.Names); stray > 0 {
		r.note(s.path, "left out %s not named like the frames", words.Count(stray, "image"))
	}
	if err := r.countOtherFiles(s.path); err != nil {
		return err
	}
	// Beside a CSV, --time-unit is that of its time column.
	if r.TimeUnit != "" && s.sidecar == "" && r.needsTimes() {
		series.Unit, series.Reading = r.TimeUnit, "times in "+r.TimeUnit
	}
	if series.Reading != "" {
		r.note(s.path, "its names are read as %s: %v", series.Reading, series)
	}
	if c.folder, err = video.OpenFolder(s.path, series.Names); err != nil {
		return err
	}
	if c.folder.Turned() {
		r.note(s.path, "its images are turned upright by their EXIF orientation")
	}
	if c.folder.Tilted > 0 {
		r.note(s.path, "the EXIF orientation of %s is overruled, since the camera did not turn", words.Count(c.folder.Tilted, "image"))
	}
	c.Frames = c.folder
	return r.setTimes(c, series.Timing, "its numbering shows", log)
}

// countOtherFiles reports what a folder of frames holds that is no image. It may be frames of another type.
func (r *reader) countOtherFiles(dir string) error {
	entries, err := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return video.IsImage(e.Name()) || strings.HasPrefix(e.Name(), ".") })
	if len(entries) > 0 {
		r.note(dir, "left out %s, such as %s", words.Count(len(entries), "other file"), entries[0].Name())
	}
	return err
}

// setTimes gives c its times in seconds. evidence says where the timing is from.
func (r *reader) setTimes(c *clip, timing video.Timing, evidence string, log *table) error {
	c.Times, c.restarts = slices.Clone(timing.Times), timing.Restarts
	unit, timed := sheet.ParseUnit(timing.Unit)
	rate, logged := r.untimedRate(), log != nil && log.time >= 0
	switch {
	case timed || r.Rate > 0 || !r.needsTimes() || logged && log.rows() == c.Len():
	case rate == 0 && logged && len(log.inputs) > 0:
		return fmt.Errorf("%s has %d frames but %s has %d rows: give the frames' --rate", c.Name, c.Len(), log.Path, log.rows())
	case rate == 0:
		r.note(c.Name, "has no times, so its frames are taken as %d a second (--rate gives the true number)", video.NominalRate)
	}
	if interval := (dataset.Set{Runs: []dataset.Run{{Times: c.Times}}}).Interval(); interval > 0 && (r.Rate > 0 || !timed) {
		// Slow motion is stored at another rate than it was filmed at. Dropped frames stay dropped.
		unit = sheet.Unit{Seconds: 1, Count: interval * cmp.Or(rate, video.NominalRate)}
	}
	for i := 1; i < len(c.Times); i++ {
		c.Times[i] = c.Times[i] * unit.Seconds / unit.Count
	}
	if !r.needsTimes() {
		return nil
	}
	if timing.Dropped > 0 {
		r.note(c.Name, "%s %s", evidence, words.Count(timing.Dropped, "dropped frame"))
	}
	if len(timing.Restarts) > 0 {
		r.note(c.Name, "%s %s, and nothing steps from one into the next", evidence, words.Count(len(timing.Restarts)+1, "run"))
	}
	if len(timing.Mended) > 0 {
		r.note(c.Name, "interpolated %s, repeated or out of order", words.Count(len(timing.Mended), "time stamp"))
	}
	return nil
}

// keepReadable chooses the frames from from up to to that give a picture, and counts the others.
func (r *reader) keepReadable(c *clip, from, to int) error {
	// Training decodes every frame anyway, and must not find a bad one when it is half done.
	if c.file != nil && r.model == nil {
		if err := c.file.Check(from, to); err != nil {
			return err
		}
	}
	var bad []int
	if c.file != nil {
		bad = c.file.Spoilt
	} else {
		bad = c.folder.Unreadable
	}
	c.kept = slices.DeleteFunc(dataset.Range(from, to), func(i int) bool {
		_, found := slices.BinarySearch(bad, i)
		return found
	})
	switch lost := to - from - len(c.kept); {
	case len(c.kept) == 0:
		return fmt.Errorf("%s is damaged: none of frames %d to %d can be decoded", c.Name, from, to-1)
	case c.folder != nil && lost > 0:
		r.note(c.Name, "left out %s (%v)", words.Count(lost, "damaged image"), c.folder.Damage)
	case c.file != nil && lost+c.file.Lost > 0:
		r.note(c.Name, "is damaged: left out %s (%s)", words.Count(lost+c.file.Lost, "frame"), cmp.Or(c.file.Damage, "no cause is given"))
	case c.file != nil && c.file.Damage != "":
		r.note(c.Name, "is damaged, and only the frames that decode are read (%s)", c.file.Damage)
	}
	return nil
}

// runs are the kept frames, cut at each restart.
func (c *clip) runs() (runs []dataset.Run) {
	rest := c.kept
	for _, end := range slices.Concat(c.restarts, []int{c.Len()}) {
		if n, _ := slices.BinarySearch(rest, end); n > 0 {
			runs, rest = append(runs, pickFrames(c.Run, rest[:n])), rest[n:]
		}
	}
	return runs
}

// pickFrames is the run of some frames, whose indices increase.
func pickFrames(run dataset.Run, indices []int) dataset.Run {
	if from, to := indices[0], indices[len(indices)-1]+1; to-from == len(indices) {
		return run.Slice(from, to)
	}
	part := dataset.Run{Name: run.Name, Frames: pickedFrames{run.Frames, indices}, Inputs: dataset.Table{Columns: run.Inputs.Columns}}
	for _, i := range indices {
		if run.Times != nil {
			part.Times = append(part.Times, run.Times[i])
		}
		part.Inputs.Values = append(part.Inputs.Values, run.Inputs.Row(i)...)
	}
	return part
}

type pickedFrames struct {
	dataset.Frames
	picked []int
}

func (f pickedFrames) Len() int { return len(f.picked) }

func (f pickedFrames) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	own := make([]int, len(indices))
	for k, i := range indices {
		if own[k] = -1; i >= 0 && i < len(f.picked) {
			own[k] = f.picked[i]
		}
	}
	return f.Frames.Read(own)
}
