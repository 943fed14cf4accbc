package fit

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
)

// layers maps a batch of rows through a network.
type layers func(s *nets.Scope, x *graph.Node) *graph.Node

// benchmarked are losses of random rows, shaped like the two kinds of work in the default recipe.
var benchmarked = []struct {
	name  string
	batch int
	row   []int
	build func(rng *rand.Rand) ([]*nets.Weight, layers)
}{
	{"rollout", 128, []int{12}, func(rng *rand.Rand) ([]*nets.Weight, layers) {
		const evaluations = 12
		net := nets.NewMLP(rng, 12, 96, 96, 96, 12)
		return net.Weights(), func(s *nets.Scope, x *graph.Node) *graph.Node {
			for range evaluations {
				x = graph.Add(x, graph.MulScalar(net.Apply(s, x), 0.1))
			}
			return x
		}
	}},
	{"encoder", 40, []int{64, 64, 3}, func(rng *rand.Rand) ([]*nets.Weight, layers) {
		convs := []vision.Conv{vision.NewConv(rng, 12, 4, 3, 16), vision.NewConv(rng, 3, 1, 16, 16), vision.NewConv(rng, 3, 1, 16, 4)}
		return slices.Concat(convs[0].Weights(), convs[1].Weights(), convs[2].Weights()), func(s *nets.Scope, x *graph.Node) *graph.Node {
			for _, layer := range convs {
				x = activation.Swish(layer.Apply(s, x))
			}
			return x
		}
	}},
}

// BenchmarkStep takes the same training step on tapes and on GoMLX's Go backend, which needs
// GOEXPERIMENT=simd to be at its best.
func BenchmarkStep(b *testing.B) {
	for _, c := range benchmarked {
		for _, name := range []string{"tapes", "gomlx"} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				rng := rand.New(rand.NewPCG(1, 1))
				weights, apply := c.build(rng)
				table := &numeric.Table{Width: tape.Size(c.row), Floats: nets.Normal(rng, 1, 256, tape.Size(c.row)).Values}
				r := &run{Trainer: &Trainer{}, task: Task{Weights: weights}}
				for _, w := range weights {
					r.optimizer = append(r.optimizer, newSoap(w))
				}
				phase := Phase{Batch: c.batch, Objective: func(samples int) Objective {
					return Objective{
						Feeds: []Feed{{Shape: append([]int{samples}, c.row...), Table: table}},
						Draw: func(rng *rand.Rand, _ float64, slots []Slot) {
							for i := range samples {
								slots[0].Rows[i] = int32(rng.IntN(table.Len()))
							}
						},
						Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
							return graph.ReduceAllMean(graph.Square(apply(s, feeds[0])))
						},
					}
				}}
				if name == "gomlx" {
					r.Device, phase.Batch = goDevice(b), c.batch/deviceBatchFactor
				}
				e, err := r.newEngine(phase, 0, 0)
				if err != nil {
					b.Fatal(err)
				}
				defer e.close()
				step := func() {
					if _, err := e.step(rng.Uint64(), 0, settingsAt(0, 1e-5, 0)); err != nil {
						b.Fatal(err)
					}
				}
				step() // a backend compiles at its first call
				for b.Loop() {
					step()
				}
			})
		}
	}
}
