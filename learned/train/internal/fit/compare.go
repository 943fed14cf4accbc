package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/doppel/doppel/learned/nets"
)

// Comparison is how a device's results for one batch differ from the CPU's.
type Comparison struct {
	Stage string
	// Loss and Gradient are the lengths of the differences, relative to the CPU's values.
	Loss, Gradient float64
	// Ops names the GoMLX operations in a training step, in order of name.
	Ops []string
}

// Compare computes the loss and gradients of one small batch of task's first phase, on the CPU
// and on the device. It changes no weight.
func (d *Device) Compare(task Task) (Comparison, error) {
	const samples, progress = 2, 0.5
	objective := task.Phases[0].Objective(samples)
	gradients := lossAndGradients(objective, task.Weights)
	cpu, err := compileSampled(task.Weights, objective, gradients)
	if err != nil {
		return Comparison{}, err
	}
	cpu.loss(rand.New(rand.NewPCG(0, 0)), progress)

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
	defer onDevice.exec.Finalize()
	results, g, err := onDevice.call(rand.New(rand.NewPCG(0, 0)), progress, upload(task.Weights))
	if err != nil {
		return Comparison{}, err
	}
	defer free(results)

	var want, got []float32
	for i := range 1 + len(task.Weights) {
		values, err := tensors.CopyFlatData[float32](results[i])
		if err != nil {
			return Comparison{}, err
		}
		want, got = append(want, cpu.Result(i)...), append(got, values...)
	}
	c := Comparison{Stage: task.Stage, Loss: relativeDistance(got[:1], want[:1]), Gradient: relativeDistance(got[1:], want[1:])}
	for _, node := range g.Nodes() {
		c.Ops = append(c.Ops, node.Type().String())
	}
	slices.Sort(c.Ops)
	c.Ops = slices.Compact(c.Ops)
	return c, nil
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
