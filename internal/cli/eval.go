package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

type evalCmd struct {
	Model      string   `arg:"" help:"A model file or a bundled name."`
	Recordings []string `arg:"" optional:"" name:"recording" help:"Recordings that the model has not seen (default: its own held-out data)."`
	Output     string   `short:"o" placeholder:"DIR" help:"Draw the forecasts, their errors and the latent path here."`
	History    int      `placeholder:"N" help:"Rows or frames that each forecast starts from."`
	Epsilon    float64  `placeholder:"MSE" help:"The error at which a forecast is no longer valid (default: a third of the mean's; for a table, of its variance in training)."`
	Band       *float64 `placeholder:"P" help:"Score the band that should hold this share of the measurements (default: 0.9)."`
	Slice      string   `placeholder:"I,:,:" help:"With -o: the plane of a 3-D field to draw, as NumPy indexes it (default: the middle of the shortest axis)."`
	JSON       bool     `help:"Print the scores as JSON."`
	dataFlags
}

func (cmd *evalCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	if err := checkBand(model, cmd.Model, cmd.Band); err != nil {
		return err
	}
	if cmd.Slice != "" && cmd.Output == "" {
		return errors.New("--slice says what to draw: add -o DIR")
	}
	fields, err := newFieldFigures(model, cmd.Slice)
	if err != nil {
		return err
	}
	if len(cmd.Recordings) == 0 && cmd.dataFlags.given() {
		return errors.New("name the recordings that the flags are for: with none, eval reads the held-out data as train did")
	}
	var test heldOut
	if len(cmd.Recordings) > 0 {
		set, report, err := readFor(model, cmd.Recordings, cmd.dataFlags)
		if err != nil {
			return err
		}
		c.sayLines(report.Lines)
		test = heldOut{set: set, what: "the given recordings"}
	} else if test, err = ownHeldOut(c, model); errors.Is(err, errInterrupted) {
		return err
	} else if err != nil {
		return cmd.showStored(c, model, err)
	}
	contest, err := train.ContestOf(model)
	if err != nil {
		return err
	}
	refitted := test.validation && contest != nil && contest.Refitted
	if refitted && !cmd.needsForecasts() {
		return cmd.showStored(c, model, errors.New("the model was fitted to them after it was scored"))
	} else if refitted {
		test = test.as(afterRefit)
	}
	if cmd.Output != "" {
		if err := checkOutputDir(cmd.Output, cmd.Recordings...); err != nil {
			return err
		}
	}

	report, err := cmd.evaluate(c, model, test)
	if err != nil {
		return err
	}
	if len(cmd.Recordings) > 0 {
		if report.TrainedOn, err = score.TrainedOn(c.ctx, model, test.set); err != nil {
			return err
		}
	} else if refitted {
		report.TrainedOn = 1
	}
	if err := cmd.print(c, report); err != nil {
		return err
	}
	if cmd.Output != "" {
		if err := drawEvaluation(c, cmd.Output, model, test.set, report, fields); err != nil {
			return err
		}
		c.say("drew the figures in %s", cmd.Output)
	}
	if len(report.Stopped) > 0 {
		return errors.New(report.Stopped[0].String())
	}
	return nil
}

// ownHeldOut makes again the data that train scored model on.
func ownHeldOut(c *console, model *learned.Model) (heldOut, error) {
	s, err := storedScenario(model)
	if err != nil {
		return heldOut{}, err
	}
	if s == nil {
		return heldOut{}, errors.New("it carries no scenario")
	}
	test, err := heldOutOf(c, s, s.Split)
	if test = test.keeping(model.Info().Inputs); err == nil && !sameColumns(model.Info(), test.set) {
		err = errors.New("its recordings have other columns now")
	}
	return test.withLeadIn(model), err
}

func sameColumns(info learned.Info, set dataset.Set) bool {
	sameName := func(a, b dataset.Column) bool { return a.Name == b.Name }
	return slices.EqualFunc(info.Outputs, set.Outputs, sameName) && slices.EqualFunc(info.Inputs, set.Inputs, sameName) &&
		slices.EqualFunc(info.Fields, set.Fields, dataset.Field.Equal)
}

func (cmd *evalCmd) evaluate(c *console, model *learned.Model, test heldOut) (*score.Report, error) {
	model, err := train.Migrate(model)
	if err != nil {
		return nil, err
	}
	options := test.options(model.Info())
	options.History, options.Epsilon = cmp.Or(cmd.History, options.History), cmp.Or(cmd.Epsilon, options.Epsilon)
	options.Band = *cmp.Or(cmd.Band, &options.Band)
	report, err := score.Evaluate(c.ctx, model, test.set, options)
	if errors.Is(err, score.ErrNoBaselines) {
		c.say("the model carries no mean of its training data, so that of the data being scored stands in, which flatters that baseline")
		if model, err = score.WithBaselines(c.ctx, model, dataset.Split{Train: test.set}); err != nil {
			return nil, err
		}
		report, err = score.Evaluate(c.ctx, model, test.set, options)
	}
	if err != nil {
		return nil, err
	}
	if err := report.Camera.Check(); err != nil {
		return nil, fmt.Errorf("in %s, %w", test.what, err)
	}
	report.Data = test.what
	return report, nil
}

// needsForecasts reports whether the flags ask for more than the stored scores have.
func (cmd *evalCmd) needsForecasts() bool {
	return cmd.Output != "" || cmd.History != 0 || cmd.Epsilon != 0 || cmd.Band != nil
}

// showStored prints the scores from training, where cause keeps them from being measured again.
func (cmd *evalCmd) showStored(c *console, model *learned.Model, cause error) error {
	report, err := score.StoredReport(model)
	if err != nil {
		return err
	}
	if report == nil || cmd.needsForecasts() {
		return fmt.Errorf("name recordings to score %s on, since its held-out data cannot be made again: %w", cmd.Model, cause)
	}
	c.say("these are the scores stored at training, since the held-out data cannot be made again: %v", cause)
	report.Data += " (stored scores)"
	return cmd.print(c, report)
}

func (cmd *evalCmd) print(c *console, report *score.Report) error {
	defer warnOf(c, report)
	if cmd.JSON {
		return c.printJSON(report)
	}
	return printReport(c.out, report)
}
