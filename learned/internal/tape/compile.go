package tape

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// Compile checks t and plans it for the kernels of [kernel.Default]. The Program keeps no
// reference to t.
func Compile(t *Tape) (*Program, error) {
	set, err := kernel.Default()
	if err != nil {
		return nil, err
	}
	return CompileFor(t, set)
}

// CompileFor is like Compile, with the given kernels.
func CompileFor(t *Tape, set *kernel.Set) (*Program, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	t = inStripsIfFaster(t)
	c := &compiler{
		ops:    t.Ops,
		set:    set,
		views:  make([]view, len(t.Ops)),
		nests:  make([]nest, 0, len(t.Ops)),
		copies: map[viewKey]view{},
		padded: map[paddedKey]view{},
		zero:   newConstant([]float32{0}),
		one:    newConstant([]float32{1}),
	}
	c.chooseFusions(t.Outputs)
	for i := range t.Ops {
		if !c.fused[i] {
			c.views[i] = c.lower(&t.Ops[i])
		}
	}
	var inputs, outputs []view
	for _, i := range t.Inputs {
		inputs = append(inputs, c.views[i])
	}
	for _, i := range t.Outputs {
		outputs = append(outputs, c.output(c.views[i]))
	}
	return link(c.nests, inputs, outputs)
}

// compiler turns ops into nests.
type compiler struct {
	ops []Op
	set *kernel.Set
	// uses counts each op's readers, and fused marks those that their one reader computes.
	uses  []int
	fused []bool
	views []view
	nests []nest

	// These remember rearranged tensors, so that none is made twice.
	copies map[viewKey]view
	padded map[paddedKey]view
	// spare is how many more elements of constants may be rearranged ahead of the run. It
	// keeps a Program within a few times the size of its tape.
	spare     int
	zero, one view
}

// lower emits the nests that compute op, and returns its result.
func (c *compiler) lower(op *Op) view {
	if i := slices.IndexFunc(op.In, func(j int) bool { return c.fused[j] }); i >= 0 {
		return c.lowerFused(op, i)
	}
	in := c.operands(op)
	switch op.Kind {
	case Input:
		v := newTensor(op.Shape...)
		v.buffer.external = true
		return v
	case Const:
		c.spare += 3 * len(op.Data)
		return newConstant(op.Data, op.Shape...)
	case Reshape:
		return c.reshape(in[0], op.Shape...)
	case Transpose:
		return in[0].transposed(op.Attr...)
	case Broadcast:
		return in[0].broadcast(op.Shape)
	case Slice:
		return in[0].sliced(op.Attr, op.Shape)
	case Concat:
		return c.concat(in, op.Attr[0], op.Shape)
	case Pad:
		return c.pad(in[0], op.Attr, op.Shape)
	case Gather:
		return c.gather(in[0], in[1])
	case ReduceSum:
		return c.sum(in[0], op.Attr[0])
	case ReduceMax:
		return c.reduce(kernel.RowMax, op.Attr[0], in[0])
	case ArgMin:
		return c.argMin(in[0])
	case Softmax:
		return c.softmax(in[0])
	case MatMul:
		return c.matMul(op, c.zero)
	case Conv:
		return c.conv(op, c.zero)
	case ConvKernelGrad:
		return c.convKernelGrad(op)
	default:
		return c.apply(op.Kind.kernel(), op.Shape, in...)
	}
}

// kernel returns the kernel of an element-wise kind.
func (k Kind) kernel() kernel.Op { return kernel.Op(k.String()) }

func (c *compiler) operands(op *Op) []view {
	in := make([]view, len(op.In))
	for i, j := range op.In {
		in[i] = c.views[j]
	}
	return in
}

// emit appends n to the program, to be run by f. Unless it has a count of cycles, it is taken to pass over each vector once.
func (c *compiler) emit(f kernel.Func, n nest) {
	if !n.empty() {
		const rowCycles, vectorCycles = 6, 1.5
		if n.kernel = f; n.cycles == 0 {
			n.cycles = float64(n.rows.n) * (rowCycles + vectorCycles*float64(n.cols.n/c.set.Lanes))
		}
		c.nests = append(c.nests, n)
	}
}

// output returns v in row-major memory that no input or other output shares.
func (c *compiler) output(v view) view {
	if v.buffer.constant || v.buffer.external || !v.rowMajor() {
		y := newTensor(v.shape...)
		c.copy(y, v)
		v = y
	}
	v.buffer.external = true
	return v
}
