package tape

import (
	"errors"
	"fmt"
	"slices"
)

// The limits on a tape.
const (
	// MaxOps limits the ops, and the outputs.
	MaxOps = 1 << 18
	// MaxRank limits the axes of a tensor.
	MaxRank = 8
	// MaxElements limits the elements of one tensor, and the magnitude of an attribute.
	MaxElements = 1 << 27
	// MaxMemory limits the float32 values that a Machine holds, and those that a Program holds.
	MaxMemory = 1 << 28
	// MaxWork limits [Tape.Work].
	MaxWork = 1 << 38

	// maxIndex limits an axis that is indexed by float32 values, which are whole up to here.
	maxIndex = 1 << 24
)

// Check returns an error unless every operand, shape, attribute and size in t is valid and
// within the limits. It takes time in proportion to the number of ops, whatever their shapes.
func (t *Tape) Check() error {
	if n := max(len(t.Ops), len(t.Outputs)); n > MaxOps {
		return fmt.Errorf("%d ops or outputs are more than the limit of %d", n, MaxOps)
	}
	var in [][]int
	inputs := 0
	for i := range t.Ops {
		op := &t.Ops[i]
		in = in[:0]
		for _, j := range op.In {
			if j < 0 || j >= i {
				return fmt.Errorf("op %d (%v): operand %d is not an earlier op", i, op.Kind, j)
			}
			in = append(in, t.Ops[j].Shape)
		}
		if err := op.check(in); err != nil {
			return fmt.Errorf("op %d (%v): %w", i, op.Kind, err)
		}
		if op.Kind == Input {
			inputs++
		}
	}
	if work := t.Work(); work > MaxWork {
		return fmt.Errorf("a run takes %.3g operations, more than the limit of %.3g", work, float64(MaxWork))
	}
	return t.checkEnds(inputs)
}

// checkEnds checks the lists of inputs and outputs, given the number of Input ops.
func (t *Tape) checkEnds(inputs int) error {
	for _, i := range slices.Concat(t.Inputs, t.Outputs) {
		if i < 0 || i >= len(t.Ops) {
			return fmt.Errorf("input or output %d is not one of the %d ops", i, len(t.Ops))
		}
	}
	listed := slices.Compact(slices.Sorted(slices.Values(t.Inputs)))
	if len(t.Inputs) != inputs || len(listed) != inputs ||
		slices.ContainsFunc(listed, func(i int) bool { return t.Ops[i].Kind != Input }) {
		return errors.New("the inputs do not list each Input op once")
	}
	return nil
}

// check checks op, given the shapes of its operands.
func (op *Op) check(in [][]int) error {
	if !op.Kind.known() {
		return errors.New("unknown kind")
	}
	if err := checkShape(op.Shape); err != nil {
		return err
	}
	kind := kinds[op.Kind]
	if len(in) != kind.arity && (kind.arity != variadic || len(in) == 0) {
		return fmt.Errorf("cannot take %d operands", len(in))
	}
	values := 0
	if op.Kind == Const {
		values = Size(op.Shape)
	}
	if len(op.Data) != values {
		return fmt.Errorf("holds %d values, not %d", len(op.Data), values)
	}
	if len(op.Attr) > 2*MaxRank || slices.ContainsFunc(op.Attr, func(a int) bool { return a < -MaxElements || a > MaxElements }) {
		return errors.New("attributes are too many or too large")
	}
	if !kind.rule(op, in) {
		return fmt.Errorf("operands %v with attributes %v cannot give shape %v", in[:min(len(in), 4)], op.Attr, op.Shape)
	}
	return nil
}

func checkShape(shape []int) error {
	if len(shape) > MaxRank {
		return fmt.Errorf("%d axes are more than the limit of %d", len(shape), MaxRank)
	}
	size := 1
	for _, d := range shape {
		if d < 1 || d > MaxElements/size {
			return fmt.Errorf("shape %v is empty or has more than %d elements", shape, MaxElements)
		}
		size *= d
	}
	return nil
}

// elementWork is what reading or writing one element counts for, in multiply-adds.
const elementWork = 4

// Work estimates what one run of a checked tape costs: the multiply-adds of its products and
// convolutions, and 4 for each element that an op reads or writes.
func (t *Tape) Work() float64 {
	work := 0.0
	for i := range t.Ops {
		op := &t.Ops[i]
		size := float64(Size(op.Shape))
		work += elementWork * size
		for _, j := range op.In {
			work += elementWork * float64(Size(t.Ops[j].Shape))
		}
		switch op.Kind {
		case MatMul:
			_, k := matrixShape(t.Ops[op.In[0]].Shape, op.Attr[0])
			work += size * float64(k)
		case Conv, ConvKernelGrad:
			work += elementWork * float64(Size(paddedShape(t.Ops[op.In[0]].Shape, op.Attr)))
			work += size * float64(Size(t.Ops[op.In[1]].Shape[:3]))
		}
	}
	return work
}
