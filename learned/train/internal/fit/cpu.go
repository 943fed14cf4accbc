package fit

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// shards is how many parts of a batch run side by side. It is fixed, so that the result does not
// depend on the number of cores.
const shards = 2

// cpuEngine trains on tapes. Each shard of a batch has a machine for its loss and gradients, and
// each weight has one for its update.
type cpuEngine struct {
	shards  []*sampled
	updates []cpuUpdate
}

type cpuUpdate struct {
	*Function
	soap *soap
	// index is the weight's place in its task.
	index int
}

// lossAndGradients is the graph of o's loss, followed by its gradient for each weight.
func lossAndGradients(o Objective, weights []*nets.Weight) Graph {
	return func(s *nets.Scope, feeds []*graph.Node) []*graph.Node {
		loss := o.Loss(s, feeds)
		nodes := make([]*graph.Node, len(weights))
		for i, w := range weights {
			nodes[i] = s.Node(w)
		}
		return append([]*graph.Node{loss}, autodiff.Gradient(loss, nodes...)...)
	}
}

func newCPUEngine(weights []*nets.Weight, optimizer []*soap, phase Phase) (*cpuEngine, error) {
	objective := phase.Objective(max(1, phase.Batch/shards))
	first, err := compileSampled(weights, objective, lossAndGradients(objective, weights))
	if err != nil {
		return nil, err
	}
	e := &cpuEngine{shards: []*sampled{first}}
	for len(e.shards) < shards {
		e.shards = append(e.shards, newSampled(first.Clone(), objective))
	}
	for i, o := range optimizer {
		shapes := append([][]int{{settingCount}}, slices.Repeat([][]int{weights[i].Shape}, shards)...)
		f, err := Compile(o.arrays, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
			sum := args[1]
			for _, part := range args[2:] {
				sum = graph.Add(sum, part)
			}
			return o.update(s, graph.DivScalar(sum, shards), args[0])
		}, shapes...)
		if err != nil {
			return nil, err
		}
		e.updates = append(e.updates, cpuUpdate{f, o, i})
	}
	slices.SortStableFunc(e.updates, func(a, b cpuUpdate) int { return b.soap.cost() - a.soap.cost() })
	return e, nil
}

func (e *cpuEngine) step(seed uint64, progress float64, settings []float32) (float64, error) {
	losses := make([]float64, len(e.shards))
	Parallel(len(e.shards), func(i int) {
		losses[i] = e.shards[i].loss(rand.New(rand.NewPCG(seed, uint64(i))), progress)
	})
	Parallel(len(e.updates), func(i int) {
		u := e.updates[i]
		for j, shard := range e.shards {
			copy(u.Arg(1+j), shard.Result(1+u.index))
		}
		u.Call(settings)
		for j, array := range u.soap.changing() {
			copy(array.Values, u.Result(j))
		}
	})
	sum := 0.0
	for _, loss := range losses {
		sum += loss
	}
	return sum / float64(len(losses)), nil
}

// The arrays on the host are the only copy, so there is nothing to move or to free.
func (e *cpuEngine) fetch() error { return nil }
func (e *cpuEngine) send() error  { return nil }
func (e *cpuEngine) close()       {}
