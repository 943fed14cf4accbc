package onnx

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// batchedOps marks the ops that depend on a batched input. With a batch of N, such an op holds
// its N results one after another along its first axis. No op is marked if some op cannot work so.
func batchedOps(t *tape.Tape, s Signature) []bool {
	batched, none := make([]bool, len(t.Ops)), make([]bool, len(t.Ops))
	for k, i := range t.Inputs {
		batched[i] = slices.Contains(s.Batched, s.Inputs[k])
	}
	for i := range t.Ops {
		op := &t.Ops[i]
		if slices.ContainsFunc(op.In, func(j int) bool { return batched[j] }) {
			if len(op.Shape) == 0 || !keepsRowsApart(t, op, batched) {
				return none
			}
			batched[i] = true
		}
	}
	if slices.ContainsFunc(t.Outputs, func(i int) bool { return !batched[i] || t.Ops[i].Shape[0] != 1 }) {
		return none
	}
	return batched
}

// keepsRowsApart reports whether op, given its batched operands stacked along their first axis,
// yields its results stacked likewise.
func keepsRowsApart(t *tape.Tape, op *tape.Op, batched []bool) bool {
	// A batched operand has a row for each of the result's, and a shared one has one for all.
	// An element-wise op repeats a shared one of more rows.
	aligned := !slices.ContainsFunc(op.In, func(j int) bool {
		shape := t.Ops[j].Shape
		return len(shape) == 0 || batched[j] && shape[0] != op.Shape[0] || !batched[j] && shape[0] != 1 && !op.Kind.Elementwise()
	})
	switch op.Kind {
	case tape.Reshape:
		return true
	case tape.Transpose:
		return op.Attr[0] == 0
	case tape.Slice, tape.Pad:
		return aligned && op.Attr[0] == 0
	case tape.Concat, tape.ReduceSum, tape.ReduceMax:
		return aligned && op.Attr[0] != 0
	case tape.ArgMin, tape.Softmax:
		return len(op.Shape) > 1
	case tape.Gather:
		return !batched[op.In[0]]
	case tape.Conv:
		return !batched[op.In[1]]
	case tape.MatMul:
		if len(op.Shape) == 2 {
			return !batched[op.In[1]] && op.Attr[0] == 0
		}
	}
	return aligned
}

// repeated names op i, which the batch shares, stacked once for each member.
func (g *graph) repeated(i int) string {
	if g.repeats[i] == "" {
		first := g.tape.Inputs[slices.IndexFunc(g.tape.Inputs, func(j int) bool { return g.batched[j] })]
		members := g.nodeWith("Shape", []string{g.value(first)}, intAttribute("end", 1))
		others := g.ints(slices.Repeat([]int{1}, len(g.tape.Ops[i].Shape)-1)...)
		g.repeats[i] = g.node("Tile", g.value(i), g.nodeWith("Concat", []string{members, others}, intAttribute("axis", 0)))
	}
	return g.repeats[i]
}
