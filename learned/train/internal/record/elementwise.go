package record

import (
	"github.com/gomlx/compute"

	"github.com/doppel/doppel/learned/internal/tape"
)

// direct lowers an element-wise op that a tape has too. The result has the last operand's type.
func (f *function) direct(kind tape.Kind, operands ...compute.Value) (compute.Value, error) {
	in := make([]int, len(operands))
	for i, v := range operands {
		in[i] = opOf(v)
	}
	return like(operands[len(operands)-1], f.apply(kind, in...))
}

func (f *function) Neg(x compute.Value) (compute.Value, error)      { return f.direct(tape.Neg, x) }
func (f *function) Abs(x compute.Value) (compute.Value, error)      { return f.direct(tape.Abs, x) }
func (f *function) Exp(x compute.Value) (compute.Value, error)      { return f.direct(tape.Exp, x) }
func (f *function) Log(x compute.Value) (compute.Value, error)      { return f.direct(tape.Log, x) }
func (f *function) Sqrt(x compute.Value) (compute.Value, error)     { return f.direct(tape.Sqrt, x) }
func (f *function) Sin(x compute.Value) (compute.Value, error)      { return f.direct(tape.Sin, x) }
func (f *function) Cos(x compute.Value) (compute.Value, error)      { return f.direct(tape.Cos, x) }
func (f *function) Tanh(x compute.Value) (compute.Value, error)     { return f.direct(tape.Tanh, x) }
func (f *function) Logistic(x compute.Value) (compute.Value, error) { return f.direct(tape.Sigmoid, x) }
func (f *function) Floor(x compute.Value) (compute.Value, error)    { return f.direct(tape.Floor, x) }
func (f *function) Round(x compute.Value) (compute.Value, error)    { return f.direct(tape.Round, x) }
func (f *function) Sign(x compute.Value) (compute.Value, error)     { return f.direct(tape.Sign, x) }

func (f *function) Add(a, b compute.Value) (compute.Value, error) { return f.direct(tape.Add, a, b) }
func (f *function) Sub(a, b compute.Value) (compute.Value, error) { return f.direct(tape.Sub, a, b) }
func (f *function) Mul(a, b compute.Value) (compute.Value, error) { return f.direct(tape.Mul, a, b) }
func (f *function) Min(a, b compute.Value) (compute.Value, error) { return f.direct(tape.Min, a, b) }
func (f *function) Max(a, b compute.Value) (compute.Value, error) { return f.direct(tape.Max, a, b) }

func (f *function) Atan2(y, x compute.Value) (compute.Value, error) {
	return f.direct(tape.Atan2, y, x)
}

func (f *function) Where(condition, a, b compute.Value) (compute.Value, error) {
	return f.direct(tape.Where, condition, a, b)
}

func (f *function) Div(a, b compute.Value) (compute.Value, error) {
	quotient := f.apply(tape.Div, opOf(a), opOf(b))
	if a.(value).dtype.IsInt() {
		quotient = f.truncate(quotient)
	}
	return like(a, quotient)
}

func (f *function) Rem(a, b compute.Value) (compute.Value, error) {
	whole := f.truncate(f.apply(tape.Div, opOf(a), opOf(b)))
	return like(a, f.apply(tape.Sub, opOf(a), f.apply(tape.Mul, whole, opOf(b))))
}

// truncate rounds towards zero.
func (f *function) truncate(x int) int {
	return f.apply(tape.Mul, f.apply(tape.Sign, x), f.apply(tape.Floor, f.apply(tape.Abs, x)))
}

func (f *function) Ceil(x compute.Value) (compute.Value, error) {
	return like(x, f.apply(tape.Neg, f.apply(tape.Floor, f.apply(tape.Neg, opOf(x)))))
}

func (f *function) Rsqrt(x compute.Value) (compute.Value, error) {
	return like(x, f.apply(tape.Div, f.scalar(1), f.apply(tape.Sqrt, opOf(x))))
}

// Expm1 uses eˣ − 1 = tanh(x/2)·(eˣ + 1), which keeps its precision near 0.
func (f *function) Expm1(x compute.Value) (compute.Value, error) {
	tanh := f.apply(tape.Tanh, f.apply(tape.Mul, opOf(x), f.scalar(0.5)))
	return like(x, f.apply(tape.Mul, tanh, f.apply(tape.Add, f.apply(tape.Exp, opOf(x)), f.scalar(1))))
}

