package train

import (
	"fmt"
	"strings"

	"github.com/gomlx/compute"
	cuda "github.com/gomlx/compute-cuda"

	"github.com/doppel/doppel/learned/train/internal/fit"
)

// openDevice gives the GPU that name asks for, or nil for the CPU.
func openDevice(name string) (*fit.Device, error) {
	if name == "cpu" {
		return nil, nil
	}
	backend, err := OpenCUDA()
	switch {
	case err == nil:
		return fit.NewDevice(backend), nil
	case name == "cuda":
		return nil, err
	default:
		return nil, nil
	}
}

// OpenCUDA starts GoMLX's CUDA backend in full float32. Its default, TF32, is too coarse for the
// errors that a twin reaches.
func OpenCUDA() (compute.Backend, error) {
	backend, err := cuda.New("notf32")
	if err != nil {
		// The library goes on, at length, to list the places that it searched.
		reason, _, _ := strings.Cut(strings.Join(strings.Fields(err.Error()), " "), " (")
		return nil, fmt.Errorf("cannot train on device cuda: %s", reason)
	}
	return backend, nil
}
