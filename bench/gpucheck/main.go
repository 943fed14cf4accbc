// Gpucheck tests training on an NVIDIA GPU, in one run that needs neither Go nor any other file.
// It compares the losses and gradients of every kind of model with the CPU's. It then times the
// double pendulum's training on the GPU and the CPU, and the PyTorch prototype's on the same GPU.
//
// It fails if the GPU's results differ from the CPU's or its training fails, whatever the times are.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/doppel/doppel/bench/internal/duel"
	"github.com/doppel/doppel/learned/train"
)

const (
	// timeLimit stops whatever is under way, and hardLimit ends a process that is stuck in a driver.
	timeLimit = 450 * time.Second
	hardLimit = 470 * time.Second
	// trainingLimit is for each of doppel's trainings, so that the prototype has time left.
	trainingLimit = 150 * time.Second
	// leastVPT is what a training of the double pendulum must score.
	leastVPT = 65
)

func main() {
	fail := func(err error) {
		fmt.Fprintln(os.Stderr, "gpu-check:", err)
		os.Exit(1)
	}
	time.AfterFunc(hardLimit, func() { fail(fmt.Errorf("stuck after %v", hardLimit)) })
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	if err := run(ctx, "cuda"); err != nil {
		fail(err)
	}
}

func run(ctx context.Context, device string) error {
	if err := train.CheckBackend(device); err != nil {
		return err
	}
	failed := compareModels(ctx, device)
	job, err := duel.DoublePendulum()
	if err != nil {
		return err
	}
	return errors.Join(failed, timeTrainings(ctx, job, device))
}

// compareModels prints a row for each task. One failure does not hide the rest.
func compareModels(ctx context.Context, device string) error {
	fmt.Printf("| model | stage | loss differs by | gradients differ by | within %g |\n|---|---|--:|--:|---|\n", tolerance)
	var failures []error
	for _, m := range models {
		comparisons, err := m.compare(ctx, device)
		for _, c := range comparisons {
			verdict := "yes"
			if !agrees(c) {
				verdict = "**no**"
				failures = append(failures, fmt.Errorf("%s: %s differs from the CPU", m.name, c.Stage))
			}
			fmt.Printf("| %s | %s | %.1e | %.1e | %s |\n", m.name, c.Stage, c.Loss, c.Gradient, verdict)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
		} else if m.onCPU {
			fmt.Printf("| %s | stays on the CPU | | | |\n", m.name)
		}
	}
	return errors.Join(failures...)
}

func timeTrainings(ctx context.Context, job *duel.Job, device string) error {
	fmt.Printf("\n| %s | seconds | %s |\n|---|--:|--:|\n", job.Name, job.Metric)
	row := func(name string, r duel.Result, err error) {
		if err != nil {
			fmt.Printf("| %s | | %v |\n", name, err)
		} else {
			fmt.Printf("| %s | %.1f | %s |\n", name, r.Seconds, r.Accuracy())
		}
	}
	doppel := func(device string) error {
		ctx, cancel := context.WithTimeout(ctx, trainingLimit)
		defer cancel()
		r, err := job.Doppel(ctx, train.Options{Device: device}, duel.WallTime)
		row("doppel, "+device, r, err)
		if err == nil && !job.Reaches(r, duel.Result{Figures: []float64{leastVPT}}) {
			err = fmt.Errorf("the score is under %d", leastVPT)
		}
		if err != nil {
			return fmt.Errorf("training on %s: %w", device, err)
		}
		return nil
	}
	failed := errors.Join(doppel(device), doppel("cpu"))

	var r duel.Result
	python, err := duel.FindPython(ctx, device)
	if err == nil {
		r, err = job.Prototype(ctx, python, "--device", device)
	}
	row(fmt.Sprintf("PyTorch %s, %s", r.Version, device), r, err)
	return failed
}
