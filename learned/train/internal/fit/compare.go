package fit

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Comparison is how a device's results for one task differ from the CPU's.
type Comparison struct {
	Stage string
	// Loss and Gradient are the lengths of the differences, relative to the CPU's values, in the
	// worst batch.
	Loss, Gradient float64
	// Ops names the GoMLX operations in a training step, in order of name.
	Ops []string
}

// comparedBatches covers the ways in which CUDA's backend runs a graph: it launches the first
// call op by op, captures a later one, and replays that from then on.
const comparedBatches = 4

// Compare computes the loss and gradients of a few small batches of task's first phase, on the
// CPU and on the device. It leaves the weights as they were.
func (d *Device) Compare(task Task) (Comparison, error) {
	const samples, progress = 2, 0.5
	objective := task.Phases[0].Objective(samples)
	gradients := lossAndGradients(objective, task.Weights)
	cpu, err := compileSampled(task.Weights, objective, gradients)
	if err != nil {
		return Comparison{}, err
	}
	onDevice, err := d.compile(task.Weights, objective, func(s *nets.Scope, feeds []*graph.Node) []*graph.Node {
		results := gradients(s, feeds)
		// The optimizer joins the graph so that its operations are listed and run too.
		settings := s.Const(settingsAt(0, task.Rate, task.Decay), settingCount)
		for i, w := range task.Weights {
			results = append(results, newSoap(w).update(s, results[1+i], settings)...)
		}
		return results
	})
	if err != nil {
		return Comparison{}, err
	}
	defer onDevice.close()

	original, c := Snapshot(task.Weights), Comparison{Stage: task.Stage}
	for batch := range uint64(comparedBatches) {
		shake(task.Weights, rand.New(rand.NewPCG(batch, 1)))
		cpu.loss(rand.New(rand.NewPCG(batch, 0)), progress)
		onDevice.draw(rand.New(rand.NewPCG(batch, 0)), progress)
		if err := errors.Join(c.add(cpu, onDevice, task.Weights), Restore(task.Weights, original)); err != nil {
			return Comparison{}, err
		}
	}
	return c, nil
}

// shake adds a little noise to weights. A layer that starts at zero would hide the gradients of
// all those before it.
func shake(weights []*nets.Weight, rng *rand.Rand) {
	for _, w := range weights {
		for i := range w.Values {
			w.Values[i] += float32(0.01 * rng.NormFloat64())
		}
	}
}

// add runs the device's function, and compares its results with those that the CPU's already has.
func (c *Comparison) add(cpu *sampled, onDevice *deviceFunction, weights []*nets.Weight) error {
	live := upload(weights)
	defer free(live)
	results, g, err := onDevice.call(live)
	if err != nil {
		return err
	}
	defer free(results)
	var want, got []float32
	for i := range 1 + len(weights) {
		values, err := tensors.CopyFlatData[float32](results[i])
		if err != nil {
			return err
		}
		want, got = append(want, cpu.Result(i)...), append(got, values...)
	}
	c.Loss, c.Gradient = max(c.Loss, relativeDistance(got[:1], want[:1])), max(c.Gradient, relativeDistance(got[1:], want[1:]))
	for _, node := range g.Nodes() {
		if name := node.Type().String(); !slices.Contains(c.Ops, name) {
			c.Ops = append(c.Ops, name)
		}
	}
	slices.Sort(c.Ops)
	return nil
}

func relativeDistance(got, want []float32) float64 {
	difference, length := 0.0, math.SmallestNonzeroFloat64
	for i, w := range want {
		d := float64(got[i] - w)
		difference += d * d
		length += float64(w) * float64(w)
	}
	return math.Sqrt(difference / length)
}
