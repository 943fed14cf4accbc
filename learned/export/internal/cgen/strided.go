package cgen

import (
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// formulas gives an element of the result in terms of the operands' elements.
var formulas = map[tape.Kind]string{
	tape.Neg:       "-%s",
	tape.Abs:       "fabsf(%s)",
	tape.Exp:       "exponential(%s)",
	tape.Log:       "logf(%s)",
	tape.Sqrt:      "sqrtf(%s)",
	tape.Sin:       "sinf(%s)",
	tape.Cos:       "cosf(%s)",
	tape.Tanh:      "hyperbolic_tangent(%s)",
	tape.Sigmoid:   "sigmoid(%s)",
	tape.SiLU:      "%[1]s * sigmoid(%[1]s)",
	tape.Floor:     "floorf(%s)",
	tape.Round:     "rintf(%s)",
	tape.Sign:      "(float)((%[1]s > 0) - (%[1]s < 0))",
	tape.Add:       "%s + %s",
	tape.Sub:       "%s - %s",
	tape.Mul:       "%s * %s",
	tape.Div:       "%s / %s",
	tape.Min:       "lesser(%s, %s)",
	tape.Max:       "greater(%s, %s)",
	tape.Atan2:     "atan2f(%s, %s)",
	tape.Less:      "(float)(%s < %s)",
	tape.Equal:     "(float)(%s == %s)",
	tape.SiLUGrad:  "silu_gradient(%s, %s)",
	tape.Where:     "choose(%s != 0, %s, %s)",
	tape.Broadcast: copied,
}

// copied is the formula of an op that only moves elements.
const copied = "%s"

// view is a tensor whose element (i, j, …) is at pointer[start + i·strides[0] + j·strides[1] + …].
type view struct {
	pointer string
	start   int
	strides []int
}

// whole views a tensor as it is stored. Along an axis of length 1, it repeats.
func whole(pointer string, shape []int) view {
	strides := tape.Strides(shape)
	for axis, d := range shape {
		if d == 1 {
			strides[axis] = 0
		}
	}
	return view{pointer, 0, strides}
}

func elementwise(s step) {
	views := []view{whole(s.result, s.Shape)}
	for k := range s.In {
		views = append(views, whole(s.operand(k), s.operandShape(k)))
	}
	s.apply(formulas[s.Kind], s.Shape, views...)
}

func transpose(s step) {
	from := view{pointer: s.operand(0)}
	for _, axis := range s.Attr {
		from.strides = append(from.strides, tape.Strides(s.operandShape(0))[axis])
	}
	s.apply(copied, s.Shape, whole(s.result, s.Shape), from)
}

func slice(s step) {
	from := whole(s.operand(0), s.operandShape(0))
	for axis := range s.Shape {
		from.start += s.Attr[axis] * from.strides[axis]
		from.strides[axis] *= s.Attr[len(s.Shape)+axis]
	}
	s.apply(copied, s.Shape, whole(s.result, s.Shape), from)
}

func concat(s step) {
	axis, to := s.Attr[0], whole(s.result, s.Shape)
	for k := range s.In {
		shape := s.operandShape(k)
		s.apply(copied, shape, to, whole(s.operand(k), shape))
		to.start += shape[axis] * to.strides[axis]
	}
}

func pad(s step) {
	s.f.statement("memset(%s, 0, %d * sizeof(float))", s.result, tape.Size(s.Shape))
	to := whole(s.result, s.Shape)
	for axis, before := range s.Attr {
		to.start += before * to.strides[axis]
	}
	s.apply(copied, s.operandShape(0), to, whole(s.operand(0), s.operandShape(0)))
}

// apply sets each element of the first view to the formula of the others' elements.
func (s step) apply(formula string, shape []int, views ...view) {
	counters, strides := mergeAxes(shape, views)
	var pointers []string
	var elements []any
	for k, v := range views {
		// The start goes to the caller, so that more ops share the kernel.
		if v.start != 0 {
			v.pointer += fmt.Sprint(" + ", v.start)
		}
		pointers = append(pointers, v.pointer)
		if k > 0 {
			elements = append(elements, operandNames[k-1]+"["+index(0, counters, strides[k]...)+"]")
		}
	}
	var body block
	body.loop(counters, func() {
		body.line("y[%s] = %s;", index(0, counters, strides[0]...), fmt.Sprintf(formula, elements...))
	})
	s.call(&body, pointers[0], pointers[1:]...)
}

// mergeAxes returns the fewest loops that visit shape, and each view's strides along them. Two
// axes become one where every view runs on from the inner into the outer.
func mergeAxes(shape []int, views []view) (counters []counter, strides [][]int) {
	strides = make([][]int, len(views))
	inner := -1
	for axis, d := range slices.Backward(shape) {
		if d == 1 {
			continue
		}
		if inner >= 0 && !slices.ContainsFunc(views, func(v view) bool {
			return v.strides[axis] != v.strides[inner]*counters[0].count
		}) {
			counters[0].count *= d
			continue
		}
		inner = axis
		counters = slices.Insert(counters, 0, counter{fmt.Sprint("i", len(counters)), d})
		for k, v := range views {
			strides[k] = slices.Insert(strides[k], 0, v.strides[axis])
		}
	}
	return counters, strides
}
