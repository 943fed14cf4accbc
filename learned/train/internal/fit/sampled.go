package fit

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
)

// sampled is a function of an objective's feeds, with the slots that they are drawn into.
type sampled struct {
	*Function
	objective Objective
	slots     []Slot
}

func compileSampled(live []*nets.Weight, o Objective, fn Graph) (*sampled, error) {
	shapes := make([][]int, len(o.Feeds))
	for i, feed := range o.Feeds {
		shapes[i] = feed.Shape
	}
	f, err := Compile(live, fn, shapes...)
	if err != nil {
		return nil, err
	}
	return newSampled(f, o), nil
}

func newSampled(f *Function, o Objective) *sampled {
	return &sampled{f, o, newSlots(o.Feeds, f.Arg)}
}

// newSlots makes a slot for each feed. values gives the memory of one that has no table.
func newSlots(feeds []Feed, values func(i int) []float32) []Slot {
	slots := make([]Slot, len(feeds))
	for i, feed := range feeds {
		if feed.Table != nil {
			slots[i].Rows = make([]int32, feed.rows())
		} else {
			slots[i].Values = values(i)
		}
	}
	return slots
}

// loss draws a batch and runs the function on it. Its first result is the loss.
func (f *sampled) loss(rng *rand.Rand, progress float64) float64 {
	f.objective.Draw(rng, progress, f.slots)
	for i, feed := range f.objective.Feeds {
		for k, row := range f.slots[i].Rows {
			feed.Table.Read(f.Arg(i)[k*feed.Table.Width:][:feed.Table.Width], int(row))
		}
	}
	return float64(f.Call()[0])
}

// MeanLoss makes a [Task.HeldOut] from an objective that draws validation data: the mean loss
// over a number of batches, which are the same at every call.
func MeanLoss(live []*nets.Weight, o Objective, batches int) (func() float64, error) {
	f, err := compileSampled(live, o, func(s *nets.Scope, feeds []*graph.Node) []*graph.Node {
		return []*graph.Node{o.Loss(s, feeds)}
	})
	if err != nil {
		return nil, err
	}
	// One stream of random numbers draws all the batches, so each must know where in it to begin.
	source, starts := rand.NewPCG(0, 0), make([]rand.PCG, batches)
	for i := range starts {
		starts[i] = *source
		o.Draw(rand.New(source), 1, f.slots)
	}
	clones := f.Share()
	return func() float64 {
		losses := make([]float64, batches)
		parallel.For(batches, func(i int) {
			clones.Borrow(func(own *Function) { losses[i] = newSampled(own, o).loss(rand.New(new(starts[i])), 1) })
		})
		sum := 0.0
		for _, loss := range losses {
			sum += loss
		}
		return sum / float64(batches)
	}, nil
}
