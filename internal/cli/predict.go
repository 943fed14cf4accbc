package cli

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

type predictCmd struct {
	Model       string   `arg:"" help:"A model file or a bundled name."`
	Recording   string   `arg:"" help:"The recording to carry on from."`
	Steps       int      `required:"" xor:"when" placeholder:"N" help:"How many new rows or frames to write."`
	At          string   `required:"" xor:"when" placeholder:"TIMES.csv" help:"Forecast at the times in this table's time column, in place of --steps."`
	Output      string   `short:"o" required:"" placeholder:"OUT" help:"A CSV or .npz file; or for frames a folder, a .gif or an .mp4."`
	Drive       string   `placeholder:"FILE.csv" help:"The inputs at the new rows, one row for each; and any parameters that are to change."`
	Band        *float64 `placeholder:"P" help:"Add NAME_low and NAME_high, which hold this share of the measurements, such as 0.9. For frames the band is on the tracked points: boxes, or a table if OUT is a .csv."`
	Extrapolate bool     `help:"Allow inputs far outside those of training, and frames that the model cannot reconstruct."`
	dataFlags
}

func (cmd *predictCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	info := model.Info()
	if err := cmp.Or(checkBand(model, cmd.Model, cmd.Band), cmd.check(info)); err != nil {
		return err
	}
	past, layout, err := cmd.readPast(c, model)
	if err != nil {
		return err
	}
	s, err := cmd.plan(c, model, layout, &past)
	if err != nil {
		return err
	}
	f := &forecast{console: c, info: info, schedule: s, rollout: score.NewRollout(model), watch: score.NewWatch(model), band: newBand(info, cmd.Band)}
	if err := cmd.start(f, model, past); err != nil {
		return fmt.Errorf("%s: %w", cmd.Recording, err)
	}

	err = cmd.write(f, layout)
	if left := f.watch.Departure(); left != nil {
		c.say("warning: the forecast goes outside the training range %v; its distance reaches %.3g, where 1 is the edge", left, float64(left.Distance))
	}
	if err == nil {
		warnOfVerdict(c, cmd.Model, model)
		c.say("wrote %s to %s", words.Count(s.rows, rowNoun(info)), cmd.Output)
	}
	return err
}

// writesPoints reports whether a forecast of frames is to be a table of its keypoints and their band.
func (cmd *predictCmd) writesPoints(info learned.Info) bool {
	return info.HasFrames() && cmd.Band != nil && strings.EqualFold(filepath.Ext(cmd.Output), ".csv")
}

func (cmd *predictCmd) write(f *forecast, layout recording.Layout) (err error) {
	switch {
	case cmd.writesPoints(f.info):
		return f.writePoints(cmd.Output)
	case f.info.HasFrames():
		return layout.WriteFrames(cmd.Output, f.schedule.rate, shownFrom(f.vantage, f.band.drawnOn(framesOf(f.rollout.Twin, f.info, f.run()))))
	case cmd.Band != nil:
		if layout, err = layout.WithBand(); err != nil {
			return err
		}
	}
	return layout.Write(cmd.Output, f.samples())
}

// plan reads when to forecast, and under what inputs. Where past lacks an input, it is given the drive's first.
func (cmd *predictCmd) plan(c *console, model *learned.Model, layout recording.Layout, past *dataset.Run) (s schedule, err error) {
	info, origin := model.Info(), past.Times[past.Len()-1]
	end := recording.End{Layout: layout, Time: origin}
	d, err := cmd.readDrive(c, model, end)
	if err != nil {
		return s, err
	}
	if err := d.takeParameters(info, *past); err != nil {
		return s, err
	}
	switch {
	case cmd.At != "":
		s, err = cmd.scheduleAt(c, model, end, d)
	case cmd.Drive != "":
		first, inputs, err := d.onSteps(c, info, *past, cmd.Steps)
		if err != nil {
			return s, err
		}
		s = evenSchedule(origin, info.Interval, cmd.Steps, first, inputs)
	default:
		s = evenSchedule(origin, info.Interval, cmd.Steps, nil, dataset.Table{})
	}
	if err != nil {
		return s, err
	}
	if n := len(info.Inputs); past.Inputs.Columns < n {
		past.Inputs = dataset.Table{Columns: n, Values: slices.Repeat([]float64{math.NaN()}, n*past.Len())}
	}
	for stop := range s.stops {
		if stop.input != nil || cmd.Drive == "" {
			fillGaps(past.Inputs, stop.input)
			break
		}
	}
	if !cmd.Extrapolate {
		err = cmd.checkInputs(info, *past, d, s)
	}
	return s, err
}

// start puts a forecast at the end of past, unless the model cannot read its frames.
func (cmd *predictCmd) start(f *forecast, model *learned.Model, past dataset.Run) error {
	if err := cmd.findVantage(f, model, past); err != nil {
		return err
	}
	err := score.CheckReadable(model, past)
	if _, unreadable := errors.AsType[score.UnreadableError](err); unreadable {
		if !cmd.Extrapolate {
			return fmt.Errorf("%w; film as in training, train on these frames, or give --extrapolate", err)
		}
		f.console.say("warning: %s: %v", cmd.Recording, err)
	} else if err != nil {
		return err
	}
	return f.rollout.Start(past)
}

