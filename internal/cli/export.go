package cli

import (
	"errors"
	"strings"

	"github.com/doppel/doppel/learned/export"
)

type exportCmd struct {
	Model  string   `arg:"" help:"A model file or a bundled name."`
	To     string   `required:"" placeholder:"c|onnx|fmu" help:"The form to translate the model into."`
	Output string   `short:"o" required:"" placeholder:"PATH" help:"FILE.c (with FILE.h beside it), a folder for ONNX, or FILE.fmu."`
	Probe  []string `sep:"none" placeholder:"FIELD[I,J]" help:"For a model of fields: a cell to give, in place of all. Repeat it for each. An FMU needs some."`
	CC     []string `name:"cc" sep:"none" placeholder:"COMPILER" help:"For an FMU: a C compiler, in place of that in CC. Repeat it for a binary for each system."`
}

func (cmd *exportCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	// An export adds files to a folder, so the model may well be in there too.
	if within(cmd.Output, cmd.Model) {
		return overwrites(cmd.Output, cmd.Model)
	}
	if err := checkNotModel(cmd.Output); err != nil {
		return err
	}
	exported := model
	if cmd.Probe != nil {
		if exported, err = probed(model, cmd.Probe); err != nil {
			return err
		}
	}
	switch {
	case cmd.CC == nil:
		err = export.Write(exported, cmd.To, cmd.Output)
	case cmd.To == "fmu":
		err = export.FMUFor(exported, cmd.Output, cmd.CC...)
	default:
		err = errors.New("--cc applies only to --to fmu: nothing else is compiled")
	}
	if err != nil {
		return err
	}
	warnOfVerdict(c, cmd.Model, model)
	if f := model.Framing(); f != nil && f.Notes() != nil {
		c.say("warning: an export takes its pictures as they are, so the host must do as training did: %s", strings.Join(f.Notes(), "; "))
	}
	written := cmd.Output
	if cmd.To == "c" {
		stem := strings.TrimSuffix(strings.TrimSuffix(written, ".c"), ".h")
		written = stem + ".c and " + stem + ".h"
	}
	c.say("wrote %s", written)
	return nil
}
