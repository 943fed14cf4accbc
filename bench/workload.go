package main

import (
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/doppel/doppel/learned"
)

// workload is a model and what every contestant is given: a state, an input, and a dt of one
// integrator step. A model of frames may have pictures to encode too.
type workload struct {
	name         string
	model        *learned.Model
	state, input []float64
	dt           float64
	history      []float32
}

// newWorkload starts from a state of zeros, with each input in the middle of its range. A tape has no
// branches, so any finite values take as long.
func newWorkload(path string, model *learned.Model) *workload {
	info := model.Info()
	w := &workload{name: strings.TrimSuffix(filepath.Base(path), ".doppel"), model: model, state: make([]float64, info.State), dt: info.MaxStep}
	for _, r := range info.InputRanges {
		middle := (r.Low + r.High) / 2
		if math.IsNaN(middle) {
			middle = 0
		}
		w.input = append(w.input, middle)
	}
	return w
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
		err := twin.Step(w.dt, w.input)
		times[i] = time.Since(start).Seconds()
		if err != nil {
			return 0, err
		}
	}
	return quantile(0.999, times), nil
}