func (cmd *predictCmd) check(info learned.Info) error {
	switch drivers, _ := dataset.SplitInputs(info.Inputs); {
	case cmd.Steps < 1 && cmd.At == "":
		return fmt.Errorf("--steps is %d: give at least 1", cmd.Steps)
	case !info.HasDynamics():
		return fmt.Errorf("%s has no dynamics, so it can encode and decode but not predict", cmd.Model)
	case len(drivers) > 0 && cmd.Drive == "":
		return fmt.Errorf("%s is driven by %s: give the future values with --drive FILE.csv",
			cmd.Model, strings.Join(columnNames(drivers), ", "))
	case len(info.Inputs) == 0 && cmd.Drive != "":
		return fmt.Errorf("%s has no inputs, so --drive does not apply", cmd.Model)
	}
	inputs := append(filesOf(info, cmd.Recording), cmd.Model, cmd.Drive, cmd.At)
	if cmd.writesPoints(info) {
		return checkResultFile(cmd.Output, inputs...)
	}
	return checkObservations(info, cmd.Output, inputs...)
}

// readPast reads the run to carry on from. Its last rows are enough, even with no inputs, unless
// the model has quantities that only the inputs reveal, or feed-through.
func (cmd *predictCmd) readPast(c *console, model *learned.Model) (dataset.Run, recording.Layout, error) {
	info, expected := model.Info(), withLooseParameters(model)
	runs, layout, err := readOneAs(c, expected, model, cmd.Recording, cmd.dataFlags)
	missing, undriven := errors.AsType[recording.MissingInputsError](err)
	if undriven && cmd.Data.Inputs == nil && !info.FeedThrough && (info.HasFrames() || !score.HasHiddenState(info)) {
		if expected.Optional == 0 {
			expected.Inputs = nil
		}
		expected.Optional = len(expected.Inputs)
		runs, layout, err = readOneAs(c, expected, model, cmd.Recording, cmd.dataFlags)
	}
	if err != nil {
		return dataset.Run{}, layout, err
	}
	past := runs[len(runs)-1]
	if undriven {
		c.say("warning: the first inputs of %s also stand for the recording's last, since %v", cmd.Drive, missing)
		past = past.Slice(max(0, past.Len()-info.MinHistory), past.Len())
	}
	return past, layout, nil
}

// forecast steps a twin on from the end of a recording.
type forecast struct {
	console  *console
	info     learned.Info
	schedule schedule
	rollout  *score.Rollout
	watch    *score.Watch
	band     band
	// vantage is where frames are drawn from.
	vantage *frame.Vantage
	// time is now on the recording's clock, and elapsed the seconds since its end.
	time, elapsed float64
}

// run goes to each row that is to be written, and then yields its number from 0.
func (f *forecast) run() iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		k := 0
		f.watch.Look(f.rollout, 0, 0)
		for stop := range f.schedule.stops {
			if err := f.moveTo(stop, k+1); err != nil {
				yield(k, fmt.Errorf("step %d of %d: %w", k+1, f.schedule.rows, err))
				return
			}
			if stop.written {
				if !yield(k, nil) {
					return
				}
				k++
			}
		}
	}
}

// moveTo crosses a long gap in pieces, so that it is watched and can be interrupted.
func (f *forecast) moveTo(stop stop, step int) error {
	const stepsUnwatched = 16
	pieces := max(1, math.Ceil(stop.dt/max(f.info.Interval, stepsUnwatched*f.info.MaxStep)))
	for left := pieces; left > 0; left-- {
		var input []float64
		if left == 1 {
			input = stop.input
		}
		if err := errors.Join(f.console.ctx.Err(), f.rollout.Advance(stop.dt/pieces, input)); err != nil {
			return err
		}
		if err := f.band.update(f.rollout.Twin); err != nil {
			return err
		}
		f.elapsed += stop.dt / pieces
		f.watch.Look(f.rollout, step, f.elapsed)
	}
	f.time = stop.time
	return nil
}

func (f *forecast) samples() iter.Seq2[recording.Sample, error] {
	outputs := make([]float64, f.info.OutputLen)
	return after(f.run(), func(int) (recording.Sample, error) {
		return recording.Sample{Time: f.time, Outputs: outputs, Inputs: f.rollout.Input, Low: f.band.low, High: f.band.high}, f.rollout.Output(outputs)
	})
}

// framesOf is the twin's frame after each of its moves.
func framesOf(twin *learned.Twin, info learned.Info, moves iter.Seq2[int, error]) iter.Seq2[*image.RGBA, error] {
	img := image.NewRGBA(image.Rectangle{Max: info.FrameSize})
	return after(moves, func(int) (*image.RGBA, error) { return img, twin.OutputFrame(img) })
}

// after yields what look sees after each of a twin's moves, up to the first error.
func after[T any](moves iter.Seq2[int, error], look func(move int) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for k, err := range moves {
			var seen T
			if err == nil {
				if seen, err = look(k); err != nil {
					err = fmt.Errorf("step %d: %w", k+1, err)
				}
			}
			if !yield(seen, err) || err != nil {
				return
			}
		}
	}
}
