package fit

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/tape"
)

// batch is all that a device is sent for one step, in one vector: the rows or the values of each feed,
// and then the optimizer's settings. A float32 travels as its bits.
type batch struct {
	objective Objective
	packing
	slots []Slot
	words []int32
}

func newBatch(o Objective) *batch {
	var shapes [][]int
	for _, feed := range o.Feeds {
		if feed.Table != nil {
			shapes = append(shapes, []int{feed.rows(), 1})
		} else {
			shapes = append(shapes, feed.Shape)
		}
	}
	p := newPacking(append(shapes, []int{settingCount}))
	return &batch{o, p, newSlots(o.Feeds, func(i int) []float32 { return make([]float32, tape.Size(shapes[i])) }), make([]int32, p.len())}
}

// lot decides a batch.
type lot struct {
	seed     uint64
	progress float64
}

func (b *batch) draw(l lot) {
	b.objective.Draw(rand.New(rand.NewPCG(l.seed, 0)), l.progress, b.slots)
	for i, slot := range b.slots {
		copy(b.words[b.starts[i]:], slot.Rows)
		b.put(i, slot.Values)
	}
}

func (b *batch) put(array int, values []float32) {
	words := b.words[b.starts[array]:]
	for k, v := range values {
		words[k] = int32(math.Float32bits(v))
	}
}

func (b *batch) putSettings(settings []float32) { b.put(len(b.slots), settings) }

// read gives the feeds and the settings in a batch's vector, given each feed's table.
func (b *batch) read(words *graph.Node, table func(feed int) *graph.Node) (feeds []*graph.Node, settings *graph.Node) {
	arrays := b.unpack(words)
	for i, feed := range b.objective.Feeds {
		if feed.Table == nil {
			feeds = append(feeds, graph.Bitcast(arrays[i], dtypes.Float32))
		} else {
			feeds = append(feeds, graph.Reshape(graph.ConvertDType(graph.Gather(table(i), arrays[i]), dtypes.Float32), feed.Shape...))
		}
	}
	return feeds, graph.Bitcast(arrays[len(feeds)], dtypes.Float32)
}

// lookahead draws the batches of the coming steps, one on each core, while the device works.
type lookahead struct {
	// expected are the lots that have not been begun, and begun those that have, in order.
	expected []lot
	begun    []*drawing
	// taken is the batch in use.
	taken *batch
}

type drawing struct {
	lot
	batch *batch
	done  sync.WaitGroup
}

func newLookahead(o Objective, expected []lot) *lookahead {
	const most = 16
	a := &lookahead{expected: expected, taken: newBatch(o)}
	for range min(len(expected), runtime.GOMAXPROCS(0), most) {
		a.begin(newBatch(o))
	}
	return a
}

// begin has the next expected lot, if there is one, drawn into a batch.
func (a *lookahead) begin(b *batch) {
	if len(a.expected) > 0 {
		d := &drawing{lot: a.expected[0], batch: b}
		d.done.Go(func() { b.draw(d.lot) })
		a.expected, a.begun = a.expected[1:], append(a.begun, d)
	}
}

// take gives the batch of a lot, which is valid until the next call. One that was not expected next is drawn now.
func (a *lookahead) take(l lot) *batch {
	if len(a.begun) == 0 || a.begun[0].lot != l {
		a.taken.draw(l)
		return a.taken
	}
	next := a.begun[0]
	a.begun = a.begun[1:]
	a.begin(a.taken)
	next.done.Wait()
	a.taken = next.batch
	return a.taken
}

// close waits for the draws under way, since a recipe may change their data once the task is over.
func (a *lookahead) close() {
	for _, d := range a.begun {
		d.done.Wait()
	}
}
