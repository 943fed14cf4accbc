package onnx

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// step is one op to translate.
type step struct {
	*tape.Op
	*graph
	index int
}

// translations gives, for each kind of op, the nodes that compute it and the name of their result.
var translations = map[tape.Kind]func(step) string{
	tape.Neg: namesake, tape.Abs: namesake, tape.Exp: namesake, tape.Log: namesake,
	tape.Sqrt: namesake, tape.Sin: namesake, tape.Cos: namesake, tape.Tanh: namesake,
	tape.Sigmoid: namesake, tape.Floor: namesake, tape.Round: namesake, tape.Sign: namesake,
	tape.Add: namesake, tape.Sub: namesake, tape.Mul: namesake, tape.Div: namesake,
	tape.Min: namesake, tape.Max: namesake, tape.Softmax: namesake,

	tape.SiLU:      silu,
	tape.SiLUGrad:  siluGrad,
	tape.Atan2:     atan2,
	tape.Less:      comparison,
	tape.Equal:     comparison,
	tape.Where:     where,
	tape.Reshape:   reshape,
	tape.Transpose: transpose,
	tape.Broadcast: broadcast,
	tape.Slice:     slice,
	tape.Concat:    concat,
	tape.Pad:       pad,
	tape.Gather:    gather,
	tape.ReduceSum: reduceSum,
	tape.ReduceMax: reduceMax,
	tape.ArgMin:    argMin,
	tape.MatMul:    matMul,
	tape.Conv:      conv,
}

// translate adds the nodes of op i, unless nothing reads it or an earlier op has taken it in.
func (g *graph) translate(i int) error {
	op := &g.tape.Ops[i]
	if len(g.readers[i]) == 0 || len(op.In) == 0 || g.values[i] != "" {
		return nil
	}
	translation := translations[op.Kind]
	if translation == nil {
		return fmt.Errorf("%v has no translation to ONNX", op.Kind)
	}
	g.values[i] = translation(step{op, g, i})
	return nil
}

func (s step) operand(k int) string {
	if s.Kind.Elementwise() && s.batched[s.index] && !s.batched[s.In[k]] && s.operandShape(k)[0] > 1 {
		return s.repeated(s.In[k])
	}
	return s.value(s.In[k])
}

func (s step) operandShape(k int) []int { return s.tape.Ops[s.In[k]].Shape }

func (s step) operands() []string {
	names := make([]string, len(s.In))
	for k := range names {
		names[k] = s.operand(k)
	}
	return names
}

func (g *graph) scalar(x float32) string { return g.floats(nil, x) }

func (g *graph) cast(x string, dataType int) string {
	return g.nodeWith("Cast", []string{x}, intAttribute("to", dataType))
}

func (g *graph) permute(x string, axes ...int) string {
	return g.nodeWith("Transpose", []string{x}, intsAttribute("perm", axes...))
}

// namesake translates an op that ONNX has under the same name.
func namesake(s step) string { return s.node(s.Kind.String(), s.operands()...) }

func silu(s step) string { return s.node("Mul", s.operand(0), s.node("Sigmoid", s.operand(0))) }

func siluGrad(s step) string {
	x, one := s.operand(0), s.scalar(1)
	sigmoid := s.node("Sigmoid", x)
	slope := s.node("Mul", sigmoid, s.node("Add", one, s.node("Mul", x, s.node("Sub", one, sigmoid))))
	return s.node("Mul", s.operand(1), slope)
}

// atan2 finds the angle in the first quadrant, then mirrors it by the signs of x and y.
func atan2(s step) string {
	y, x, zero := s.operand(0), s.operand(1), s.scalar(0)
	angle := s.node("Atan", s.node("Abs", s.node("Div", y, x)))
	angle = s.node("Where", s.node("Equal", y, zero), zero, angle)
	angle = s.node("Where", s.node("Less", x, zero), s.node("Sub", s.scalar(math.Pi), angle), angle)
	return s.node("Where", s.node("Less", y, zero), s.node("Neg", angle), angle)
}

func comparison(s step) string { return s.cast(namesake(s), dataFloat) }

func where(s step) string {
	return s.node("Where", s.cast(s.operand(0), dataBool), s.operand(1), s.operand(2))
}

func reshape(s step) string {
	shape := slices.Clone(s.Shape)
	if s.batched[s.index] {
		shape[0] = -1
	}
	return s.node("Reshape", s.operand(0), s.ints(shape...))
}

func transpose(s step) string {
	if len(s.Shape) == 0 {
		return s.operand(0)
	}
	return s.permute(s.operand(0), s.Attr...)
}

// broadcast asks Expand only for the axes that grow. It leaves the others as they are.
func broadcast(s step) string {
	shape := slices.Clone(s.Shape)
	for axis, d := range s.operandShape(0) {
		shape[axis] /= d
	}
	return s.node("Expand", s.operand(0), s.ints(shape...))
}

// slice names only the axes that it changes, which spares the batch.
func slice(s step) string {
	var starts, ends, axes, steps []int
	for axis, d := range s.Shape {
		start, stride := s.Attr[axis], s.Attr[len(s.Shape)+axis]
		if start == 0 && d == s.operandShape(0)[axis] {
			continue
		}
		end := start + d*stride
		if end < 0 {
			end = math.MinInt32 // A small negative end would count from the back.
		}
		starts, ends, axes, steps = append(starts, start), append(ends, end), append(axes, axis), append(steps, stride)
	}
	if len(axes) == 0 {
		return s.operand(0)
	}
	return s.node("Slice", s.operand(0), s.ints(starts...), s.ints(ends...), s.ints(axes...), s.ints(steps...))
}

// concat repeats any operand that the batch shares, since Concat does not broadcast.
func concat(s step) string {
	operands := s.operands()
	if batched := slices.IndexFunc(s.In, func(j int) bool { return s.batched[j] }); batched >= 0 {
		for k, j := range s.In {
			if !s.batched[j] {
				rows := s.nodeWith("Shape", []string{operands[batched]}, intAttribute("end", 1))
				shape := s.nodeWith("Concat", []string{rows, s.ints(s.operandShape(k)[1:]...)}, intAttribute("axis", 0))
				operands[k] = s.node("Expand", operands[k], shape)
			}
		}
	}
	return s.nodeWith("Concat", operands, intAttribute("axis", s.Attr[0]))
}

func pad(s step) string {
	if len(s.Shape) == 0 {
		return s.operand(0)
	}
	pads := slices.Clone(s.Attr)
	for axis, before := range s.Attr {
		pads = append(pads, s.Shape[axis]-before-s.operandShape(0)[axis])
	}
	return s.node("Pad", s.operand(0), s.ints(pads...))
}

func gather(s step) string {
	last := float32(s.operandShape(0)[0] - 1)
	return s.node("Gather", s.operand(0), s.cast(s.node("Clip", s.operand(1), s.scalar(0), s.scalar(last)), dataInt64))
}

func reduceSum(s step) string { return s.node("ReduceSum", s.operand(0), s.ints(s.Attr...)) }

func reduceMax(s step) string {
	return s.nodeWith("ReduceMax", s.operands(), intsAttribute("axes", s.Attr...))
}

func argMin(s step) string {
	return s.cast(s.nodeWith("ArgMin", s.operands(), intAttribute("axis", len(s.Shape)-1)), dataFloat)
}
