package tape

import "fmt"

// Kind is what an op computes. Files hold a Kind by its name, never by its number.
type Kind uint8

// The kinds of op. One that mentions no Attr takes none.
const (
	// Input is an argument of the tape.
	Input Kind = iota + 1
	// Const is the tensor in Data.
	Const

	// Neg to Sign map each element of one operand.
	Neg
	Abs
	Exp
	Log
	Sqrt
	Sin
	Cos
	Tanh
	Sigmoid // 1 / (1 + e⁻ˣ)
	SiLU    // x · Sigmoid(x)
	Floor
	Round // halves go to the even neighbour
	Sign  // −1, 0 or 1

	// Add to Where work element by element, with broadcasting: each operand has the result's
	// rank, and along each axis either the result's length or 1. Along each axis, some operand
	// has the result's length.
	Add
	Sub
	Mul
	Div
	Min      // NaN if either is
	Max      // NaN if either is
	Atan2    // of (y, x)
	Less     // 1 where a < b, else 0
	Equal    // 1 where a = b, else 0
	SiLUGrad // of (x, dy): dy · SiLU′(x) = dy · s · (1 + x·(1 − s)), with s = Sigmoid(x)
	Where    // of (c, a, b): a where c ≠ 0, else b

	// Reshape keeps the elements and their order.
	Reshape
	// Transpose makes axis Attr[i] of its operand axis i of the result.
	Transpose
	// Broadcast repeats its operand, which has the result's rank, along its axes of length 1.
	Broadcast
	// Slice has Attr = starts, then steps, one of each an axis: y[i] = x[start + i·step]. A
	// negative step reverses an axis.
	Slice
	// Concat joins one or more operands along axis Attr[0].
	Concat
	// Pad surrounds its operand with zeros. Attr gives how many come before it on each axis,
	// and the rest come after.
	Pad
	// Gather picks rows of a table [N, D] by indices [B], giving [B, D]. An index is clamped
	// to 0…N−1 and then truncated. A NaN index gives a row of NaN.
	Gather

	// ReduceSum adds along axis Attr[0], which the result keeps with length 1.
	ReduceSum
	// ReduceMax is like ReduceSum. It gives NaN if any element is.
	ReduceMax
	// ArgMin gives the index of the first least element along the last axis, which the result
	// keeps with length 1. It gives NaN if any element is.
	ArgMin
	// Softmax works along the last axis.
	Softmax

	// MatMul multiplies [M, K] by [K, N], or [B, M, K] by [B, K, N]. Attr has a flag for each
	// operand: 1 says that it is stored with its last two axes swapped.
	MatMul
	// Conv correlates images [B, H, W, C] with a kernel [KH, KW, C, F], giving [B, OH, OW, F].
	// Attr is the strides down and across, then the zero padding: top, left, bottom, right.
	Conv
	// ConvKernelGrad takes a Conv's images and the gradient of its result, and has its Attr.
	// It gives the gradient of the kernel. Only training uses it.
	ConvKernelGrad

	kindCount
)

// variadic is the arity of a kind that takes one or more operands.
const variadic = -1

// kinds gives each kind's name, its number of operands, and the rule that its shapes and
// attributes obey.
var kinds = [kindCount]struct {
	name  string
	arity int
	rule  func(op *Op, in [][]int) bool
}{
	Input:          {"Input", 0, leafRule},
	Const:          {"Const", 0, leafRule},
	Neg:            {"Neg", 1, elementwiseRule},
	Abs:            {"Abs", 1, elementwiseRule},
	Exp:            {"Exp", 1, elementwiseRule},
	Log:            {"Log", 1, elementwiseRule},
	Sqrt:           {"Sqrt", 1, elementwiseRule},
	Sin:            {"Sin", 1, elementwiseRule},
	Cos:            {"Cos", 1, elementwiseRule},
	Tanh:           {"Tanh", 1, elementwiseRule},
	Sigmoid:        {"Sigmoid", 1, elementwiseRule},
	SiLU:           {"SiLU", 1, elementwiseRule},
	Floor:          {"Floor", 1, elementwiseRule},
	Round:          {"Round", 1, elementwiseRule},
	Sign:           {"Sign", 1, elementwiseRule},
	Add:            {"Add", 2, elementwiseRule},
	Sub:            {"Sub", 2, elementwiseRule},
	Mul:            {"Mul", 2, elementwiseRule},
	Div:            {"Div", 2, elementwiseRule},
	Min:            {"Min", 2, elementwiseRule},
	Max:            {"Max", 2, elementwiseRule},
	Atan2:          {"Atan2", 2, elementwiseRule},
	Less:           {"Less", 2, elementwiseRule},
	Equal:          {"Equal", 2, elementwiseRule},
	SiLUGrad:       {"SiLUGrad", 2, elementwiseRule},
	Where:          {"Where", 3, elementwiseRule},
	Reshape:        {"Reshape", 1, reshapeRule},
	Transpose:      {"Transpose", 1, transposeRule},
	Broadcast:      {"Broadcast", 1, broadcastRule},
	Slice:          {"Slice", 1, sliceRule},
	Concat:         {"Concat", variadic, concatRule},
	Pad:            {"Pad", 1, padRule},
	Gather:         {"Gather", 2, gatherRule},
	ReduceSum:      {"ReduceSum", 1, reduceRule},
	ReduceMax:      {"ReduceMax", 1, reduceRule},
	ArgMin:         {"ArgMin", 1, argMinRule},
	Softmax:        {"Softmax", 1, softmaxRule},
	MatMul:         {"MatMul", 2, matMulRule},
	Conv:           {"Conv", 2, convRule},
	ConvKernelGrad: {"ConvKernelGrad", 2, convKernelGradRule},
}

// Kinds returns every kind.
func Kinds() []Kind {
	var all []Kind
	for k := Input; k < kindCount; k++ {
		all = append(all, k)
	}
	return all
}

// Elementwise reports whether each element of the result depends only on the operands'
// elements at the same place.
func (k Kind) Elementwise() bool { return Neg <= k && k <= Where }

func (k Kind) known() bool { return Input <= k && k < kindCount }

func (k Kind) String() string {
	if !k.known() {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return kinds[k].name
}

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText sets the kind from its name.
func (k *Kind) UnmarshalText(name []byte) error {
	for candidate := Input; candidate < kindCount; candidate++ {
		if kinds[candidate].name == string(name) {
			*k = candidate
			return nil
		}
	}
	return fmt.Errorf("unknown op %.40q", name)
}
