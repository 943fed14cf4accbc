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
	g := newGraph(t, s)
	for k, i := range t.Inputs {
		g.values[i] = s.Inputs[k]
		g.declare(graphInput, s.Inputs[k], i)
	}
	for i := range t.Ops {
		if err := g.translate(i); err != nil {
			return nil, fmt.Errorf("op %d: %w", i, err)
		}
	}
	for k, i := range t.Outputs {
		g.namedNode(s.Outputs[k], "Identity", []string{g.value(i)})
		g.declare(graphOutput, s.Outputs[k], i)
	}

	model := message(Mark()).
		bytes(modelGraph, g.encoded.string(graphName, s.Name)).
		bytes(modelOpset, message{}.int(opsetVersion, opset))
	for _, key := range slices.Sorted(maps.Keys(s.Metadata)) {
		model = model.bytes(modelMetadata, message{}.string(entryKey, key).string(entryValue, s.Metadata[key]))
	}
	return model, nil
}

// graph is a tape on its way to being a GraphProto.
type graph struct {
	tape *tape.Tape
	// readers lists the ops that read each op and lead to an output. An output reads as op -1.
	readers [][]int
	// batched marks the ops whose first axis is as long as in the tape times the batch.
	batched []bool
	// values names the tensor of each op that has one yet.
	values []string
	// initializers names each encoded tensor, so that equal ones are stored once.
	initializers map[string]string
	names        int
	encoded      message
}

func newGraph(t *tape.Tape, s Signature) *graph {
	g := &graph{
		tape: t, readers: make([][]int, len(t.Ops)), batched: batchedOps(t, s),
		values: make([]string, len(t.Ops)), initializers: map[string]string{},
	}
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

// declare adds op i to the graph's inputs or outputs.
func (g *graph) declare(field protowire.Number, name string, i int) {
	var shape message
	for axis, d := range g.tape.Ops[i].Shape {
		dim := message{}.int(dimValue, d)
		if axis == 0 && g.batched[i] {
			dim = message{}.string(dimParam, batchName)
		}
		shape = shape.bytes(shapeDim, dim)
	}
	tensor := message{}.int(typeElementType, dataFloat).bytes(typeShape, shape)
	g.encoded = g.encoded.bytes(field, message{}.string(valueName, name).bytes(valueType, message{}.bytes(typeTensor, tensor)))
}

func (g *graph) newName(stem string) string {
	g.names++
	return fmt.Sprint(stem, "_", g.names)
}

// node adds an operator with no attributes, and names its result.
func (g *graph) node(operator string, inputs ...string) string { return g.nodeWith(operator, inputs) }

// nodeWith is node for an operator with attributes.
func (g *graph) nodeWith(operator string, inputs []string, attributes ...message) string {
	return g.namedNode(g.newName(operator), operator, inputs, attributes...)
}

func (g *graph) namedNode(name, operator string, inputs []string, attributes ...message) string {
	var node message
	for _, input := range inputs {
		node = node.string(nodeInput, input)
	}
	node = node.string(nodeOutput, name).string(nodeOpType, operator)
	for _, attribute := range attributes {
		node = node.bytes(nodeAttribute, attribute)
	}
	g.encoded = g.encoded.bytes(graphNode, node)
	return name
}

// floats names a constant tensor.
func (g *graph) floats(shape []int, values ...float32) string {
	var raw []byte
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(v))
	}
	return g.initializer(dataFloat, shape, raw)
}

// ints names a constant list of integers.
func (g *graph) ints(values ...int) string {
	var raw []byte
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(v))
	}
	return g.initializer(dataInt64, []int{len(values)}, raw)
}

func (g *graph) initializer(dataType int, shape []int, raw []byte) string {
	tensor := message{}.ints(tensorDims, shape).int(tensorDataType, dataType).bytes(tensorRawData, raw)
	name, stored := g.initializers[string(tensor)]
	if !stored {
		name = g.newName("constant")
		g.initializers[string(tensor)] = name
		g.encoded = g.encoded.bytes(graphInitializer, tensor.string(tensorName, name))
	}
	return name
}
