package export

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/export/internal/cgen"
	"github.com/doppel/doppel/learned/export/internal/onnx"
	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/tape"
)

// opCase is a small tape that tries out one kind of op.
type opCase struct {
	name string
	tape *tape.Tape
}

// sample is values from −3 to 3. A quarter are multiples of a half, to meet ties and zeros.
func sample(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		if values[i] = float64(float32(6*rng.Float64() - 3)); rng.IntN(4) == 0 {
			values[i] = float64(rng.IntN(11)-5) / 2
		}
	}
	return values
}

// opCases has every kind that a model can hold. Where the first input has one row, the case is
// also one that ONNX could try to batch.
func opCases() []opCase {
	rng := rand.New(rand.NewPCG(1, 2))
	var cases []opCase
	var b *assemble.Builder
	add := func(name any, result func() int) {
		b = new(assemble.Builder)
		y := result()
		cases = append(cases, opCase{fmt.Sprint(name, "_", len(cases)), b.Tape(y)})
	}
	in := func(shape ...int) int { return b.Input(shape...) }
	constant := func(shape ...int) int { return b.Const(shape, sample(rng, tape.Size(shape))...) }
	positive := func(x int) int { return b.Map(tape.Exp, x) }
	op := func(kind tape.Kind, shape, attr []int, operands ...[]int) {
		add(kind, func() int {
			var inputs []int
			for _, operand := range operands {
				inputs = append(inputs, in(operand...))
			}
			return b.Op(kind, shape, attr, inputs...)
		})
	}
	type s = []int

	for _, kind := range []tape.Kind{tape.Neg, tape.Abs, tape.Exp, tape.Sin, tape.Cos, tape.Tanh, tape.Sigmoid, tape.SiLU, tape.Floor, tape.Round, tape.Sign} {
		op(kind, s{1, 101}, nil, s{1, 101})
	}
	for _, kind := range []tape.Kind{tape.Tanh, tape.Sigmoid, tape.SiLU} {
		add(kind, func() int { return b.Map(kind, b.Scale(80, in(1, 67))) })
	}
	add(tape.Exp, func() int { return b.Map(tape.Log, positive(b.Scale(28, in(1, 67)))) })
	add(tape.Sqrt, func() int { return b.Map(tape.Sqrt, positive(in(1, 19))) })
	add(tape.Div, func() int { return b.Map(tape.Div, in(1, 19), positive(in(1, 1))) })
	for _, kind := range []tape.Kind{tape.Add, tape.Sub, tape.Mul, tape.Min, tape.Max, tape.Atan2, tape.Less, tape.Equal, tape.SiLUGrad} {
		op(kind, s{7, 3, 41}, nil, s{7, 1, 41}, s{1, 3, 41})
	}
	op(tape.Add, nil, nil, nil, nil)
	op(tape.Add, s{4, 5}, nil, s{1, 5}, s{4, 1})
	add("DenseRows", func() int {
		return b.Reshape(b.Map(tape.Mul, constant(3, 4), b.Reshape(in(1, 12), 3, 4)), 1, 12)
	})
	add(tape.Where, func() int { return b.Map(tape.Where, b.Map(tape.Round, in(1, 9, 1)), in(1, 9, 5), constant(1, 1, 5)) })

	op(tape.Reshape, s{1, 2, 3}, nil, s{1, 6})
	op(tape.Reshape, nil, nil, s{1, 1})
	op(tape.Transpose, s{1, 4, 2, 3}, s{0, 3, 1, 2}, s{1, 2, 3, 4})
	op(tape.Transpose, s{5, 1}, s{1, 0}, s{1, 5})
	op(tape.Broadcast, s{1, 4, 3}, nil, s{1, 1, 3})
	op(tape.Broadcast, s{2, 3, 4}, nil, s{1, 3, 1})
	op(tape.Slice, s{1, 3, 2}, s{0, 1, 4, 1, 2, -4}, s{1, 7, 5})
	op(tape.Slice, s{4, 3}, s{3, 0, -1, 1}, s{4, 3})
	op(tape.Concat, s{5, 3}, s{0}, s{1, 3}, s{4, 3})
	add(tape.Concat, func() int { return b.Join(1, in(1, 2, 3), constant(1, 1, 3), in(1, 4, 3)) })
	op(tape.Pad, s{1, 6, 5}, s{0, 1, 2}, s{1, 3, 3})
	op(tape.Pad, s{3, 2}, s{0, 0}, s{1, 2})
	op(tape.Gather, s{30, 4}, nil, s{2, 4}, s{30})
	add(tape.Gather, func() int {
		return b.Reshape(b.Op(tape.Gather, s{6, 2}, nil, constant(3, 2), b.Reshape(in(1, 6), 6)), 1, 12)
	})
	for _, kind := range []tape.Kind{tape.ReduceSum, tape.ReduceMax} {
		op(kind, s{1, 1, 5}, s{1}, s{1, 37, 5})
		op(kind, s{3, 1}, s{1}, s{3, 37})
		add(kind, func() int { return b.Op(kind, s{1, 2}, s{0}, b.Reshape(in(1, 6), 3, 2)) })
	}
	op(tape.ArgMin, s{1, 20, 1}, nil, s{1, 20, 37})
	add(tape.Softmax, func() int { return b.Op(tape.Softmax, s{1, 3, 50}, nil, b.Scale(40, in(1, 3, 50))) })
	add(tape.Softmax, func() int { return b.Reshape(b.Op(tape.Softmax, s{9}, nil, b.Reshape(in(1, 9), 9)), 1, 9) })

	for _, columns := range []int{1, 6, 16, 64, 141} {
		add("Dense", func() int {
			product := b.Op(tape.MatMul, s{1, columns}, s{0, 0}, in(1, 13), constant(13, columns))
			return b.Map(tape.SiLU, b.Map(tape.Add, constant(1, columns), product))
		})
	}
	op(tape.MatMul, s{3, 70}, s{0, 0}, s{3, 5}, s{5, 70})
	op(tape.MatMul, s{3, 130}, s{1, 1}, s{5, 3}, s{130, 5})
	op(tape.MatMul, s{1, 3, 4}, s{1, 0}, s{1, 1, 3}, s{1, 1, 4})
	add(tape.MatMul, func() int { return b.Op(tape.MatMul, s{2, 3, 131}, s{0, 1}, in(2, 3, 5), constant(2, 131, 5)) })
	add(tape.MatMul, func() int {
		product := b.Op(tape.MatMul, s{4, 4}, s{0, 1}, in(4, 5), constant(4, 5))
		return b.Map(tape.Add, product, constant(4, 1))
	})
	op(tape.Conv, s{2, 3, 4, 3}, s{1, 1, 0, 0, 0, 0}, s{2, 4, 6, 2}, s{2, 3, 2, 3})
	add(tape.Conv, func() int {
		y := b.Op(tape.Conv, s{1, 5, 4, 70}, s{2, 3, 4, 1, 0, 4}, in(1, 7, 8, 3), constant(3, 4, 3, 70))
		return b.Map(tape.Add, y, constant(1, 1, 1, 70))
	})
	add(tape.Const, func() int { in(1); return constant(2, 2) })
	return cases
}

