// Training times doppel's default recipes against the PyTorch prototype, each on one thread and
// on the same data, and prints one Markdown table.
//
//	go run ./bench/training [-jobs TEXT] [FOLDER]
//
// FOLDER has the measured double pendulum, which docs/performance.md describes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"strings"

	"github.com/doppel/doppel/bench/internal/duel"
	"github.com/doppel/doppel/learned/train"
)

// target is the share of the prototype's time within which doppel is to reach its accuracy.
const target = 0.25

// efforts are the values of train.effort to try, from the default down.
var efforts = []float64{1, 0.7, 0.5, 0.35, 0.25}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	only := flag.String("jobs", "", "run only the jobs whose name has this text")
	flag.Parse()
	if err := run(ctx, flag.Arg(0), *only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, folder, only string) error {
	runtime.GOMAXPROCS(1)
	python, err := duel.FindPython(ctx, "cpu")
	if err != nil {
		fmt.Fprintf(os.Stderr, "skipping the training benchmark: %v\n", err)
		return nil
	}
	fmt.Printf("| job | measure | effort | validation | test | CPU s | PyTorch's test | CPU s | ratio, ≤ %v |\n", target)
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|")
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
		if err == nil && strings.Contains(job.Name, only) {
			err = race(ctx, job, python)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// race prints a job's row. Where the defaults train on past the prototype's accuracy and the target's time, it adds
// rows at lower efforts, for as long as the validation runs still have that accuracy. The test chooses nothing.
func race(ctx context.Context, job *duel.Job, python string) error {
	theirs, err := job.Prototype(ctx, python)
	if err != nil {
		return err
	}
	for _, effort := range efforts {
		ours, err := job.Doppel(ctx, train.Options{Device: "cpu", Effort: effort}, duel.CPUTime)
		if err != nil {
			return fmt.Errorf("%s: %w", job.Name, err)
		}
		validation, ratio := duel.Result{Figures: ours.Validation}, ours.Seconds/theirs.Seconds
		validated := job.Reaches(validation, theirs)
		fmt.Printf("| %s | %s | %v | %s | %s | %.1f | %s | %.1f | %s |\n", job.Name, job.Metric, effort,
			judged(validation.Accuracy(), validated), judged(ours.Accuracy(), job.Reaches(ours, theirs)), ours.Seconds,
			theirs.Accuracy(), theirs.Seconds, judged(fmt.Sprintf("%.2f", ratio), ratio <= target))
		if ratio <= target || !validated {
			break
		}
	}
	fmt.Fprintf(os.Stderr, "%s: that was PyTorch %s\n", job.Name, theirs.Version)
	return nil
}

func judged(figure string, met bool) string {
	if met {
		return figure
	}
	return figure + ", **missed**"
}
