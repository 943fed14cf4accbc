package tape

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// Program is a checked and planned tape. It is immutable and safe to share.
type Program struct {
	calls           []call
	constants       []float32
	memory          int
	inputs, outputs []span
	// cycles is a rough count for a run.
	cycles float64
}

// span is a stretch of a Machine's memory, in elements.
type span struct{ start, end int }

// call is a nest whose buffers have their places.
type call struct {
	kernel kernel.Func
	at     [kernel.Operands]address
	outer  []kernel.Axis
	nest   kernel.Nest
}

// address is a number of bytes into one of the two blocks of memory.
type address struct{ block, bytes uint32 }

const (
	constantBlock = iota
	machineBlock
)

const floatBytes = 4

// link places the buffers, proves that the nests stay within them, and fills the constants.
func link(nests []nest, inputs, outputs []view) (*Program, error) {
	constants, shared, own := placeBuffers(nests, inputs)
	if size := max(shared.size, own.size); size > MaxMemory {
		return nil, fmt.Errorf("a run needs %d MiB, more than the limit of %d", size*floatBytes>>20, MaxMemory*floatBytes>>20)
	}
	p := &Program{
		calls:     make([]call, 0, len(nests)),
		constants: newBlock(int(shared.size)),
		memory:    int(own.size),
		inputs:    spans(inputs),
		outputs:   spans(outputs),
	}
	for _, b := range constants {
		copy(p.constants[b.start:], b.data)
	}
	var setup []call
	for i := range nests {
		switch n := &nests[i]; {
		case !n.inBounds():
			return nil, errors.New("internal error: a kernel would leave its operands")
		case n.at[kernel.Y].buffer.constant:
			setup = append(setup, n.call())
		default:
			p.calls, p.cycles = append(p.calls, n.call()), p.cycles+n.totalCycles()
		}
	}
	run(setup, p.constants, nil)
	return p, nil
}

func spans(views []view) []span {
	all := make([]span, len(views))
	for i, v := range views {
		start := v.buffer.start + v.offset
		all[i] = span{start, start + Size(v.shape)}
	}
	return all
}

// newBlock returns zeroed memory that begins on a cache line and ends with the kernels' slack.
func newBlock(size int) []float32 {
	block := make([]float32, line+size+kernel.Slack)
	past := uintptr(unsafe.Pointer(&block[0])) / floatBytes % line
	return block[line-past:]
}

// call converts n. An operand that n lacks points at the first constant, so that it can be read.
func (n *nest) call() call {
	c := call{
		kernel: n.kernel,
		nest:   kernel.Nest{Rows: n.rows.bytes(), Cols: n.cols.bytes(), Depth: n.depth.bytes(), Passes: n.passes.bytes()},
	}
	for _, x := range n.outer {
		if x.n > 1 {
			c.outer = append(c.outer, x.bytes())
		}
	}
	for i, at := range n.at {
		if at.buffer == nil {
			continue
		}
		c.at[i].bytes = uint32(at.buffer.start+at.offset) * floatBytes
		if !at.buffer.constant {
			c.at[i].block = machineBlock
		}
	}
	return c
}

func (x axis) bytes() kernel.Axis {
	if x.n == 1 {
		return kernel.Axis{N: 1}
	}
	return kernel.Axis{N: x.n, Step: x.times(floatBytes).step}
}
