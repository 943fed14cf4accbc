package record_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/record"
	"github.com/doppel/doppel/learned/train/internal/record/recordtest"
)

type node = *graph.Node

// withGradients returns f's result, and the gradients of a loss that weighs its elements unequally.
func withGradients(f func(in []node) node) record.Func {
	return func(g *graph.Graph, in []node) []node {
		y := f(in)
		loss := graph.ReduceAllSum(graph.Mul(y, graph.Cos(graph.IotaFull(g, y.Shape()))))
		return append(autodiff.Gradient(loss, in...), y)
	}
}

func alone(f func(in []node) node) record.Func {
	return func(_ *graph.Graph, in []node) []node { return []node{f(in)} }
}

func positive(x node) node { return graph.AddScalar(x, 1.5) }

func TestUnaryOpsMatchGoMLX(t *testing.T) {
	for name, f := range map[string]func(node) node{
		"neg": graph.Neg, "abs": graph.Abs, "exp": graph.Exp, "expm1": graph.Expm1, "log1p": graph.Log1p,
		"sin": graph.Sin, "cos": graph.Cos, "tanh": graph.Tanh, "sigmoid": graph.Sigmoid,
		"silu": activation.Swish, "relu": activation.Relu, "softplus": graph.Softplus,
		"log":       func(x node) node { return graph.Log(positive(x)) },
		"sqrt":      func(x node) node { return graph.Sqrt(positive(x)) },
		"rsqrt":     func(x node) node { return graph.Rsqrt(positive(x)) },
		"cube":      func(x node) node { return graph.PowScalar(x, 3) },
		"power":     func(x node) node { return graph.PowScalar(positive(x), -1.5) },
		"clip":      func(x node) node { return graph.ClipScalar(x, -0.3, 0.4) },
		"softmax":   func(x node) node { return graph.Softmax(x) },
		"softmax 1": func(x node) node { return graph.Softmax(x, 1) },
		"sum":       func(x node) node { return graph.ReduceSum(graph.Neg(x), 0, 2) },
		"mean":      func(x node) node { return graph.ReduceMean(x, 0, 1) },
		"max":       func(x node) node { return graph.ReduceMax(x, 1) },
		"min":       func(x node) node { return graph.ReduceMin(x, 1, 2) },
		"transpose": func(x node) node { return graph.TransposeAllAxes(x, 2, 0, 1) },
		"reverse":   func(x node) node { return graph.Reverse(x, 0, 2) },
		"broadcast": func(x node) node { return graph.BroadcastToDims(graph.Reshape(x, 15, 1, 19), 15, 4, 19) },
		"slice": func(x node) node {
			return graph.Slice(x, graph.AxisElem(1), graph.AxisRange(1, 5).Stride(2), graph.AxisRange(2).Stride(3))
		},
		"concat": func(x node) node {
			return graph.SliceAxis(graph.Concatenate([]node{x, graph.Exp(x), x}, 1), 1, graph.AxisRange(6, 9))
		},
		"pad": func(x node) node {
			return graph.Pad(x, graph.Scalar(x.Graph(), dtypes.Float32, 2), graph.PadAxis{Start: 1}, graph.PadAxis{End: 2, Interior: 1}, graph.PadAxis{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			recordtest.Match(t, withGradients(func(in []node) node { return f(in[0]) }), []int{3, 5, 19})
		})
	}
}

func TestBinaryOpsMatchGoMLX(t *testing.T) {
	for name, f := range map[string]func(a, b node) node{
		"add": graph.Add, "sub": graph.Sub, "mul": graph.Mul, "min": graph.Min, "max": graph.Max,
		"div":   func(a, b node) node { return graph.Div(a, positive(b)) },
		"where": func(a, b node) node { return graph.Where(graph.LessThan(a, b), graph.Mul(a, b), graph.Sub(a, b)) },
	} {
		t.Run(name, func(t *testing.T) {
			fn := withGradients(func(in []node) node { return f(in[0], in[1]) })
			recordtest.Match(t, fn, []int{4, 3, 1}, []int{1, 3, 21})
			recordtest.Match(t, fn, []int{7, 6}, nil)
		})
	}
}

func TestDiscreteOpsMatchGoMLX(t *testing.T) {
	recordtest.Match(t, func(g *graph.Graph, in []node) []node {
		x := graph.MulScalar(in[0], 4)
		a, b := graph.Round(x), graph.Floor(graph.MulScalar(in[1], 4))
		p, q := graph.LessOrEqual(a, b), graph.GreaterThan(in[0], in[1])
		whole, three := graph.ConvertDType(x, dtypes.Int32), graph.Const(g, int32(3))
		nearest := graph.ArgMin(x, 1)
		return []node{
			a, b, graph.Ceil(x), graph.Sign(a), graph.Atan2(in[0], in[1]), graph.Mod(x, positive(in[1])),
			p, q, graph.Equal(a, b), graph.NotEqual(a, b), graph.GreaterOrEqual(a, b), graph.IsFinite(graph.Div(a, b)),
			graph.LogicalAnd(p, q), graph.LogicalOr(p, q), graph.LogicalXor(p, q), graph.LogicalNot(p),
			whole, graph.Div(whole, three), graph.Mod(whole, three), graph.Iota(g, shapes.Make(dtypes.Int32, 3, 4), 1),
			nearest, graph.ArgMax(x, 0), graph.Gather(in[2], graph.InsertAxes(nearest, -1)),
		}
	}, []int{5, 600}, []int{5, 600}, []int{600, 2, 3})
}

func TestProductsMatchGoMLX(t *testing.T) {
	for equation, operands := range map[string][][]int{
		"ik,kj->ij":     {{13, 20}, {20, 70}},
		"ki,kj->ij":     {{20, 13}, {20, 3}},
		"ik,jk->ji":     {{1, 20}, {33, 20}},
		"bik,bkj->bij":  {{3, 5, 7}, {3, 7, 18}},
		"ibk,jkb->bij":  {{5, 3, 7}, {4, 7, 3}},
		"abk,kj->abj":   {{3, 5, 7}, {7, 9}},
		"k,kj->j":       {{7}, {7, 9}},
		"akl,kjl->aj":   {{3, 5, 7}, {5, 2, 7}},
		"bik,bjk->bji":  {{2, 5, 7}, {2, 6, 7}},
		"abk,abk->ab":   {{2, 5, 7}, {2, 5, 7}},
		"abik,abk->abi": {{2, 3, 5, 7}, {2, 3, 7}},
	} {
		t.Run(equation, func(t *testing.T) {
			recordtest.Match(t, withGradients(func(in []node) node { return graph.Einsum(equation, in[0], in[1]) }), operands...)
		})
	}
}

func TestDenseLayersMatchGoMLX(t *testing.T) {
	for _, act := range []activation.Type{activation.TypeNone, activation.TypeSilu, activation.TypeTanh} {
		recordtest.Match(t, withGradients(func(in []node) node {
			return nn.Dense(in[0], in[1], in[2], compute.DenseLayoutInputOutputs, act)
		}), []int{2, 9, 12}, []int{12, 40}, []int{40})
	}
}

func TestConvolutionsMatchGoMLX(t *testing.T) {
	for _, c := range []struct{ batch, size, channels, kernel, filters, stride, before, after, dilation int }{
		{2, 16, 3, 12, 16, 4, 4, 4, 1},
		{2, 8, 5, 3, 3, 1, 1, 1, 1},
		{2, 7, 9, 4, 2, 1, 0, 2, 1},
		{1, 9, 2, 3, 20, 2, 0, 0, 1},
		{3, 10, 1, 4, 1, 2, 1, 1, 1},
		{2, 8, 4, 3, 5, 2, 0, 1, 1},
		{2, 11, 2, 3, 2, 3, 1, 0, 1},
		{2, 5, 3, 1, 4, 1, 0, 0, 1},
		{2, 9, 2, 3, 3, 1, 2, 2, 2},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			recordtest.Match(t, withGradients(func(in []node) node {
				conv := graph.Convolve(in[0], in[1]).PaddingPerDim([][2]int{{c.before, c.after}, {c.after, c.before}})
				if c.dilation > 1 {
					return graph.Add(conv.Dilations(c.dilation).Done(), in[2])
				}
				return graph.Add(conv.Strides(c.stride).Done(), in[2])
			}), []int{c.batch, c.size, c.size + 2, c.channels}, []int{c.kernel, c.kernel, c.channels, c.filters}, []int{1, 1, 1, c.filters})
		})
	}
}

