package tape

import (
	"unsafe"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// Machine runs a Program. It is for one goroutine at a time.
type Machine struct {
	program *Program
	memory  []float32
}

// NewMachine allocates all that running p needs. The inputs start as zeros.
func (p *Program) NewMachine() *Machine { return NewMachines(p)[0] }

// NewMachines returns a Machine for each program, and nil for a nil one. They share one block
// of memory, so filling or running one spoils the inputs and outputs of the others.
func NewMachines(programs ...*Program) []*Machine {
	size := 0
	for _, p := range programs {
		if p != nil {
			size = max(size, p.memory)
		}
	}
	memory := newBlock(size)
	machines := make([]*Machine, len(programs))
	for i, p := range programs {
		if p != nil {
			machines[i] = &Machine{p, memory}
		}
	}
	return machines
}

// Input returns the i-th argument, to be filled before Run. It is always the same memory, which
// Run never changes.
func (m *Machine) Input(i int) []float32 { return m.slice(m.program.inputs[i]) }

// Output returns the i-th result. It is always the same memory, which Run overwrites and which
// no input or other output shares.
func (m *Machine) Output(i int) []float32 { return m.slice(m.program.outputs[i]) }

func (m *Machine) slice(s span) []float32 { return m.memory[s.start:s.end:s.end] }

// Run computes the outputs from the inputs. It allocates nothing and waits for nothing, and with
// one set of kernels the same inputs always give the same bits.
func (m *Machine) Run() { run(m.program.calls, m.program.constants, m.memory) }

func run(calls []call, constants, memory []float32) {
	blocks := [...]unsafe.Pointer{
		constantBlock: unsafe.Pointer(unsafe.SliceData(constants)),
		machineBlock:  unsafe.Pointer(unsafe.SliceData(memory)),
	}
	find := func(a address) unsafe.Pointer { return unsafe.Add(blocks[a.block&1], a.bytes) }
	mode := kernel.FlushDenormals()
	for i := range calls {
		k := &calls[i]
		y, a, b, c := find(k.at[kernel.Y]), find(k.at[kernel.A]), find(k.at[kernel.B]), find(k.at[kernel.C])
		if len(k.outer) == 0 {
			k.kernel(&k.nest, y, a, b, c)
		} else {
			k.repeat(k.outer, y, a, b, c)
		}
	}
	mode.Restore()
}

// repeat calls the kernel on each turn of one or more loops.
func (k *call) repeat(loops []kernel.Axis, y, a, b, c unsafe.Pointer) {
	for i := range loops[0].N {
		y, a, b, c := loops[0].Advance(i, y, a, b, c)
		if len(loops) == 1 {
			k.kernel(&k.nest, y, a, b, c)
		} else {
			k.repeat(loops[1:], y, a, b, c)
		}
	}
}
