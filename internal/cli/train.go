package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

const modelExtension = ".doppel"

type trainCmd struct {
	Sources []string `arg:"" name:"scenario|recording" help:"A scenario file or bundled name; or CSV files, videos and folders of images."`
	Output  string   `short:"o" placeholder:"MODEL" help:"The model file to write (default: NAME.doppel, after the source)."`
	setFlag
	Seed   *int   `placeholder:"N" help:"Decides every random choice of training (default 0)."`
	Device string `placeholder:"auto|cpu|cuda" help:"Where to train (default auto)."`
	Region string `placeholder:"X,Y,W,H" help:"The box of a video, in pixels, that holds the subject (default: what moves predictably)."`
	Resume bool   `help:"Carry on a training that was interrupted or killed."`
	Watch  bool   `help:"Show the twin in the viewer as it learns."`
	JSON   bool   `help:"Print the result as JSON."`
	dataFlags
}

// trainResult is what train --json prints.
type trainResult struct {
	// Status is "trained", "interrupted" or "failed".
	Status string `json:"status"`
	// Model is the file that was written, which is beside the one asked for if that was kept.
	Model   string         `json:"model"`
	Seed    int            `json:"seed"`
	Set     []string       `json:"set,omitempty"`
	Seconds float64        `json:"seconds"`
	Contest *train.Contest `json:"contest"`
	Scores  *score.Report  `json:"scores"`
	Verdict *score.Verdict `json:"verdict"`
}

func (cmd *trainCmd) Run(c *console) error {
	if cmd.Watch {
		return cmd.watch(c)
	}
	return cmd.train(c, func(*scenario.Scenario) {})
}

// train does the whole job. It shows the scenario to prepare before any data are read.
func (cmd *trainCmd) train(c *console, prepare func(*scenario.Scenario)) error {
	began := time.Now()
	s, err := cmd.scenario()
	if err != nil {
		return err
	}
	path := cmd.modelPath()
	if err := checkModelPath(path, s.Recordings()); err != nil {
		return err
	}
	s.Train.Journal, s.Train.Resume = path+".journal", cmd.Resume
	if _, err := os.Stat(s.Train.Journal); cmd.Resume && errors.Is(err, fs.ErrNotExist) {
		c.say("there is no %s to resume from, so training starts afresh", s.Train.Journal)
		s.Train.Resume = false
	}
	progress := newProgress(c)
	var t trained
	s.Train.Progress, s.Train.Baseline = progress.report, true
	s.Train.BeforeRefit = func(model *learned.Model) { t.beforeRefit = model }
	prepare(s)

	if err := s.ReadCloud(); err != nil {
		return err
	}
	data, err := unlessInterrupted(c, s.Split)
	if err != nil {
		return err
	}
	c.sayLines(s.Report.Lines)
	test, err := heldOutOf(c, s, func() (dataset.Split, error) { return data, nil })
	if err != nil {
		return err
	}
	c.sayLines(s.TestReport.Lines)
	model, err := train.Fit(c.ctx, data, s.Model, s.Train)
	done := progress.close()
	interrupted := err != nil && c.ctx.Err() != nil
	if model == nil && interrupted {
		return fmt.Errorf("%w before there was a model to keep: add --resume to carry on", errInterrupted)
	}
	if err != nil && !interrupted {
		return err
	}

	// From here on the work is short, and only a second Ctrl-C should lose the model.
	t.model, t.interrupted, t.done = model.WithNote(scenarioNote, s.Text()), interrupted, done
	contest, err := train.ContestOf(model)
	if err != nil {
		return t.rescue(path, err)
	}
	data, test = data.Keeping(model.Info().Inputs), test.keeping(model.Info().Inputs)
	c.say("scoring on %s", test.what)
	if err := t.assess(context.WithoutCancel(c.ctx), data, test); err != nil {
		return t.rescue(path, err)
	}
	saved, err := t.save(path)
	if err != nil {
		return err
	}
	if !interrupted {
		if err := os.Remove(s.Train.Journal); err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.say("%v", err)
		}
	}
	result := trainResult{t.status(), saved, s.Train.Seed, cmd.Set, time.Since(began).Seconds(), contest, t.report, t.verdict}
	if cmd.JSON {
		err = c.printJSON(result)
	} else if err = printContest(c.out, contest); err == nil {
		err = printReport(c.out, t.report)
	}
	warnOf(c, t.report)
	for _, warning := range t.verdict.Warnings {
		c.say("warning: %s", warning)
	}
	if err == nil {
		err = t.outcome(saved)
	}
	if err == nil {
		c.say("wrote %s in %v", saved, time.Since(began).Round(time.Second))
	}
	return err
}

// namesScenario tells a scenario from recordings. A bare name that is no file can only be a bundled one.
func namesScenario(source string) bool {
	_, err := os.Stat(source)
	return isScenarioFile(source) || err != nil && filepath.Ext(source) == "" && filepath.Base(source) == source
}

// scenario is the one named, or that of the recordings named, with the flags laid over it.
func (cmd *trainCmd) scenario() (*scenario.Scenario, error) {
	sets := slices.Clone(cmd.Set)
	if cmd.Seed != nil {
		sets = append(sets, fmt.Sprintf("train.seed=%d", *cmd.Seed))
	}
	if cmd.Device != "" {
		sets = append(sets, "train.device="+cmd.Device)
	}
	if cmd.Region != "" {
		sets = append(sets, "model.region="+cmd.Region)
	}
	if err := cmd.Data.Check(); err != nil {
		return nil, err
	}
	if len(cmd.Sources) > 1 && slices.ContainsFunc(cmd.Sources, isScenarioFile) {
		return nil, errors.New("give one scenario, or recordings, but not both")
	}
	if len(cmd.Sources) > 1 || !namesScenario(cmd.Sources[0]) {
		return scenario.ForRecordings(cmd.Sources, cmd.Data, sets)
	}
	s, err := scenario.Load(cmd.Sources[0], sets)
	if err != nil || !cmd.dataFlags.given() {
		return s, err
	}
	if s.Data == nil {
		return nil, fmt.Errorf("%s is simulated, so the flags for reading recordings do not apply: change it with --set", s.Name)
	}
	// Marshalling leaves out the flags that were not given.
	given, err := toml.Marshal(cmd.Data)
	if err != nil {
		return nil, err
	}
	return s, toml.Unmarshal(given, s.Data)
}

// modelPath is by default named after a lone source, or after the folder of the first of many.
func (cmd *trainCmd) modelPath() string {
	if cmd.Output != "" {
		return cmd.Output
	}
	source, _ := filepath.Abs(cmd.Sources[0])
	if len(cmd.Sources) > 1 {
		source = filepath.Dir(source)
	}
	name := withoutExtension(filepath.Base(source))
	if name == "" || name == string(filepath.Separator) {
		name = "model"
	}
	return name + modelExtension
}