func TestSecondDerivativesMatchGoMLX(t *testing.T) {
	recordtest.Match(t, withGradients(func(in []node) node {
		h := graph.MatMul(in[0], in[1])
		energy := graph.MatMul(graph.Mul(h, graph.Sigmoid(h)), in[2])
		return autodiff.Gradient(graph.ReduceAllSum(energy), in[0])[0]
	}), []int{5, 4}, []int{4, 24}, []int{24, 1})
}

func TestTapesAreSimplified(t *testing.T) {
	ramp := func(x node) node { return graph.Iota(x.Graph(), x.Shape(), 1) }
	for name, c := range map[string]struct {
		f    func(x node) node
		want []tape.Kind
	}{
		"identities": {
			func(x node) node {
				return graph.Add(graph.Mul(graph.OnesLike(x), graph.Neg(graph.Neg(x))), graph.ZerosLike(x))
			},
			nil,
		},
		"duplicates and unused ops": {
			func(x node) node { graph.Sin(x); return graph.Sub(graph.Exp(x), graph.Exp(graph.Identity(x))) },
			[]tape.Kind{tape.Exp, tape.Sub},
		},
		"constants fold and stay small": {
			func(x node) node { return graph.Mul(x, graph.Cos(graph.AddScalar(ramp(x), 2))) },
			[]tape.Kind{tape.Const, tape.Mul},
		},
	} {
		recorded := recordtest.Match(t, alone(func(in []node) node { return c.f(in[0]) }), []int{100, 30})
		var kinds []tape.Kind
		for _, op := range recorded.Ops[1:] {
			kinds = append(kinds, op.Kind)
			if len(op.Data) > 30 {
				t.Errorf("%s: a constant has %d elements", name, len(op.Data))
			}
		}
		if !slices.Equal(kinds, c.want) {
			t.Errorf("%s: the ops are %v, want %v", name, kinds, c.want)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	for want, f := range map[string]func(in []node) node{
		"cannot hold Erf": func(in []node) node { return graph.Erf(in[0]) },
		"cannot give":     func(in []node) node { return graph.Add(in[0], in[1]) },
		"out of range":    func(in []node) node { return in[2] },
	} {
		if _, err := record.Tape(alone(f), []int{2, 3}, []int{3, 2}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}
