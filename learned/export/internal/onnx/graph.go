// Package onnx translates tapes to ONNX models.
package onnx

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/doppel/doppel/learned/internal/tape"
)

const (
	irVersion = 8
	opset     = 17
	// batchName is what a graph calls the length of its free axis.
	batchName = "batch"
)

// Signature names a model's parts.
type Signature struct {
	Name string
	// Inputs and Outputs name the tape's arguments and results.
	Inputs, Outputs []string
	// Batched lists the inputs, each with a first axis of length 1, that should take any number
	// of rows and give as many rows of every output. They keep their one row if the tape's ops
	// would mix the rows up.
	Batched  []string
	Metadata map[string]string
}

// Mark is how every file from [Marshal] begins: with its version and producer.
func Mark() string {
	return string(message{}.int(modelIRVersion, irVersion).string(modelProducer, "doppel"))
}

// Marshal returns the ONNX file of a checked tape.
func Marshal(t *tape.Tape, s Signature) ([]byte, error) {
	g := newWriter().newGraph(t, s)
	for k, i := range t.Inputs {
		g.declare(graphInput, s.Inputs[k], i)
	}
	results, err := g.translateAll(s.Inputs)
	for k, i := range t.Outputs {
		g.namedNode(s.Outputs[k], "Identity", results[k:k+1])
		g.declare(graphOutput, s.Outputs[k], i)
	}
	return g.model(s), err
}

// writer gathers a GraphProto.
type writer struct {
	// initializers names each encoded tensor, so that equal ones are stored once.
	initializers map[string]string
	names        int
	// constants are the initializers, and encoded the other fields.
	constants, encoded message
}

func newWriter() *writer { return &writer{initializers: map[string]string{}} }

func (w *writer) model(s Signature) []byte {
	model := message(Mark()).
		bytes(modelGraph, slices.Concat(w.constants, w.encoded).string(graphName, s.Name)).
		bytes(modelOpset, message{}.int(opsetVersion, opset))
	for _, key := range slices.Sorted(maps.Keys(s.Metadata)) {
		model = model.bytes(modelMetadata, message{}.string(entryKey, key).string(entryValue, s.Metadata[key]))
	}
	return model
}

// graph is a tape on its way into a writer.
type graph struct {
	*writer
	tape *tape.Tape
	// readers lists the ops that read each op and lead to an output. An output reads as op -1.
	readers [][]int
	// batched marks the ops whose first axis is as long as in the tape times the batch.
	batched []bool
	// values names the tensor of each op that has one yet.
	values []string
	// repeats remembers the results of [graph.repeated].
	repeats map[int]string
}

func (w *writer) newGraph(t *tape.Tape, s Signature) *graph {
	g := &graph{writer: w, tape: t, readers: make([][]int, len(t.Ops)), batched: batchedOps(t, s), values: make([]string, len(t.Ops)), repeats: map[int]string{}}
	for _, i := range t.Outputs {
		g.readers[i] = append(g.readers[i], -1)
	}
	for i, op := range slices.Backward(t.Ops) {
		if len(g.readers[i]) > 0 {
			for _, j := range op.In {
				g.readers[j] = append(g.readers[j], i)
			}
		}
	}
	return g
}

// value names the tensor of op i. A constant is stored only once it is asked for.
func (g *graph) value(i int) string {
	if g.values[i] == "" {
		g.values[i] = g.floats(g.tape.Ops[i].Shape, g.tape.Ops[i].Data...)
	}
	return g.values[i]
}

// translateAll adds the tape's nodes, given the names of its arguments, and names its results.
func (g *graph) translateAll(arguments []string) (results []string, err error) {
	for k, i := range g.tape.Inputs {
		g.values[i] = arguments[k]
	}
	for i := range g.tape.Ops {
		if err := g.translate(i); err != nil {
			return make([]string, len(g.tape.Outputs)), fmt.Errorf("op %d: %w", i, err)
		}
	}
	for _, i := range g.tape.Outputs {
		results = append(results, g.value(i))
	}
	return results, nil
}

// declare adds op i to the graph's inputs or outputs.
func (g *graph) declare(field protowire.Number, name string, i int) {
	free := ""
	if g.batched[i] {
		free = batchName
	}
	g.declareShape(field, name, dataFloat, g.tape.Ops[i].Shape, free)
}

// declareShape adds an input or an output. Unless free is empty, it names the first axis, which may then have any length.
func (w *writer) declareShape(field protowire.Number, name string, dataType int, lengths []int, free string) {
	var shape message
	for axis, d := range lengths {
		dim := message{}.int(dimValue, d)
		if axis == 0 && free != "" {
			dim = message{}.string(dimParam, free)
		}
		shape = shape.bytes(shapeDim, dim)
	}
	tensor := message{}.int(typeElementType, dataType).bytes(typeShape, shape)
	w.encoded = w.encoded.bytes(field, message{}.string(valueName, name).bytes(valueType, message{}.bytes(typeTensor, tensor)))
}

func (w *writer) newName(stem string) string {
	w.names++
	return fmt.Sprint(stem, "_", w.names)
}

// node adds an operator with no attributes, and names its result.
func (w *writer) node(operator string, inputs ...string) string { return w.nodeWith(operator, inputs) }

// nodeWith is node for an operator with attributes.
func (w *writer) nodeWith(operator string, inputs []string, attributes ...message) string {
	return w.namedNode(w.newName(operator), operator, inputs, attributes...)
}

func (w *writer) namedNode(name, operator string, inputs []string, attributes ...message) string {
	w.addNode([]string{name}, operator, inputs, attributes)
	return name
}

func (w *writer) addNode(results []string, operator string, inputs []string, attributes []message) {
	var node message
	for _, input := range inputs {
		node = node.string(nodeInput, input)
	}
	for _, result := range results {
		node = node.string(nodeOutput, result)
	}
	node = node.string(nodeOpType, operator)
	for _, attribute := range attributes {
		node = node.bytes(nodeAttribute, attribute)
	}
	w.encoded = w.encoded.bytes(graphNode, node)
}

// floats names a constant tensor.
func (w *writer) floats(shape []int, values ...float32) string {
	var raw []byte
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(v))
	}
	return w.initializer(dataFloat, shape, raw)
}

// ints names a constant list of integers.
func (w *writer) ints(values ...int) string {
	var raw []byte
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(v))
	}
	return w.initializer(dataInt64, []int{len(values)}, raw)
}

func (w *writer) initializer(dataType int, shape []int, raw []byte) string {
	tensor := message{}.ints(tensorDims, shape).int(tensorDataType, dataType).bytes(tensorRawData, raw)
	name, stored := w.initializers[string(tensor)]
	if !stored {
		name = w.newName("constant")
		w.initializers[string(tensor)] = name
		w.constants = w.constants.bytes(graphInitializer, tensor.string(tensorName, name))
	}
	return name
}
