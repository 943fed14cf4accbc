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
		device, err := openBackend(cudaBackend)
		if err == nil {
			return device, nil
		}
		// Most machines have no GPU, and need not be told so.
		if !absent.MatchString(err.Error()) {
			j.Note(fmt.Sprintf("training on the CPU: %v", err))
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

var (
	// missing finds the part of a CUDA error that says what the machine lacks, and absent one that says it has no GPU.
	missing = regexp.MustCompile(`(could not find|no CUDA-capable|installed NVIDIA driver) [^(\n]*`)
	absent  = regexp.MustCompile(`could not find CUDA driver|no CUDA-capable`)
	// These are a driver's ways to refuse the backend's kernels, which are PTX 8.4 for sm_75.
	oldDriver = regexp.MustCompile(`UNSUPPORTED_PTX_VERSION|Unsupported \.version`)
	oldGPU    = regexp.MustCompile(`SM version specified by \.target is higher`)
)

// briefly is the reason in a backend's error, which goes on to list every place that was searched.
func briefly(err error) string {
	switch {
	case oldDriver.MatchString(err.Error()):
		return "the NVIDIA driver is older than CUDA 12.4 (release 550)"
	case oldGPU.MatchString(err.Error()):
		return "the GPU is older than NVIDIA's Turing (compute capability 7.5)"
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSpace(cmp.Or(missing.FindString(err.Error()), firstLine))
}
