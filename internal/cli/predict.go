package cli

import (
	"errors"
	"fmt"
	"image"
	"iter"
	"strings"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

type predictCmd struct {
	Model     string `arg:"" help:"A model file or a bundled name."`
	Recording string `arg:"" help:"The recording to carry on from."`
	Steps     int    `required:"" placeholder:"N" help:"How many new rows or frames to write."`
	Output    string `short:"o" required:"" placeholder:"OUT" help:"A CSV file; or for frames a folder, a .gif or an .mp4."`
	Drive     string `placeholder:"FILE.csv" help:"The inputs at the new rows, one row for each."`
	dataFlags
}

func (cmd *predictCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	info := model.Info()
	if err := cmd.check(info); err != nil {
		return err
	}
	past, layout, err := cmd.readPast(c, model)
	if err != nil {
		return err
	}
	f := forecast{console: c, rollout: score.NewRollout(model), origin: past.Times[past.Len()-1], interval: info.Interval, steps: cmd.Steps}
	if cmd.Drive != "" {
		if f.drive, err = cmd.readDrive(c, model, layout, &past); err != nil {
			return err
		}
	}
	if err := f.rollout.Start(past); err != nil {
		return fmt.Errorf("%s: %w", cmd.Recording, err)
	}
	if distance := f.rollout.Distance(); distance > 1 {
		c.say("warning: %s ends outside the training range, at distance %.3g where 1 is the edge", cmd.Recording, distance)
	}

	if info.HasFrames() {
		err = recording.WriteFrames(cmd.Output, 1/info.Interval, framesOf(f.rollout.Twin, info, f.run()))
	} else {
		err = layout.WriteCSV(cmd.Output, f.samples(info))
	}
	if err == nil {
		c.say("wrote %s to %s", counted(cmd.Steps, rowNoun(info)), cmd.Output)
	}
	return err
}

func (cmd *predictCmd) check(info learned.Info) error {
	switch {
	case cmd.Steps < 1:
		return fmt.Errorf("--steps is %d: give at least 1", cmd.Steps)
	case !info.HasDynamics():
		return fmt.Errorf("%s has no dynamics, so it can encode and decode but not predict", cmd.Model)
	case len(info.Inputs) > 0 && cmd.Drive == "":
		return fmt.Errorf("%s is driven by %s: give the future values with --drive FILE.csv",
			cmd.Model, strings.Join(columnNames(info.Inputs), ", "))
	case len(info.Inputs) == 0 && cmd.Drive != "":
		return fmt.Errorf("%s has no inputs, so --drive does not apply", cmd.Model)
	}
	return checkObservations(info, cmd.Output, append(filesOf(info, cmd.Recording), cmd.Model, cmd.Drive)...)
}

// readPast reads the run to carry on from. Its last rows are enough, even with no inputs, unless
// the model has quantities that only the inputs reveal.
func (cmd *predictCmd) readPast(c *console, model *learned.Model) (dataset.Run, recording.Layout, error) {
	info, expected := model.Info(), expectedBy(model)
	runs, layout, err := readOneAs(c, expected, model, cmd.Recording, cmd.dataFlags)
	missing, undriven := errors.AsType[recording.MissingInputsError](err)
	if undriven && cmd.Data.Inputs == nil && (info.HasFrames() || info.State == info.Code) {
		expected.Inputs = nil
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
	console *console
	rollout *score.Rollout
	// drive has the inputs at each new row. origin is the time of the recording's last row.
	drive            dataset.Table
	origin, interval float64
	steps            int
}

// run takes each step, and then yields its number from 0.
func (f forecast) run() iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for k := range f.steps {
			err := errors.Join(f.console.ctx.Err(), f.rollout.Advance(f.interval, f.drive.Row(k)))
			if err != nil {
				err = fmt.Errorf("step %d of %d: %w", k+1, f.steps, err)
			}
			if !yield(k, err) || err != nil {
				return
			}
		}
	}
}

func (f forecast) samples(info learned.Info) iter.Seq2[recording.Sample, error] {
	outputs := make([]float64, len(info.Outputs))
	return after(f.run(), func(k int) (recording.Sample, error) {
		sample := recording.Sample{Time: f.origin + float64(k+1)*f.interval, Outputs: outputs, Inputs: f.drive.Row(k)}
		return sample, f.rollout.Output(outputs)
	})
}

// framesOf is the twin's frame after each of its moves.
func framesOf(twin *learned.Twin, info learned.Info, moves iter.Seq2[int, error]) iter.Seq2[*image.RGBA, error] {
	frame := image.NewRGBA(image.Rectangle{Max: info.FrameSize})
	return after(moves, func(int) (*image.RGBA, error) { return frame, twin.OutputFrame(frame) })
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
