// Package duel trains doppel and its PyTorch prototype on the same data, and scores both on the same test.
package duel

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

// Job is one thing for both sides to learn.
type Job struct {
	Name string
	// Metric says what the figures of a result are.
	Metric string
	// higher says that a higher figure is better.
	higher bool

	data  dataset.Split
	test  dataset.Set
	model train.Model
	// scoring and figures make doppel's figures, by the protocol that the script follows.
	scoring func(learned.Info) score.Options
	figures func(*score.Scores) []float64

	script string
	// args are the script's. Without any, it is given the data in a NumPy archive.
	args []string
}

// Result is how one side did.
type Result struct {
	// Seconds is the time from data in memory to a trained model. It is CPU time, or on a GPU
	// that of the wall.
	Seconds float64
	Figures []float64
	// Validation has doppel's figures on the runs that it held out, before any last fit to them.
	Validation []float64
	// Version is PyTorch's, in a result of the prototype.
	Version string
}

// Accuracy is the figures as text.
func (r Result) Accuracy() string {
	var figures []string
	for _, f := range r.Figures {
		figures = append(figures, fmt.Sprintf("%#.3g", f))
	}
	return strings.Join(figures, " / ")
}

// Reaches reports whether every one of a result's figures is as good as its rival's.
func (j *Job) Reaches(result, rival Result) bool {
	for i, f := range result.Figures {
		if j.higher && !(f >= rival.Figures[i]) || !j.higher && !(f <= rival.Figures[i]) {
			return false
		}
	}
	return true
}

// Doppel trains and scores doppel, by a clock such as [CPUTime] or [WallTime].
func (j *Job) Doppel(ctx context.Context, options train.Options, clock func() float64) (Result, error) {
	var beforeRefit *learned.Model
	options.BeforeRefit = func(m *learned.Model) { beforeRefit = m }
	began := clock()
	model, err := train.Fit(ctx, j.data, j.model, options)
	result := Result{Seconds: clock() - began}
	if err == nil {
		result.Validation, err = j.score(ctx, cmp.Or(beforeRefit, model), j.data.Validation)
	}
	if err == nil {
		result.Figures, err = j.score(ctx, model, j.test)
	}
	return result, err
}

func (j *Job) score(ctx context.Context, model *learned.Model, set dataset.Set) ([]float64, error) {
	model, err := score.WithBaselines(ctx, model, j.data)
	if err != nil {
		return nil, err
	}
	report, err := score.Evaluate(ctx, model, set, j.scoring(model.Info()))
	if err != nil {
		return nil, err
	}
	return j.figures(report.Model), nil
}