// signature names a case's inputs a, b, …, and lets the first be batched if it has one row.
func (c opCase) signature() onnx.Signature {
	s := onnx.Signature{Name: c.name, Inputs: []string{"a", "b", "c"}, Outputs: []string{"y"}}
	if shape := c.tape.InputShape(0); len(shape) > 0 && shape[0] == 1 {
		s.Batched = s.Inputs[:1]
	}
	return s
}

func TestEveryKindOfOpHasACaseAndTranslates(t *testing.T) {
	missing := slices.DeleteFunc(tape.Kinds(), func(k tape.Kind) bool { return k == tape.ConvKernelGrad })
	for _, c := range opCases() {
		if err := c.tape.Check(); err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		must(t, new(cgen.Unit).Add(c.name, c.tape))
		_, err := onnx.Marshal(c.tape, c.signature())
		must(t, err)
		for _, op := range c.tape.Ops {
			missing = slices.DeleteFunc(missing, func(k tape.Kind) bool { return k == op.Kind })
		}
	}
	if len(missing) > 0 {
		t.Errorf("no case has %v", missing)
	}
}

func TestATrainingOpIsRefused(t *testing.T) {
	var b assemble.Builder
	shape := []int{1, 1, 1, 1}
	c := opCase{"gradient", b.Tape(b.Op(tape.ConvKernelGrad, shape, []int{1, 1, 0, 0, 0, 0}, b.Input(shape...), b.Input(shape...)))}
	if new(cgen.Unit).Add(c.name, c.tape) == nil {
		t.Error("it was translated to C")
	}
	if _, err := onnx.Marshal(c.tape, c.signature()); err == nil {
		t.Error("it was translated to ONNX")
	}
}
