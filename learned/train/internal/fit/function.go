package fit

import (
	"sync"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/record"
)

// Unary is f as a graph of one argument and one result.
func Unary(f nets.Mapping) Graph {
	return func(s *nets.Scope, args []*graph.Node) []*graph.Node { return []*graph.Node{f(s, args[0])} }
}

// Graph is graph code that maps arguments to results.
type Graph func(s *nets.Scope, args []*graph.Node) []*graph.Node

// Record traces fn for arguments of the given shapes. The tape takes those arguments and then
// the live weights. All other weights are constants in it.
func Record(live []*nets.Weight, fn Graph, shapes ...[]int) (*tape.Tape, error) {
	all := append([][]int{}, shapes...)
	for _, w := range live {
		all = append(all, w.Shape)
	}
	return record.Tape(func(g *graph.Graph, in []*graph.Node) []*graph.Node {
		return fn(nets.NewScope(g, live, in[len(shapes):]), in[:len(shapes)])
	}, all...)
}

// Function is graph code compiled for the CPU, for one goroutine.
type Function struct {
	program *tape.Program
	machine *tape.Machine
	live    []*nets.Weight
	args    int
}

// Compile prepares fn for arguments of the given shapes. Each call reads the live weights
// anew. All other weights keep the values that they have now.
func Compile(live []*nets.Weight, fn Graph, shapes ...[]int) (*Function, error) {
	recorded, err := Record(live, fn, shapes...)
	if err != nil {
		return nil, err
	}
	program, err := tape.Compile(recorded)
	if err != nil {
		return nil, err
	}
	return &Function{program, program.NewMachine(), live, len(shapes)}, nil
}

// Clone is the same function with memory of its own, for another goroutine.
func (f *Function) Clone() *Function {
	return &Function{f.program, f.program.NewMachine(), f.live, f.args}
}

// Arg is where argument i goes. It keeps its values from one call to the next.
func (f *Function) Arg(i int) []float32 { return f.machine.Input(i) }

// Result is result i of the last call.
func (f *Function) Result(i int) []float32 { return f.machine.Output(i) }

// Call copies args to the first arguments, runs the function and returns Result(0).
func (f *Function) Call(args ...[]float32) []float32 {
	for i, arg := range args {
		copy(f.Arg(i), arg)
	}
	for i, w := range f.live {
		copy(f.Arg(f.args+i), w.Values)
	}
	f.machine.Run()
	return f.Result(0)
}

// Shared is a function for all cores. It is cloned as often as it is in use at once.
type Shared struct {
	original *Function
	mutex    sync.Mutex
	idle     []*Function
}

// Share makes f usable from all cores. It takes f over.
func (f *Function) Share() *Shared { return &Shared{original: f, idle: []*Function{f}} }

// Borrow lends job a copy that nothing else is using.
func (s *Shared) Borrow(job func(own *Function)) {
	var own *Function
	s.mutex.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		own, s.idle = s.idle[last], s.idle[:last]
	}
	s.mutex.Unlock()
	if own == nil {
		own = s.original.Clone()
	}
	job(own)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = append(s.idle, own)
}

// Each calls job with each of 0 to n−1, on all cores, and lends it a clone of f.
func (f *Function) Each(n int, job func(own *Function, i int)) {
	parallel.With(n, f.Clone, job)
}

// Map applies fn to the rows of a table, and tabulates its results. fn maps [B, rows.Width] to [B, n].
func Map(fn nets.Mapping, rows *numeric.Table) (*numeric.Table, error) {
	const chunkValues = 1 << 15
	chunk := min(256, max(1, chunkValues/rows.Width))
	f, err := Compile(nil, Unary(fn), []int{chunk, rows.Width})
	if err != nil {
		return nil, err
	}
	mapped := &numeric.Table{Width: len(f.Result(0)) / chunk}
	mapped.Floats = make([]float32, rows.Len()*mapped.Width)
	f.Each((rows.Len()+chunk-1)/chunk, func(own *Function, i int) {
		from := i * chunk
		rows.Read(own.Arg(0)[:min(chunk, rows.Len()-from)*rows.Width], from)
		copy(mapped.Floats[from*mapped.Width:], own.Call())
	})
	return mapped, nil
}
