// Package cli is doppel's command line, with a file for each command. It is the only package
// that prints.
package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/doppel/doppel/internal/experiments"
)

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	List      listCmd      `cmd:"" help:"List the bundled scenarios and models."`
	New       newCmd       `cmd:"" help:"Write a commented scenario to start from."`
	Simulate  simulateCmd  `cmd:"" help:"Write a scenario's runs as tables and frames."`
	Train     trainCmd     `cmd:"" help:"Learn a model from a scenario or from recordings."`
	Eval      evalCmd      `cmd:"" help:"Score a model's free run on held-out recordings, beside simple baselines."`
	Predict   predictCmd   `cmd:"" help:"Carry a recording on from its end."`
	Track     trackCmd     `cmd:"" help:"Measure the path of each moving point in a video."`
	Encode    encodeCmd    `cmd:"" help:"Turn a recording into latent states."`
	Decode    decodeCmd    `cmd:"" help:"Turn latent states into rows or frames."`
	Explain   explainCmd   `cmd:"" help:"Show what a model has learned: its equations, modes, gains and linear model."`
	View      viewCmd      `cmd:"" help:"Play models beside the truth, in a window or into a file (the default)."`
	Export    exportCmd    `cmd:"" help:"Translate a model into C, ONNX or an FMU."`
	Reproduce reproduceCmd `cmd:"" help:"Reproduce a paper's tables and figures, ours beside the published."`
	Info      infoCmd      `cmd:"" help:"Describe a model and its held-out scores."`
}

// The exit statuses, other than 0 for success.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// Main runs the command in args, and returns the exit status.
func Main(version string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks the command to finish. A second has its usual effect.
	context.AfterFunc(ctx, stop)
	c := &console{ctx: ctx, out: os.Stdout, messages: os.Stderr}

	parser := kong.Must(&commands{},
		kong.Name("doppel"),
		kong.Description("Learn a runnable twin of a physical system from its recordings."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": "doppel " + cmp.Or(version, moduleVersion()), "experiments": strings.Join(experiments.Names(), ", ")},
		kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
		kong.ExplicitGroups([]kong.Group{{Key: "data", Title: "Reading recordings:"}}),
	)
	if len(args) == 0 {
		args = []string{"view"}
	} else if args[0] == "help" {
		args = append(args[1:len(args):len(args)], "--help")
	}
	command, err := parser.Parse(args)
	if err != nil {
		c.say("doppel: %v (see doppel --help)", err)
		return exitUsage
	}
	switch err := command.Run(c); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		// Ctrl-C also reaches ffmpeg, whose complaint would be noise.
		if !errors.Is(err, errInterrupted) {
			err = errInterrupted
		}
		c.say("doppel: %v", err)
		return exitInterrupted
	default:
		c.say("doppel: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
		return exitFailure
	}
}

// verbatim takes an argument byte for byte. Kong's own way goes through JSON, which mangles the
// name of a file that is not in UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	target.SetString(token.String())
	return err
}

var errInterrupted = errors.New("interrupted")

// moduleVersion is the version that `go install` records.
func moduleVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}
