package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/doppel/doppel/internal/experiments"
)

type reproduceCmd struct {
	Experiment string `arg:"" help:"One of ${experiments}."`
	Output     string `short:"o" required:"" placeholder:"DIR" help:"The folder for the tables, the figures and the finished cells. A second run carries on from those."`
	setFlag
	JSON bool `help:"Print the tables as JSON."`
}

func (cmd *reproduceCmd) Run(c *console) error {
	if err := experiments.Check(cmd.Experiment); err != nil {
		return err
	}
	if err := checkOutputDir(cmd.Output); err != nil {
		return err
	}
	progress := newProgress(c)
	report, err := experiments.Run(c.ctx, cmd.Experiment, experiments.Options{Dir: cmd.Output, Sets: cmd.Set, Progress: progress.report})
	progress.close()
	switch {
	case err != nil && c.ctx.Err() != nil:
		return fmt.Errorf("%w: the finished cells are kept, and the same command carries on", errInterrupted)
	case err != nil:
		return err
	}
	c.say("wrote %s.md, with its JSON and figures", filepath.Join(cmd.Output, cmd.Experiment))
	if cmd.JSON {
		return c.printJSON(report)
	}
	_, err = io.WriteString(c.out, report.Markdown())
	return err
}
