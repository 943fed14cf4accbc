package fit

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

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

// comparedBatches covers the ways in which CUDA's backend runs a graph: it captures the first
// call, captures another once the arguments have moved, and replays that from then on.
const comparedBatches = 4

// Compare computes the loss and gradients of a few small batches of task's first phase, on the
// CPU and on the device. It leaves the weights as they were.
func (d *Device) Compare(task Task) (Comparison, error) {
	const samples, progress = 2, 0.5
	objective := task.Phases[0].Objective(samples)
	cpu, err := compileSampled(task.Weights, objective, lossAndGradients(objective, task.Weights))
	if err != nil {
		return Comparison{}, err
	}
	// The optimizer joins the graph so that its operations are listed and run too.
	var optimizer []*soap
	for _, w := range task.Weights {
		optimizer = append(optimizer, newSoap(w))
	}
	onDevice, err := d.compile(arraysOf(optimizer), objective, trainingStep(objective, task.Weights, optimizer))
	if err != nil {
		return Comparison{}, err
	}
	defer onDevice.close()

	original, c := Snapshot(task.Weights), Comparison{Stage: task.Stage}
	b := newBatch(objective)
	b.putSettings(settingsAt(0, task.Rate, task.Decay))
	for seed := range uint64(comparedBatches) {
		shake(task.Weights, rand.New(rand.NewPCG(seed, 1)))
		cpu.loss(rand.New(rand.NewPCG(seed, 0)), progress)
		b.draw(lot{seed, progress})
		if err := errors.Join(onDevice.send(), c.add(cpu, onDevice, b), Restore(task.Weights, original)); err != nil {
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
func (c *Comparison) add(cpu *sampled, onDevice *deviceFunction, b *batch) error {
	results, g, err := onDevice.call(b)
	if err != nil {
		return err
	}
	var want, got []float32
	for i, values := range results {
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