// Log1p takes the series x − x²/2 + x³/3 near 0, where 1 + x would lose x's precision.
func (f *function) Log1p(v compute.Value) (compute.Value, error) {
	x := opOf(v)
	series := f.scalar(1.0 / 3)
	for _, coefficient := range []float32{-0.5, 1, 0} {
		series = f.apply(tape.Add, f.apply(tape.Mul, series, x), f.scalar(coefficient))
	}
	near := f.apply(tape.Less, f.apply(tape.Abs, x), f.scalar(0.02))
	return like(v, f.apply(tape.Where, near, series, f.apply(tape.Log, f.apply(tape.Add, x, f.scalar(1)))))
}

// Pow multiplies for a constant whole exponent. With any other, a negative base gives NaN.
func (f *function) Pow(base, exponent compute.Value) (compute.Value, error) {
	x, p := opOf(base), opOf(exponent)
	n, ok := f.uniform(p)
	if !ok || n != float32(int16(n)) {
		return like(base, f.apply(tape.Exp, f.apply(tape.Mul, p, f.apply(tape.Log, x))))
	}
	power := f.fill(1, f.joint([]int{x, p}))
	for bits := int(max(n, -n)); bits > 0; bits, x = bits/2, f.apply(tape.Mul, x, x) {
		if bits%2 == 1 {
			power = f.apply(tape.Mul, power, x)
		}
	}
	if n < 0 {
		power = f.apply(tape.Div, f.scalar(1), power)
	}
	return like(base, power)
}

func (f *function) Clamp(low, x, high compute.Value) (compute.Value, error) {
	return like(x, f.apply(tape.Min, f.apply(tape.Max, opOf(x), opOf(low)), opOf(high)))
}

func (f *function) not(x int) int { return f.apply(tape.Equal, x, f.scalar(0)) }

func (f *function) Equal(a, b compute.Value) (compute.Value, error) {
	return boolean(f.apply(tape.Equal, opOf(a), opOf(b)))
}

func (f *function) NotEqual(a, b compute.Value) (compute.Value, error) {
	return boolean(f.not(f.apply(tape.Equal, opOf(a), opOf(b))))
}

func (f *function) LessThan(a, b compute.Value) (compute.Value, error) {
	return boolean(f.apply(tape.Less, opOf(a), opOf(b)))
}

// LessOrEqual is not the negation of GreaterThan, since both are false for NaN.
func (f *function) LessOrEqual(a, b compute.Value) (compute.Value, error) {
	return boolean(f.apply(tape.Add, f.apply(tape.Less, opOf(a), opOf(b)), f.apply(tape.Equal, opOf(a), opOf(b))))
}

func (f *function) GreaterThan(a, b compute.Value) (compute.Value, error) { return f.LessThan(b, a) }

func (f *function) GreaterOrEqual(a, b compute.Value) (compute.Value, error) {
	return f.LessOrEqual(b, a)
}

func (f *function) IsNaN(x compute.Value) (compute.Value, error) { return f.NotEqual(x, x) }

func (f *function) IsFinite(x compute.Value) (compute.Value, error) {
	return boolean(f.apply(tape.Equal, f.apply(tape.Sub, opOf(x), opOf(x)), f.scalar(0)))
}

func (f *function) LogicalNot(x compute.Value) (compute.Value, error)    { return boolean(f.not(opOf(x))) }
func (f *function) LogicalAnd(a, b compute.Value) (compute.Value, error) { return f.Mul(a, b) }
func (f *function) LogicalOr(a, b compute.Value) (compute.Value, error)  { return f.Max(a, b) }
func (f *function) LogicalXor(a, b compute.Value) (compute.Value, error) { return f.NotEqual(a, b) }

// FusedActivation takes only SiLU. GoMLX writes out any other activation, and every dense
// layer, in plain ops, and those have second derivatives.
func (f *function) FusedActivation(x compute.Value, config compute.ActivationConfig) (compute.Value, error) {
	if config.Type != compute.ActivationSilu || config.EffectiveBeta() != 1 {
		return nil, f.ErrFn(compute.OpTypeFusedActivation)
	}
	return f.direct(tape.SiLU, x)
}

func (f *function) FusedActivationVJP(_, x, dy compute.Value, _ compute.ActivationConfig) (compute.Value, error) {
	return f.direct(tape.SiLUGrad, x, dy)
}
