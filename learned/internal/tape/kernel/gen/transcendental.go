package main

import "math"

// shifter is a number so large that adding it to a float32 rounds that to an integer, which
// then lies in the low bits of the sum.
const shifter = 0x1.8p23

const mantissaBits = 23

// polynomial sets p to a polynomial in x, whose highest power comes first.
func (g *generator) polynomial(p, x vec, coefficients ...float32) {
	g.set(p, coefficients[0])
	for _, coefficient := range coefficients[1:] {
		g.binary(horner, p, x, g.number(coefficient))
	}
}

// splitExp writes e^(k·x), for x in t0, as 2ⁿ·e^(k·r) with |k·r| ≤ ½ ln 2. It leaves r in t0 and 2^(n+extra) in t1, and
// spoils y. For exponents of −127 and 128, the power is 0 and +Inf.
func (g *generator) splitExp(k, extra float32) {
	g.binary(mulAdd, g.set(t1, shifter+127+extra), t0, g.number(k*math.Log2E))
	g.binary(sub, y, t1, g.number(shifter+127+extra))
	g.binary(reduce, t0, y, g.number(math.Ln2/k))
	g.shift(t1, t1, mantissaBits)
}

// The arguments of exp at which 2ⁿ becomes 0 and +Inf.
const expLow, expHigh = -88, 88.8

func (g *generator) exp() {
	g.clamp(t0, a, expLow, expHigh)
	g.splitExp(1, 0)
	g.polynomial(y, t0, 0.00138146, 0.00836871, 0.04166839, 0.16666521, 0.49999994, 1, 1)
	g.binary(mul, y, y, t1)
}

// cotangent sets y to q = r·coth(k·r/2) for r in t0, so that e^(k·r) = (q + r)/(q − r). A function that divides
// anyway gets its exponential so with half the multiplications. The series is 2/k + k·r²/6 − k³·r⁴/360, with its last
// term made a little smaller for those left out. It spoils t2.
func (g *generator) cotangent(k float32) {
	g.binary(mul, t2, t0, t0)
	g.polynomial(y, t2, -k*k*k/360.9, k/6, 2/k)
}

// logistic writes 1/(1 + e⁻ᵃ) as y/t2, which is (q − r)/(q − r + 2ⁿ·(q + r)).
func (g *generator) logistic() {
	g.clamp(t0, a, -expHigh, -expLow)
	g.splitExp(-1, 0)
	g.cotangent(-1)
	g.binary(add, t2, y, t0)
	g.binary(sub, y, y, t0)
	g.binary(horner, t2, t1, y)
}

func (g *generator) sigmoid() {
	g.logistic()
	g.binary(div, y, y, t2)
}

func (g *generator) silu() {
	g.logistic()
	g.binary(mul, y, y, a)
	g.binary(div, y, y, t2)
}

func (g *generator) siluGrad() {
	g.sigmoid()
	g.binary(sub, t0, g.number(1), y)
	g.binary(mul, y, y, b)
	g.binary(horner, t0, a, g.number(1))
	g.binary(mul, y, y, t0)
}

// tanh is (e²ᵃ − 1)/(e²ᵃ + 1) = (m + r)/(m + q) with m = (2ⁿ − 1)·(q + r)/2, which keeps its precision near 0.
func (g *generator) tanh() {
	g.clamp(t0, a, -10, 10)
	g.splitExp(2, -1)
	g.cotangent(2)
	g.binary(sub, t1, t1, g.number(0.5))
	g.binary(add, t2, y, t0)
	g.binary(mulAdd, t0, t1, t2)
	g.binary(mulAdd, y, t1, t2)
	g.binary(div, y, t0, y)
}

// log writes a as 2ⁿ·m with m between 1/√2 and √2. Then ln m = 2·artanh s, with s = (m − 1)/(m + 1).
func (g *generator) log() {
	g.binary(and, t0, a, g.word(loaded, 1<<mantissaBits-1))
	g.binary(or, t0, t0, g.number(1))
	g.shift(t1, a, -mantissaBits)
	g.binary(or, t1, t1, g.number(shifter))
	g.binary(sub, t1, t1, g.number(shifter+127))
	g.binary(less, t2, g.number(math.Sqrt2), t0)
	g.binary(and, y, t2, t0)
	g.binary(mulSub, t0, y, g.number(0.5))
	g.binary(and, t2, t2, g.number(1))
	g.binary(add, t1, t1, t2)

	g.binary(add, t2, t0, g.number(1))
	g.binary(sub, t0, t0, g.number(1))
	g.binary(div, t0, t0, t2)
	g.binary(mul, t2, t0, t0)
	g.polynomial(y, t2, 2.0/9, 2.0/7, 2.0/5, 2.0/3, 2)
	g.binary(mul, t0, t0, y)
	g.binary(mulAdd, t0, t1, g.number(math.Ln2))

	// +Inf and NaN stay as they are, 0 and denormals give −Inf, and less gives NaN.
	g.binary(less, t1, a, g.number(float32(math.Inf(1))))
	g.blend(t1, t0, a)
	g.binary(less, y, a, g.number(0x1p-126))
	g.blend(y, g.number(float32(math.Inf(-1))), t1)
	g.binary(less, t0, a, g.number(0))
	g.binary(or, y, y, t0)
}

// sinusoid computes sin(a + phase·π) as (−1)ⁿ·sin r, where r = a − (n − phase)·π lies within ±π/2.
// Beyond 10⁶ the result loses precision, but it stays bounded.
func (g *generator) sinusoid(phase float32) {
	g.binary(mulAdd, g.set(t1, phase), a, g.number(1/math.Pi))
	g.binary(add, t1, t1, g.number(shifter))
	g.binary(sub, t2, t1, g.number(shifter))
	g.binary(sub, t2, t2, g.number(phase))
	g.move(t0, a)
	const piHigh = float32(math.Pi)
	g.binary(reduce, t0, t2, g.number(piHigh))
	g.binary(mulSub, t0, t2, g.number(float32(math.Pi-float64(piHigh))))
	g.binary(sub, t2, a, a) // NaN for an infinite a, which the clamp would hide
	g.binary(add, t0, t0, t2)
	g.clamp(t0, t0, -1.75, 1.75)
	g.shift(t1, t1, 31)
	g.binary(xor, y, t0, t1)
	g.binary(mul, t0, t0, t0)
	g.polynomial(t1, t0, 1.0/6227020800, -1.0/39916800, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6)
	g.binary(mul, t0, t0, y)
	g.binary(mulAdd, y, t1, t0)
	g.clamp(y, y, -1, 1)
}
