package train

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// batchSize is how many twins the batch tape steps at once.
const batchSize = 32

// mapping is graph code from one batch to another.
type mapping = func(s *nets.Scope, x *graph.Node) *graph.Node

func identity(_ *nets.Scope, x *graph.Node) *graph.Node { return x }

// draft is a model as graph code, which is what a recipe makes. Recording turns it into tapes.
type draft struct {
	// header needs the parts' names, the columns or the framing, and Code. Recording fills in
	// the other lengths and the times, and a filter that is left empty.
	header format.Header
	// embed maps observations to codes, and decode maps one code back.
	embed, decode mapping
	// keypoints maps a code to keypoints in the header's units. It may be nil.
	keypoints mapping
	// dynamics is nil for an autoencoder alone. Its unit of time is unit seconds, which is also
	// its longest step unless the header gives a MaxStep.
	dynamics nets.Dynamics
	unit     float64
	// region is where the training states lie.
	region region
	// The last unseen coordinates of a state are only guessed by a start. followed, if there are
	// any, samples the training states with those coordinates found.
	unseen   int
	followed *fit.Table
}

// observationShape is the shape of a batch of observations.
func (d *draft) observationShape(batch int) []int {
	return append([]int{batch}, d.header.ObservationShape()...)
}

// withInputs appends the shape of a batch of inputs, if the model has any.
func (d *draft) withInputs(batch int, shapes ...[]int) [][]int {
	if len(d.header.Inputs) == 0 {
		return shapes
	}
	return append(shapes, []int{batch, len(d.header.Inputs)})
}

// optional is args[i], or nil for inputs that the model does not have.
func optional(args []*graph.Node, i int) *graph.Node {
	if i < len(args) {
		return args[i]
	}
	return nil
}

// encode is the graph of [format.Tapes.Encode].
func (d *draft) encode(s *nets.Scope, args []*graph.Node) []*graph.Node {
	codes := d.embed(s, args[0])
	if d.dynamics == nil {
		return []*graph.Node{codes}
	}
	rows := func(x *graph.Node) []*graph.Node {
		if x == nil {
			return make([]*graph.Node, d.dynamics.History())
		}
		return nets.Unstack(graph.ExpandAxes(x, 1))
	}
	dt := s.Row([]float32{float32(d.header.Interval / d.unit)})
	return []*graph.Node{d.dynamics.Start(s, rows(codes), rows(optional(args, 1)), dt)}
}

// step is the graph of [format.Tapes.Step] and [format.Tapes.Batch].
func (d *draft) step(s *nets.Scope, args []*graph.Node) []*graph.Node {
	dt := graph.DivScalar(graph.Reshape(args[1], 1, 1), d.unit)
	return []*graph.Node{d.dynamics.Step(s, args[0], dt, optional(args, 2))}
}

// jacobian is the graph of [format.Tapes.Jacobian]. It steps a copy of the state for each of its
// coordinates, so that one backward pass gives every row.
func (d *draft) jacobian(s *nets.Scope, args []*graph.Node) []*graph.Node {
	n := d.header.State
	copies := slices.Clone(args)
	var with []*graph.Node
	for i := 0; i < len(args); i += 2 {
		copies[i] = graph.BroadcastToDims(args[i], n, args[i].Shape().Dim(1))
		with = append(with, copies[i])
	}
	return autodiff.Gradient(graph.ReduceAllSum(graph.Mul(d.step(s, copies)[0], s.Node(nets.Identity(n)))), with...)
}

// unary is f as a graph of one argument and one result.
func unary(f mapping) fit.Graph {
	return func(s *nets.Scope, args []*graph.Node) []*graph.Node { return []*graph.Node{f(s, args[0])} }
}

// ofCode is the graph that applies f to the code in a state.
func (d *draft) ofCode(f mapping) fit.Graph {
	return unary(func(s *nets.Scope, state *graph.Node) *graph.Node {
		return f(s, nets.Columns(state, 0, d.header.Code))
	})
}

// record makes the model's tapes, with its weights as they are now.
func (d *draft) record() (*format.Model, error) {
	h := &d.header
	h.MinHistory = 1
	if d.dynamics == nil {
		h.Interval = 0
	} else {
		h.MinHistory = d.dynamics.History()
		if h.MaxStep == 0 {
			h.MaxStep = d.unit
		}
	}
	h.History = max(h.History, h.MinHistory)

	var tapes format.Tapes
	var err error
	record := func(to **tape.Tape, name string, fn fit.Graph, shapes ...[]int) {
		if err != nil {
			return
		}
		if *to, err = fit.Record(nil, fn, shapes...); err != nil {
			err = fmt.Errorf("recording %s: %w", name, err)
		}
	}
	if record(&tapes.Encode, "encode", d.encode, d.withInputs(h.MinHistory, d.observationShape(h.MinHistory))...); err != nil {
		return nil, err
	}
	state, dt := tapes.Encode.OutputShape(0), []int{1}
	h.State = state[1]
	record(&tapes.Embed, "embed", unary(d.embed), d.observationShape(1))
	record(&tapes.Decode, "decode", d.ofCode(d.decode), state)
	record(&tapes.Distance, "distance", unary(d.region.distance), state)
	if d.keypoints != nil {
		record(&tapes.Keypoints, "keypoints", d.ofCode(d.keypoints), state)
	}
	if d.dynamics != nil {
		record(&tapes.Step, "step", d.step, d.withInputs(1, state, dt)...)
		record(&tapes.Batch, "batch", d.step, d.withInputs(batchSize, []int{batchSize, h.State}, dt)...)
		record(&tapes.Jacobian, "jacobian", d.jacobian, d.withInputs(1, state, dt)...)
	}
	if d.dynamics != nil && h.Filter.Measurement == nil {
		// With nothing known about the noise, believe each measurement as much as the model.
		const guess = 0.01
		h.Filter.Measurement = slices.Repeat([]float64{guess}, h.Code)
		h.Filter.Process = slices.Repeat([]float64{guess}, h.State)
		h.Filter.Start = slices.Repeat([]float64{10 * guess}, h.State)
		h.Filter.Spread = slices.Repeat([]float64{1}, h.State)
	}
	return &format.Model{Header: *h, Tapes: tapes}, err
}

// model records the draft and makes it runnable, by way of the checks that a model file passes.
func (d *draft) model() (*learned.Model, error) {
	recorded, err := d.record()
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := format.Write(&file, recorded); err != nil {
		return nil, err
	}
	return learned.Read(&file)
}
