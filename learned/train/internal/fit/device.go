package fit

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// deviceBatchFactor widens batches on a GPU, where a small step costs no less than a large one.
const deviceBatchFactor = 8

// Device is a GoMLX backend to train on.
type Device struct{ backend compute.Backend }

// NewDevice trains on backend, which it then owns. A backend may load what an op needs only when it first
// runs, as CUDA's does cuBLAS and its own kernels, so NewDevice tries both. If that fails, it frees the backend.
func NewDevice(backend compute.Backend) (*Device, error) {
	const side = 64
	d, square := &Device{backend}, nets.Zeros(side, side)
	probe, err := d.compile([]*nets.Weight{square}, Objective{}, func(s *nets.Scope, _ []*graph.Node, _ *graph.Node) ([]*graph.Node, newValues) {
		return []*graph.Node{graph.Sin(graph.MatMul(s.Node(square), s.Node(square)))}, nil
	})
	if err == nil {
		_, _, err = probe.call(newBatch(Objective{}))
		probe.close()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close frees the device's memory.
func (d *Device) Close() { d.backend.Finalize() }

// deviceGraph is graph code that gives results, and may change some arrays.
type deviceGraph func(s *nets.Scope, feeds []*graph.Node, settings *graph.Node) ([]*graph.Node, newValues)

type newValues map[*nets.Weight]*graph.Node

// deviceFunction is a function of a batch and of some arrays, which stay on the device between calls.
type deviceFunction struct {
	backend compute.Backend
	exec    *graph.Exec
	arrays  []*nets.Weight
	packing
	// resident is the arrays' vector. Each call is given it to overwrite, and returns the next.
	resident *tensors.Tensor
	// tables stay on the device from the first call until close. They are not kept for the next
	// phase, since a recipe may change or drop a table between tasks.
	tables []*tensors.Tensor
}

// compile prepares fn for the batches of an objective, and sends the arrays.
func (d *Device) compile(arrays []*nets.Weight, o Objective, fn deviceGraph) (*deviceFunction, error) {
	f := &deviceFunction{backend: d.backend, arrays: arrays, packing: packingOf(arrays)}
	var tables []*numeric.Table
	for _, feed := range o.Feeds {
		switch t := feed.Table; {
		case t == nil || slices.Contains(tables, t):
		case t.Bytes != nil:
			tables, f.tables = append(tables, t), append(f.tables, tensors.FromFlatDataAndDimensions(t.Bytes, t.Len(), t.Width))
		default:
			tables, f.tables = append(tables, t), append(f.tables, tensors.FromFlatDataAndDimensions(t.Floats, t.Len(), t.Width))
		}
	}
	var err error
	f.exec, err = graph.NewExec(d.backend, func(g *graph.Graph, in []*graph.Node) []*graph.Node {
		feeds, settings := newBatch(o).read(in[1], func(i int) *graph.Node { return in[2+slices.Index(tables, o.Feeds[i].Table)] })
		results, changed := fn(nets.NewScope(g, arrays, f.unpack(in[0])), feeds, settings)
		next := make([]*graph.Node, len(arrays))
		for i, a := range arrays {
			next[i] = changed[a]
		}
		return append(results, f.replaced(in[0], next))
	})
	if err != nil {
		return nil, err
	}
	return f, f.send()
}

// call runs the function on a batch, and brings its results to the host.
func (f *deviceFunction) call(b *batch) ([][]float32, *graph.Graph, error) {
	words := tensors.FromFlatDataAndDimensions(b.words, len(b.words))
	defer free(words)
	donated, err := graph.DonateTensorBuffer(f.resident, f.backend, 0)
	if err != nil {
		return nil, nil, err
	}
	args := []any{donated, words} // GoMLX's own argument type
	for _, t := range f.tables {
		args = append(args, t)
	}
	results, g, err := f.exec.CallWithGraph(args...)
	if err != nil {
		return nil, nil, err
	}
	free(f.resident)
	f.resident, results = results[len(results)-1], results[:len(results)-1]
	defer free(results...)
	values := make([][]float32, len(results))
	for i, t := range results {
		if values[i], err = tensors.CopyFlatData[float32](t); err != nil {
			return nil, nil, err
		}
	}
	return values, g, nil
}

// fetch brings the arrays to the host.
func (f *deviceFunction) fetch() error {
	return tensors.ConstFlatData(f.resident, func(vector []float32) {
		for i, a := range f.arrays {
			copy(a.Values, vector[f.starts[i]:])
		}
	})
}

// send has the next call take the arrays as they are on the host.
func (f *deviceFunction) send() error {
	vector := make([]float32, f.len())
	for i, a := range f.arrays {
		copy(vector[f.starts[i]:], a.Values)
	}
	if f.resident != nil {
		free(f.resident)
	}
	f.resident = tensors.FromFlatDataAndDimensions(vector, len(vector))
	return nil
}

func (f *deviceFunction) close() {
	f.exec.Finalize()
	free(append(f.tables, f.resident)...)
}

// free releases tensors now, as the garbage collector cannot see how full a device is.
func free(all ...*tensors.Tensor) {
	for _, t := range all {
		_ = t.FinalizeAll() // a tensor that cannot be freed goes with its backend
	}
}

// trainingStep is the graph of a whole step. Its results are the loss and its gradients.
func trainingStep(o Objective, weights []*nets.Weight, optimizer []*soap) deviceGraph {
	return func(s *nets.Scope, feeds []*graph.Node, settings *graph.Node) ([]*graph.Node, newValues) {
		results, changed := lossAndGradients(o, weights)(s, feeds), newValues{}
		for i, own := range optimizer {
			for k, values := range own.update(s, results[1+i], settings) {
				changed[own.changing()[k]] = values
			}
		}
		return results, changed
	}
}

// deviceEngine trains with one graph for the loss, its gradients and the updates.
type deviceEngine struct {
	*deviceFunction
	batches *lookahead
}

// newDeviceEngine is told the lots of the steps that it will be asked for.
func newDeviceEngine(d *Device, weights []*nets.Weight, optimizer []*soap, phase Phase, expected []lot) (*deviceEngine, error) {
	objective := phase.Objective(phase.Batch * deviceBatchFactor)
	f, err := d.compile(arraysOf(optimizer), objective, func(s *nets.Scope, feeds []*graph.Node, settings *graph.Node) ([]*graph.Node, newValues) {
		results, changed := trainingStep(objective, weights, optimizer)(s, feeds, settings)
		return results[:1], changed
	})
	if err != nil {
		return nil, err
	}
	return &deviceEngine{f, newLookahead(objective, expected)}, nil
}

func (e *deviceEngine) step(seed uint64, progress float64, settings []float32) (float64, error) {
	b := e.batches.take(lot{seed, progress})
	b.putSettings(settings)
	results, _, err := e.call(b)
	if err != nil {
		return 0, err
	}
	return float64(results[0][0]), nil
}

func (e *deviceEngine) close() {
	e.batches.close()
	e.deviceFunction.close()
}
