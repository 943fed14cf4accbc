package fit

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

func goBackend(t testing.TB) compute.Backend {
	backend, err := gobackend.New("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(backend.Finalize)
	return backend
}

func goDevice(t testing.TB) *Device {
	device, err := NewDevice(goBackend(t))
	if err != nil {
		t.Fatal(err)
	}
	return device
}

// brokenBackend starts, but cannot hold any data.
type brokenBackend struct{ compute.Backend }

func (brokenBackend) HasSharedBuffers() bool { return false }

func (brokenBackend) BufferFromFlatData(compute.DeviceNum, any, shapes.Shape) (compute.Buffer, error) {
	return nil, errors.New("out of memory")
}

func TestBackendThatCannotComputeIsRefusedAndFreed(t *testing.T) {
	backend := goBackend(t)
	if _, err := NewDevice(brokenBackend{backend}); err == nil || !backend.IsFinalized() {
		t.Errorf("error %v, and freed is %v", err, backend.IsFinalized())
	}
}

func TestCompareSeesADifferenceAndChangesNoWeight(t *testing.T) {
	task, device := sineTask(t, 2), goDevice(t)
	before := Snapshot(task.Weights)
	if c, err := device.Compare(task); err != nil || !(max(c.Loss, c.Gradient) < 1e-4) || !slices.Contains(c.Ops, "Gather") {
		t.Errorf("got %+v, %v", c, err)
	}
	if !slices.EqualFunc(before, Snapshot(task.Weights), slices.Equal) {
		t.Error("the weights changed")
	}

	// The CPU's graph is built first, so the device's loss is twice as large.
	honest, gain := task.Phases[0].Objective(2), 0
	skewed := honest
	skewed.Loss = func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
		gain++
		return graph.MulScalar(honest.Loss(s, feeds), gain)
	}
	task.Phases[0].Objective = func(int) Objective { return skewed }
	if c, err := device.Compare(task); err != nil || !(min(c.Loss, c.Gradient) > 0.99) {
		t.Errorf("got %+v, %v; want differences of 1", c, err)
	}
}

func TestBatchesDrawnAheadAreThoseDrawnInTurn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	objective, lots := sineTask(t, 2).Phases[0].Objective(8), make([]lot, 10)
	for i := range lots {
		lots[i].seed = uint64(i)
	}
	ahead, inTurn := newLookahead(objective, lots), newBatch(objective)
	defer ahead.close()
	for _, l := range slices.Insert(slices.Clone(lots), 4, lot{seed: 99}) {
		if inTurn.draw(l); !slices.Equal(ahead.take(l).words, inTurn.words) {
			t.Errorf("the batch of seed %d differs", l.seed)
		}
	}
}

func TestDeviceHasItsBatchesDrawnSideBySideAndEachOnce(t *testing.T) {
	const steps, cores = 10, 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	task := sineTask(t, 2*steps)
	objective := task.Phases[0].Objective(8)
	var draws atomic.Int32
	draw, together := objective.Draw, make(chan struct{})
	objective.Draw = func(rng *rand.Rand, progress float64, slots []Slot) {
		if draws.Add(1) == cores {
			close(together)
		}
		select {
		case <-together:
		case <-time.After(3 * time.Second):
			t.Error("a batch is drawn alone")
		}
		draw(rng, progress, slots)
	}
	task.Phases = []Phase{{Steps: steps, Objective: func(int) Objective { return objective }}}
	if mustFit(t.Context(), t, &Trainer{Device: goDevice(t)}, task); draws.Load() != steps {
		t.Errorf("%d batches were drawn for %d steps", draws.Load(), steps)
	}
}

func TestLossThatTurnsNaNFailsOnADeviceAlone(t *testing.T) {
	for device, fails := range map[*Device]bool{nil: false, goDevice(t): true} {
		task := sineTask(t, 8)
		sound := task.Phases[1].Objective
		task.Phases[1].Objective = func(samples int) Objective {
			o := sound(samples)
			loss := o.Loss
			o.Loss = func(s *nets.Scope, feeds []*graph.Node) *graph.Node { return graph.Log(graph.Neg(loss(s, feeds))) }
			return o
		}
		if _, err := (&Trainer{Device: device}).Fit(t.Context(), "sine", task); (err != nil) != fails {
			t.Errorf("on a device: %v, and the error is %v", fails, err)
		}
	}
}

func TestTheCPUDoesNotCarryOnFromADevicesPlace(t *testing.T) {
	journal := NewJournal(filepath.Join(t.TempDir(), "journal"), "sine")
	mustFit(t.Context(), t, &Trainer{Device: goDevice(t), Journal: journal}, sineTask(t, 8))
	after, afresh := sineTask(t, 8), sineTask(t, 8)
	mustFit(t.Context(), t, &Trainer{Journal: journal}, after)
	if mustFit(t.Context(), t, &Trainer{}, afresh); !sameWeights(after, afresh) {
		t.Error("the device's journal has changed what the CPU learns")
	}
}
