package onnx

import (
	"errors"
	"math"

	"github.com/doppel/doppel/learned/internal/tape"
)

// rowsName is what a graph calls the length of a history.
const rowsName = "rows"

// Start is a graph that maps a history of any length to a state. The history is one or more inputs, each
// with a row for each time.
type Start struct {
	// Of the last Most rows, Encode takes as many of the first as its arguments have, or Recall does if it is
	// not nil and there are enough.
	Most           int
	Encode, Recall *tape.Tape
	// The rest are filtered, unless Begin is nil. That gives a belief. For each row, Carry runs Steps times on
	// the row before, and Correct once on the row. Both map a state, a belief and a row to a state and a belief.
	Begin, Carry, Correct *tape.Tape
	Steps                 int
}

// MarshalStart returns the ONNX file of a start whose tapes are checked.
func MarshalStart(start Start, s Signature) ([]byte, error) {
	w := &starter{writer: newWriter(), Start: start}
	for k, i := range start.Encode.Inputs {
		w.declareShape(graphInput, s.Inputs[k], dataFloat, start.Encode.Ops[i].Shape, rowsName)
		w.history = append(w.history, w.node("Slice", s.Inputs[k], w.ints(-start.Most), w.ints(math.MaxInt32), w.ints(0)))
	}
	rows := w.nodeWith("Shape", w.history[:1], intAttribute("end", 1))
	encoded := func(t *tape.Tape) func() []string {
		return func() []string {
			taken := w.ints(t.InputShape(0)[0])
			return []string{w.call(t, w.rows(t, 0, w.ints(0), taken)...)[0], taken}
		}
	}
	state, count := port{dataFloat, start.Encode.OutputShape(0)}, port{dataInt64, []int{1}}
	var first []string
	if start.Recall == nil {
		first = encoded(start.Encode)()
	} else {
		branch := func(name string, t *tape.Tape) message {
			return w.subgraph(name, nil, []port{state, count}, func([]string) []string { return encoded(t)() })
		}
		tooFew := w.node("Less", rows, w.ints(start.Recall.InputShape(0)[0]))
		first = w.nodeWithResults(2, "If", []string{tooFew}, branch("then_branch", start.Encode), branch("else_branch", start.Recall))
	}
	last := first[0]
	if start.Begin != nil {
		last = w.filter(first[0], first[1], rows)
	}
	w.namedNode(s.Outputs[0], "Identity", []string{last})
	w.declareShape(graphOutput, s.Outputs[0], dataFloat, state.shape, "")
	return w.model(s), w.err
}

type starter struct {
	*writer
	Start
	// history names the inputs, cut to their last rows.
	history []string
	err     error
}

// filter takes a state through the rows from first up to end.
func (w *starter) filter(state, first, end string) string {
	return w.loop(w.node("Sub", end, first), []string{state, w.call(w.Begin)[0]}, func(i string, carried []string) []string {
		row := w.node("Add", first, i)
		before := w.rows(w.Carry, 2, w.node("Sub", row, w.ints(1)), row)
		carried = w.loop(w.ints(w.Steps), carried, func(_ string, carried []string) []string { return w.call(w.Carry, append(carried, before...)...) })
		return w.call(w.Correct, append(carried, w.rows(w.Correct, 2, row, w.node("Add", row, w.ints(1)))...)...)
	})[0]
}

// rows is a part of the history, as a tape's arguments from number first on. Too few rows fail to reshape.
func (w *starter) rows(t *tape.Tape, first int, from, to string) (parts []string) {
	for k, input := range w.history {
		parts = append(parts, w.node("Reshape", w.node("Slice", input, from, to, w.ints(0)), w.ints(t.InputShape(first+k)...)))
	}
	return parts
}

// call adds a tape's ops, given its arguments, and names its results.
func (w *starter) call(t *tape.Tape, arguments ...string) []string {
	results, err := w.newGraph(t, Signature{Inputs: arguments}).translateAll(arguments)
	w.err = errors.Join(w.err, err)
	return results
}

// loop runs body count [1] times on a state and a belief. It is given the number of the turn.
func (w *starter) loop(count string, carried []string, body func(i string, carried []string) []string) []string {
	ports := []port{{dataInt64, nil}, {dataBool, nil}, {dataFloat, w.Carry.InputShape(0)}, {dataFloat, w.Carry.InputShape(1)}}
	graph := w.subgraph("body", ports, ports[1:], func(in []string) []string { return append(in[1:2:2], body(in[0], in[2:])...) })
	return w.nodeWithResults(2, "Loop", append([]string{w.node("Squeeze", count), ""}, carried...), graph)
}

// port is the type of a subgraph's input or output.
type port struct {
	dataType int
	shape    []int
}

// subgraph is an attribute that holds the nodes which body adds. They may read any name outside.
func (w *writer) subgraph(attribute string, inputs, outputs []port, body func(inputs []string) []string) message {
	outer := w.encoded
	w.encoded = nil
	var names []string
	for _, p := range inputs {
		names = append(names, w.newName("carried"))
		w.declareShape(graphInput, names[len(names)-1], p.dataType, p.shape, "")
	}
	for k, result := range body(names) {
		w.declareShape(graphOutput, w.node("Identity", result), outputs[k].dataType, outputs[k].shape, "")
	}
	inner := w.encoded.string(graphName, w.newName(attribute))
	w.encoded = outer
	return message{}.string(attributeName, attribute).bytes(attributeGraph, inner).int(attributeType, typeGraph)
}

// nodeWithResults is nodeWith for an operator with so many results.
func (w *writer) nodeWithResults(count int, operator string, inputs []string, attributes ...message) (results []string) {
	for range count {
		results = append(results, w.newName(operator))
	}
	w.addNode(results, operator, inputs, attributes)
	return results
}
