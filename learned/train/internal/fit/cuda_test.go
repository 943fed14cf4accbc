//go:build linux && (amd64 || arm64)

package fit

import (
	"testing"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute-cuda"

	"github.com/doppel/doppel/learned/train/internal/fit/cudatest"
)

func TestMain(m *testing.M) { cudatest.Main(m) }

func cudaDevice(t *testing.T) *Device {
	backend, err := compute.NewWithConfig("cuda:notf32")
	if err != nil {
		t.Fatal(err)
	}
	device, err := NewDevice(backend)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(device.Close)
	return device
}

func TestStepOnCUDAIsOneGraphAndAFewCopies(t *testing.T) {
	driver, task := cudatest.Use(t), sineTask(t, 400)
	var counts []cudatest.Counts
	task.Phases = task.Phases[:1]
	task.Checkpoint = func(float64) { counts = append(counts, driver.Counts()) }
	mustFit(t.Context(), t, &Trainer{Device: cudaDevice(t)}, task)

	// The last 20 steps hold two checkpoints and a refresh of the bases, which take a few copies more.
	const steps = 20
	a, b := counts[len(counts)-3], counts[len(counts)-1]
	copies := b.ToDevice + b.ToHost + b.Within - a.ToDevice - a.ToHost - a.Within
	t.Logf("in %d steps: %d copies, %d syncs, %d kernels", steps, copies, b.Syncs-a.Syncs, b.Kernels-a.Kernels)
	if copies > 6*steps+4 || b.Syncs-a.Syncs > 3*steps+4 || b.Replays-a.Replays != steps || b.Captures != a.Captures || b.Buffers != a.Buffers {
		t.Errorf("%d steps took the counts from %+v to %+v", steps, a, b)
	}
}
