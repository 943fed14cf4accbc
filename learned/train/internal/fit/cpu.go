package fit

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
)

// cpuEngine trains on tapes. The shards of a batch share as few machines for their loss and gradients as
// there are cores at work, so that those stay in the cache. Each weight has a machine for its update.
type cpuEngine struct {
	shards    int
	objective Objective
	gradients *Shared
	updates   []cpuUpdate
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
	shards := cmp.Or(phase.Shards, 2)
	objective := phase.Objective(max(1, phase.Batch/shards))
	first, err := compileSampled(weights, objective, lossAndGradients(objective, weights))
	if err != nil {
		return nil, err
	}
	e := &cpuEngine{shards: shards, objective: objective, gradients: first.Share()}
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
	losses := make([]float64, e.shards)
	parallel.For(e.shards, func(i int) {
		e.gradients.Borrow(func(own *Function) {
			losses[i] = newSampled(own, e.objective).loss(rand.New(rand.NewPCG(seed, uint64(i))), progress)
			for _, u := range e.updates {
				copy(u.Arg(1+i), own.Result(1+u.index))
			}
		})
	})
	parallel.For(len(e.updates), func(i int) {
		u := e.updates[i]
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
