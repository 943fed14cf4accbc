package cli

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

type trackCmd struct {
	Model      string    `arg:"" help:"A model of frames: a file or a bundled name."`
	Recordings []string  `arg:"" name:"video" help:"Videos or folders of images."`
	Output     string    `short:"o" required:"" placeholder:"TRACKS.csv" help:"Gets the time in seconds, and x0, y0 and so on for each point; and the run, if there are several."`
	Scale      *float64  `placeholder:"METRES_PER_PIXEL" help:"Write metres in place of pixels."`
	Origin     []float64 `placeholder:"X,Y" help:"The place, in pixels, to measure from (default: the top left corner). y runs downwards."`
	dataFlags
}

func (cmd *trackCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	info := model.Info()
	if err := cmd.check(info); err != nil {
		return err
	}
	// A place is measured from its frame alone, so it needs no inputs.
	expected := expectedBy(model)
	expected.Inputs, expected.InputRanges = nil, nil
	set, report, err := readAs(expected, model, cmd.Recordings, cmd.dataFlags)
	if err != nil {
		return err
	}
	c.sayLines(report.Lines)
	runs, t := set.Runs, newTracker(model)
	if err := t.findBlobs(c, slices.MaxFunc(runs, func(a, b dataset.Run) int { return a.Len() - b.Len() })); err != nil {
		return err
	}
	header := pointNames(info.Keypoints)
	if runs[0].Times != nil {
		header = slices.Insert(header, 0, scenario.TimeName)
	}
	if len(runs) > 1 {
		header = slices.Insert(header, 0, "run")
	}
	err = recording.WriteCSV(cmd.Output, header, func(yield func([]float64, error) bool) {
		for r, run := range runs {
			var number []float64
			if len(runs) > 1 {
				number = []float64{float64(r + 1)}
			}
			i, before := 0, t.seen
			for img, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
				if err = errors.Join(err, c.ctx.Err()); err == nil {
					err = t.measure(img)
				}
				if !yield(cmd.row(slices.Concat(number, timeCell(run.Times, i)), t.points), err) || err != nil {
					return
				}
				i++
			}
			if err := (frame.Movement{Frames: run.Len(), Lost: t.seen.Lost - before.Lost}).Check(); err != nil {
				yield(nil, fmt.Errorf("%s: %w", run.Name, err))
				return
			}
		}
	})
	if err != nil {
		return err
	}
	if t.report(c); len(runs) > 1 {
		c.say("the runs are numbered in order, from 1 for %s to %d for %s", runs[0].Name, len(runs), runs[len(runs)-1].Name)
	}
	c.say("wrote %s in %s to %s", words.Count(info.Keypoints, "point"), words.Count(t.seen.Frames, "frame"), cmd.Output)
	return nil
}

func (cmd *trackCmd) check(info learned.Info) error {
	switch {
	case !info.HasFrames():
		return fmt.Errorf("%s is not a model of frames, so it has no points to track", cmd.Model)
	case info.Keypoints == 0:
		return fmt.Errorf("%s sees its frames as a whole, and has no points to track: train with --set model.encoder=cpae", cmd.Model)
	case cmd.Scale != nil && !(*cmd.Scale > 0 && *cmd.Scale < math.MaxFloat32):
		return fmt.Errorf("--scale is %v: give the metres that a pixel spans", *cmd.Scale)
	case cmd.Origin != nil && (len(cmd.Origin) != 2 || !(math.Hypot(cmd.Origin[0], cmd.Origin[1]) < math.MaxFloat32)):
		return fmt.Errorf("--origin is %v: give X,Y in pixels", cmd.Origin)
	}
	inputs := []string{cmd.Model}
	for _, path := range cmd.Recordings {
		inputs = append(inputs, filesOf(info, path)...)
	}
	return checkResultFile(cmd.Output, inputs...)
}

