package fit

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// deviceBatchFactor widens batches on a GPU, where a small step costs no less than a large one.
const deviceBatchFactor = 8

// Device is a GoMLX backend to train on.
type Device struct{ backend compute.Backend }

// NewDevice trains on backend, which it then owns. A backend may load its libraries only when an
// op first needs them, as CUDA's does cuBLAS, so NewDevice tries a product of matrices. If that
// fails, it frees the backend.
func NewDevice(backend compute.Backend) (*Device, error) {
	const side = 64
	d, square := &Device{backend}, nets.Zeros(side, side)
	probe, err := d.compile([]*nets.Weight{square}, Objective{}, func(s *nets.Scope, _ []*graph.Node) []*graph.Node {
		return []*graph.Node{graph.MatMul(s.Node(square), s.Node(square))}
	})
	if err == nil {
		live := upload([]*nets.Weight{square})
		var results []*tensors.Tensor
		results, _, err = probe.call(live)
		free(append(results, live...))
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

// deviceFunction is a function of an objective's feeds and of some arrays, on a device.
type deviceFunction struct {
	exec      *graph.Exec
	objective Objective
	slots     []Slot
	// tables stay on the device from the first call until close. They are not kept for the next
	// phase, since a recipe may change or drop a table between tasks.
	tables map[*numeric.Table]*tensors.Tensor
}

// compile prepares fn, whose arguments are the feeds and then any more that a call gives.
func (d *Device) compile(live []*nets.Weight, o Objective, fn Graph) (*deviceFunction, error) {
	exec, err := graph.NewExec(d.backend, func(g *graph.Graph, in []*graph.Node) []*graph.Node {
		s, in := nets.NewScope(g, live, in), in[len(live):]
		var args []*graph.Node
		for _, feed := range o.Feeds {
			arg := in[0]
			if in = in[1:]; feed.Table != nil {
				arg = graph.Reshape(graph.ConvertDType(graph.Gather(in[0], arg), dtypes.Float32), feed.Shape...)
				in = in[1:]
			}
			args = append(args, arg)
		}
		return fn(s, append(args, in...))
	})
	if err != nil {
		return nil, err
	}
	slots := newSlots(o.Feeds, func(i int) []float32 { return make([]float32, size(o.Feeds[i].Shape)) })
	f := &deviceFunction{exec, o, slots, map[*numeric.Table]*tensors.Tensor{}}
	for _, feed := range o.Feeds {
		switch t := feed.Table; {
		case t == nil || f.tables[t] != nil:
		case t.Bytes != nil:
			f.tables[t] = tensors.FromFlatDataAndDimensions(t.Bytes, t.Len(), t.Width)
		default:
			f.tables[t] = tensors.FromFlatDataAndDimensions(t.Floats, t.Len(), t.Width)
		}
	}
	return f, nil
}

// draw fills the slots with a batch.
func (f *deviceFunction) draw(rng *rand.Rand, progress float64) {
	f.objective.Draw(rng, progress, f.slots)
}

// call runs the function on the batch last drawn, with a tensor for each live array. It frees more.
func (f *deviceFunction) call(live []*tensors.Tensor, more ...*tensors.Tensor) ([]*tensors.Tensor, *graph.Graph, error) {
	all, drawn := slices.Clone(live), slices.Clone(more)
	for i, feed := range f.objective.Feeds {
		if feed.Table == nil {
			drawn = append(drawn, tensors.FromFlatDataAndDimensions(f.slots[i].Values, feed.Shape...))
			all = append(all, drawn[len(drawn)-1])
		} else {
			drawn = append(drawn, tensors.FromFlatDataAndDimensions(f.slots[i].Rows, feed.rows(), 1))
			all = append(all, drawn[len(drawn)-1], f.tables[feed.Table])
		}
	}
	defer free(drawn)
	var args []any // GoMLX's own argument type
	for _, t := range append(all, more...) {
		args = append(args, t)
	}
	return f.exec.CallWithGraph(args...)
}

func (f *deviceFunction) close() {
	f.exec.Finalize()
	free(slices.Collect(maps.Values(f.tables)))
}

func upload(arrays []*nets.Weight) []*tensors.Tensor {
	uploaded := make([]*tensors.Tensor, len(arrays))
	for i, a := range arrays {
		uploaded[i] = tensors.FromFlatDataAndDimensions(a.Values, a.Shape...)
	}
	return uploaded
}

// free releases tensors now, as the garbage collector cannot see how full a device is.
func free(all []*tensors.Tensor) {
	for _, t := range all {
		_ = t.FinalizeAll() // a tensor that cannot be freed goes with its backend
	}
}

// deviceEngine trains with one graph for the loss, its gradients and the updates. The
// optimizer's arrays stay on the device between steps.
type deviceEngine struct {
	function *deviceFunction
	arrays   []*nets.Weight
	resident []*tensors.Tensor
	// changing is the place in arrays of each result after the loss.
	changing []int
}

func newDeviceEngine(d *Device, weights []*nets.Weight, optimizer []*soap, phase Phase) (*deviceEngine, error) {
	e := &deviceEngine{}
	for _, o := range optimizer {
		e.arrays = append(e.arrays, o.arrays...)
		for _, array := range o.changing() {
			e.changing = append(e.changing, slices.Index(e.arrays, array))
		}
	}
	objective := phase.Objective(phase.Batch * deviceBatchFactor)
	var err error
	e.function, err = d.compile(e.arrays, objective, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		feeds, settings := args[:len(args)-1], args[len(args)-1]
		gradients := lossAndGradients(objective, weights)(s, feeds)
		results := []*graph.Node{gradients[0]}
		for i, o := range optimizer {
			results = append(results, o.update(s, gradients[1+i], settings)...)
		}
		return results
	})
	if err != nil {
		return nil, err
	}
	return e, e.send()
}

func (e *deviceEngine) step(seed uint64, progress float64, settings []float32) (float64, error) {
	e.function.draw(rand.New(rand.NewPCG(seed, 0)), progress)
	results, _, err := e.function.call(e.resident, tensors.FromFlatDataAndDimensions(settings, len(settings)))
	if err != nil {
		return 0, err
	}
	defer free(results)
	for i, place := range e.changing {
		e.resident[place], results[1+i] = results[1+i], e.resident[place]
	}
	loss, err := tensors.CopyFlatData[float32](results[0])
	if err != nil {
		return 0, err
	}
	return float64(loss[0]), nil
}

func (e *deviceEngine) fetch() error {
	for _, place := range e.changing {
		err := tensors.ConstFlatData(e.resident[place], func(values []float32) { copy(e.arrays[place].Values, values) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *deviceEngine) send() error {
	free(e.resident)
	e.resident = upload(e.arrays)
	return nil
}

func (e *deviceEngine) close() {
	free(e.resident)
	e.function.close()
}
