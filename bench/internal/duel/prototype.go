package duel

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed prototype/*.py
var scripts embed.FS

// FindPython gives the first Python whose PyTorch can use a device, "cpu" or "cuda". It tries that
// of the conda prefix DOPPEL_CLIENTS, and then those on the PATH.
func FindPython(ctx context.Context, device string) (string, error) {
	candidates := []string{"python3", "python"}
	if prefix := os.Getenv("DOPPEL_CLIENTS"); prefix != "" {
		candidates = slices.Insert(candidates, 0, filepath.Join(prefix, "bin", "python"))
	}
	for _, python := range candidates {
		if exec.CommandContext(ctx, python, "-c", "import sys, numpy, torch; torch.empty(1, device=sys.argv[1])", device).Run() == nil {
			return python, nil
		}
	}
	return "", fmt.Errorf("no Python in DOPPEL_CLIENTS or on the PATH has NumPy and a PyTorch for %s", device)
}

// Prototype trains and scores the prototype, with any more arguments for its script.
func (j *Job) Prototype(ctx context.Context, python string, more ...string) (Result, error) {
	folder, err := os.MkdirTemp("", "doppel-duel-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(folder)
	args := j.args
	if args == nil {
		// The prototype holds nothing out, so it trains on the validation runs too.
		args = []string{filepath.Join(folder, "data.npz")}
		err = writeArchive(ctx, args[0], slices.Concat(j.data.Train.Runs, j.data.Validation.Runs), j.test.Runs)
	}
	if err := errors.Join(err, os.CopyFS(folder, scripts)); err != nil {
		return Result{}, err
	}
	command := exec.CommandContext(ctx, python, slices.Concat([]string{filepath.Join(folder, "prototype", j.script)}, args, more)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", j.script, cmp.Or(ctx.Err(), err))
	}
	output = bytes.TrimSpace(output)
	var result Result
	if err := json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &result); err != nil {
		return Result{}, fmt.Errorf("%s ended with no result: %w", j.script, err)
	}
	return result, nil
}
