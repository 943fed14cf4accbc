// Training times doppel's default recipes against the PyTorch prototype, each on one thread and
// on the same data, and prints one Markdown table.
//
//	go run ./bench/training [FOLDER]
//
// FOLDER has the measured double pendulum, which docs/performance.md describes.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"

	"github.com/doppel/doppel/bench/internal/duel"
	"github.com/doppel/doppel/learned/train"
)

// target is the share of the prototype's time within which doppel is to reach its accuracy.
const target = 0.5

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	folder := ""
	if len(os.Args) > 1 {
		folder = os.Args[1]
	}
	if err := run(ctx, folder); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, folder string) error {
	runtime.GOMAXPROCS(1)
	python, err := duel.FindPython(ctx, "cpu")
	if err != nil {
		fmt.Fprintf(os.Stderr, "skipping the training benchmark: %v\n", err)
		return nil
	}
	fmt.Println("| job | measure | doppel | CPU s | PyTorch | CPU s | ratio | target |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|---|")
	for _, prepare := range []func() (*duel.Job, error){
		duel.DoublePendulum,
		duel.Burgers,
		func() (*duel.Job, error) { return duel.MeasuredPendulum(folder) },
	} {
		job, err := prepare()
		if errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintf(os.Stderr, "skipping the measured double pendulum: there is no folder %q\n", folder)
			continue
		}
		if err == nil {
			err = race(ctx, job, python)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// race prints a job's row. If the default effort takes too long, it adds a row at an effort that should not.
func race(ctx context.Context, job *duel.Job, python string) error {
	theirs, err := job.Prototype(ctx, python)
	if err != nil {
		return err
	}
	row := func(name string, effort float64) (ratio float64, err error) {
		ours, err := job.Doppel(ctx, train.Options{Device: "cpu", Effort: effort}, duel.CPUTime)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", name, err)
		}
		ratio, verdict := ours.Seconds/theirs.Seconds, ""
		if !job.Reaches(ours, theirs) {
			verdict = ", **less accurate**"
		}
		if ratio > target {
			verdict += ", **missed**"
		}
		fmt.Printf("| %s | %s | %s | %.1f | %s | %.1f | %.2f | ≤ %.2f%s |\n",
			name, job.Metric, ours.Accuracy(), ours.Seconds, theirs.Accuracy(), theirs.Seconds, ratio, target, verdict)
		return ratio, nil
	}
	ratio, err := row(job.Name, 1)
	if err == nil && ratio > target {
		// Effort does not shorten the reading of the data, so it must fall by more than the time.
		effort := 0.7 * target / ratio
		_, err = row(fmt.Sprintf("%s, `train.effort` %.2f", job.Name, effort), effort)
	}
	if err == nil {
		fmt.Fprintf(os.Stderr, "%s: that was PyTorch %s\n", job.Name, theirs.Version)
	}
	return err
}
