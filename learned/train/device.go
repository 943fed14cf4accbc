package train

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute-cuda"

	"github.com/doppel/doppel/learned/train/internal/fit"
)

const cudaBackend = "cuda"

// fewestGPUFrames is the size, in training frames times effort, from which "auto" looks for a GPU.
// Smaller jobs, and all tables, are small networks that take seconds on the CPU, where a step
// costs less than launching its kernels would.
const fewestGPUFrames = 20_000

// worthAGPU reports whether the job is large enough for "auto" to load CUDA.
func (j *training) worthAGPU() bool {
	return j.Data.Train.HasFrames() && float64(j.Data.Train.Len())*cmp.Or(j.options.Effort, 1) >= fewestGPUFrames
}

// openDevice gives the GPU that the job is to train on, or nil for the CPU.
func (j *training) openDevice() (*fit.Device, error) {
	if j.options.Device == cudaBackend {
		return openBackend(cudaBackend)
	}
	if j.options.Device != "cpu" && j.worthAGPU() {
		if device, err := openBackend(cudaBackend); err == nil {
			return device, nil
		}
	}
	return nil, nil
}

// openBackend starts a registered GoMLX backend.
func openBackend(name string) (*fit.Device, error) {
	config := name
	if name == cudaBackend {
		// The default, TF32, is too coarse for the errors that a twin reaches.
		config += ":notf32"
	}
	var device *fit.Device
	backend, err := compute.NewWithConfig(config)
	if err == nil {
		device, err = fit.NewDevice(backend)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot train on device %s: %s", name, briefly(err))
	}
	return device, nil
}

// missing finds the part of a CUDA error that says what the machine lacks.
var missing = regexp.MustCompile(`(could not find|no CUDA-capable|installed NVIDIA driver) [^(\n]*`)

// briefly is the reason in a backend's error, which goes on to list every place that was searched.
func briefly(err error) string {
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSpace(cmp.Or(missing.FindString(err.Error()), firstLine))
}