// row adds points to a row, in the unit and from the origin that were asked for.
func (cmd *trackCmd) row(row []float64, points []complex128) []float64 {
	scale, origin := 1.0, complex128(0)
	if cmd.Scale != nil {
		scale = *cmd.Scale
	}
	if cmd.Origin != nil {
		origin = complex(cmd.Origin[0], cmd.Origin[1])
	}
	for _, point := range points {
		row = append(row, scale*real(point-origin), scale*imag(point-origin))
	}
	return row
}

// pointNames are the columns of a number of points.
func pointNames(points int) (names []string) {
	for i := range points {
		names = append(names, fmt.Sprint("x", i), fmt.Sprint("y", i))
	}
	return names
}

// tracker measures a model's keypoints in frames. It takes one that lies on a blob to the blob's centre.
type tracker struct {
	model *learned.Model
	twin  *learned.Twin
	// state begins with a frame's code, and places has x and y of its keypoints.
	state, code, places []float64
	// points are those of the last frame, as x + iy. They are NaN if that was lost.
	points []complex128
	// blobs is nil for a point that lies on none, and hidden counts the frames in which each was not seen whole.
	blobs  []*frame.Blob
	hidden []int
	seen   frame.Movement
}

func newTracker(model *learned.Model) *tracker {
	info := model.Info()
	state, n := make([]float64, info.State), info.Keypoints
	return &tracker{model, model.NewTwin(), state, state[:info.Code], make([]float64, 2*n), make([]complex128, n), make([]*frame.Blob, n), make([]int, n), frame.Movement{}}
}

// place sets the points to the keypoints of a steady frame.
func (t *tracker) place(steady frame.Steady) error {
	if err := t.twin.EmbedFrame(t.code, steady); err != nil {
		return err
	}
	if err := errors.Join(t.twin.SetState(t.state), t.twin.Keypoints(t.places)); err != nil {
		return err
	}
	for k := range t.points {
		t.points[k] = complex(t.places[2*k], t.places[2*k+1])
	}
	return nil
}

// findBlobs looks under each keypoint in some frames from all through a run.
func (t *tracker) findBlobs(c *console, run dataset.Run) error {
	const samples = 15
	var indices []int
	for k := range samples {
		// Uneven spacing keeps a swing from being seen at one phase throughout.
		_, jitter := math.Modf(float64(k*k) * math.Phi)
		indices = append(indices, int((float64(k)+jitter)*float64(run.Len())/samples))
	}
	var frames heldFrames
	paths := make([][]complex128, len(t.points))
	for img, err := range t.model.Steadied(run.Frames).Read(slices.Compact(indices)) {
		if err = errors.Join(err, c.ctx.Err()); err == nil {
			err = t.place(frame.Steady{RGBA: img})
		}
		if err != nil {
			return err
		}
		frames = frames.push(img, samples)
		for k, point := range t.points {
			paths[k] = append(paths[k], point)
		}
	}
	background := t.model.Background()
	for k, path := range paths {
		t.blobs[k] = frame.FindBlob(background, frames, path)
	}
	return nil
}

// measure sets the points to those of a frame.
func (t *tracker) measure(img *image.RGBA) error {
	steady, movement, err := t.twin.SteadyFrame(img)
	if t.seen.Add(movement); err == nil {
		err = t.place(steady)
	}
	if err != nil {
		return err
	}
	for k, blob := range t.blobs {
		whole := true
		if movement.Lost > 0 {
			t.points[k] = complex(math.NaN(), math.NaN())
		} else if blob != nil {
			t.points[k], whole = blob.Centre(steady.RGBA, t.points[k])
		}
		if !whole {
			t.hidden[k]++
		}
	}
	return nil
}

// report says what each point is, and what was undone.
func (t *tracker) report(c *console) {
	sayMovement(c, t.seen)
	for k, blob := range t.blobs {
		switch {
		case blob == nil:
			c.say("point %d is where the model puts it, since it lies on nothing with a centre", k)
		case t.hidden[k] > 0:
			c.say("point %d is the centre of a thing about %.0f pixels across; in %s that is not seen whole, and the point is where the model puts it", k, blob.Width(), words.Count(t.hidden[k], "frame"))
		default:
			c.say("point %d is the centre of a thing about %.0f pixels across", k, blob.Width())
		}
	}
}
