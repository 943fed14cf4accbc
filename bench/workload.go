package main

import (
	"errors"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// workload is a model and what every contestant is given: the first frames of an unseen run, the
// state that they encode to, and a dt of one integrator step.
type workload struct {
	path   string
	model  *learned.Model
	frames []image.Image
	state  []float64
	dt     float64
}

func newWorkload(path string) (*workload, error) {
	model, err := learned.Open(path)
	if err != nil {
		return nil, err
	}
	info := model.Info()
	if !info.HasFrames() || !info.HasDynamics() || len(info.Inputs) > 0 {
		return nil, errors.New("the model must be of frames, with dynamics and no inputs")
	}
	source, err := scenario.Load(strings.TrimSuffix(filepath.Base(path), ".doppel"), nil)
	if err != nil {
		return nil, err
	}
	unseen, err := source.Test()
	if err != nil {
		return nil, err
	}
	w := &workload{path: path, model: model, state: make([]float64, info.State), dt: min(info.Interval, info.MaxStep)}
	for frame, err := range unseen.Runs[0].Frames.Read(dataset.Range(0, info.MinHistory)) {
		if err != nil {
			return nil, err
		}
		w.frames = append(w.frames, &image.RGBA{Pix: slices.Clone(frame.Pix), Stride: frame.Stride, Rect: frame.Rect})
	}
	twin := model.NewTwin()
	if err := twin.ResetFrames(w.frames); err != nil {
		return nil, err
	}
	return w, twin.State(w.state)
}

// stepTail is the 99.9th percentile of the seconds that a million steps take, each timed alone.
func (w *workload) stepTail() (float64, error) {
	const calls, runLength = 1_000_000, 100
	twin, times := w.model.NewTwin(), make([]float64, calls)
	for i := range times {
		if i%runLength == 0 {
			if err := twin.SetState(w.state); err != nil {
				return 0, err
			}
		}
		start := time.Now()
		err := twin.Step(w.dt, nil)
		times[i] = time.Since(start).Seconds()
		if err != nil {
			return 0, err
		}
	}
	return quantile(0.999, times), nil
}

// openWith opens the model on the named kernels, which a model chooses as it opens.
func (w *workload) openWith(kernels string) (*learned.Model, error) {
	const variable = "DOPPEL_KERNELS"
	defer os.Setenv(variable, os.Getenv(variable))
	os.Setenv(variable, kernels)
	return learned.Open(w.path)
}
