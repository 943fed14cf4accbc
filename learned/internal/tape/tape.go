// Package tape runs tapes: flat lists of float32 tensor operations with fixed shapes.
//
// [Compile] checks a tape, which may come from an untrusted file, and plans it as a [Program].
// A [Machine] runs a Program in memory of its own, without allocating.
package tape

// Tape is a function of tensors. Tensors are float32 and row-major, and each is named by the
// index of the op that yields it.
type Tape struct {
	Ops []Op
	// Inputs lists every Input op once, in the order of the function's arguments.
	Inputs []int
	// Outputs lists the results. Any op may be one, any number of times.
	Outputs []int
}

// Op is one operation. Each [Kind] says what it takes in In and Attr.
type Op struct {
	Kind Kind
	// In lists the operands, which are earlier ops.
	In []int
	// Shape is the shape of the result. It is empty for a scalar, and has no zeros.
	Shape []int
	Attr  []int
	// Data holds the elements of a Const.
	Data []float32
}

// InputShape returns the shape of the i-th argument.
func (t *Tape) InputShape(i int) []int { return t.Ops[t.Inputs[i]].Shape }

// OutputShape returns the shape of the i-th result.
func (t *Tape) OutputShape(i int) []int { return t.Ops[t.Outputs[i]].Shape }

// Size returns the number of elements in a tensor of the given shape.
func Size(shape []int) int {
	size := 1
	for _, d := range shape {
		size *= d
	}
	return size
}

// Strides returns, for each axis of a row-major tensor, how many elements apart its entries lie.
func Strides(shape []int) []int {
	strides := make([]int, len(shape))
	for axis := range shape {
		strides[axis] = Size(shape[axis+1:])
	}
	return strides
}
