package fit

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/tape"
)

// packing lays arrays of some shapes out in one vector. On CUDA each argument and each result of a graph
// costs a copy, and each transfer a wait, whatever its size. A slice of a vector costs nothing.
type packing struct {
	shapes [][]int
	// starts has the place of each array, and then the vector's length.
	starts []int
}

func newPacking(shapes [][]int) packing {
	// Each array starts where a buffer of its own might, since cuBLAS and the kernels read those fastest.
	const alignment = 64
	p := packing{shapes, []int{0}}
	for i, shape := range shapes {
		p.starts = append(p.starts, p.starts[i]+(tape.Size(shape)+alignment-1)/alignment*alignment)
	}
	return p
}

func packingOf(arrays []*nets.Weight) packing {
	shapes := make([][]int, len(arrays))
	for i, a := range arrays {
		shapes[i] = a.Shape
	}
	return newPacking(shapes)
}

func (p packing) len() int { return p.starts[len(p.shapes)] }

// end is the place after array i.
func (p packing) end(i int) int { return p.starts[i] + tape.Size(p.shapes[i]) }

// unpack gives each array of a vector.
func (p packing) unpack(vector *graph.Node) []*graph.Node {
	arrays := make([]*graph.Node, len(p.shapes))
	for i, shape := range p.shapes {
		arrays[i] = graph.Reshape(graph.Slice(vector, graph.AxisRange(p.starts[i], p.end(i))), shape...)
	}
	return arrays
}

// replaced is the vector with new values for those arrays that are not nil.
func (p packing) replaced(vector *graph.Node, arrays []*graph.Node) *graph.Node {
	var pieces []*graph.Node
	done := 0
	keepUpTo := func(place int) {
		if place > done {
			pieces = append(pieces, graph.Slice(vector, graph.AxisRange(done, place)))
		}
	}
	for i, array := range arrays {
		if array != nil {
			keepUpTo(p.starts[i])
			pieces, done = append(pieces, graph.Reshape(array, -1)), p.end(i)
		}
	}
	keepUpTo(p.len())
	return graph.Concatenate(pieces, 0)
}
