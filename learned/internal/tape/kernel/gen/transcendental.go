package main

import "math"

// shifter is a number so large that adding it to a float32 rounds that to an integer, which
// then lies in the low bits of the sum.
const shifter = 0x1.8p23

// polynomial evaluates by Horner's rule, highest power first. It returns p or q and spoils the other.
func (g *generator) polynomial(x, p, q vec, coefficients ...float32) vec {
	g.set(p, coefficients[0])
	for _, coefficient := range coefficients[1:] {
		g.binary(mulAdd, g.set(q, coefficient), p, x)
		p, q = q, p
	}
	return p
}

// splitExp writes e^(sign·x), for x in t0, as 2ⁿ·(1 + r·p) with |r| ≤ ½ ln 2. It leaves sign·r in
// t0 and 2ⁿ in t1, and returns sign·p. For n = −127 and 128, the power is 0 and +Inf.
func (g *generator) splitExp(sign float32) vec {
	g.set(t1, shifter+127)
	g.binary(mulAdd, t1, t0, g.number(sign*math.Log2E))
	g.binary(sub, t2, t1, g.number(shifter+127))
	g.binary(mulSub, t0, t2, g.number(sign*math.Ln2))
	g.shiftLeft(t1, t1, 23)
	return g.polynomial(t0, t2, t3, 0.00138146, sign*0.00836871, 0.04166839, sign*0.16666521, 0.49999994, sign)
}

// The arguments of exp at which 2ⁿ becomes 0 and +Inf.
const expLow, expHigh = -88, 88.8

func (g *generator) exp() {
	g.clamp(t0, a, expLow, expHigh)
	p := g.splitExp(1)
	g.binary(mulAdd, g.set(y, 1), p, t0)
	g.binary(mul, y, y, t1)
}

// onePlusExpMinus sets y to 1 + e⁻ᵃ.
func (g *generator) onePlusExpMinus() {
	g.clamp(t0, a, -expHigh, -expLow)
	p := g.splitExp(-1)
	g.binary(mulAdd, g.set(loaded, 1), p, t0)
	g.binary(mulAdd, g.set(y, 1), loaded, t1)
}

func (g *generator) siluGrad() {
	g.onePlusExpMinus()
	g.binary(div, y, g.set(t0, 1), y)
	g.binary(sub, t1, t0, y)
	g.binary(mulAdd, t0, t1, a)
	g.binary(mul, y, y, b)
	g.binary(mul, y, y, t0)
}

// tanh is m/(m + 2) with m = e²ᵃ − 1 = (2ⁿ − 1) + 2ⁿ·r·p, which keeps its precision near 0.
func (g *generator) tanh() {
	g.binary(add, t0, a, a)
	g.clamp(t0, t0, -20, 20)
	p := g.splitExp(1)
	g.binary(mul, p, p, t0)
	g.binary(sub, y, t1, g.number(1))
	g.binary(mulAdd, y, p, t1)
	g.binary(add, t0, y, g.number(2))
	g.binary(div, y, y, t0)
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
	g.binary(mulSub, t0, t2, g.number(piHigh))
	g.binary(mulSub, t0, t2, g.number(float32(math.Pi-float64(piHigh))))
	g.binary(sub, t2, a, a) // NaN for an infinite a, which the clamp would hide
	g.binary(add, t0, t0, t2)
	g.clamp(t0, t0, -1.75, 1.75)
	g.shiftLeft(t1, t1, 31)
	g.binary(xor, y, t0, t1)
	g.binary(mul, t0, t0, t0)
	p := g.polynomial(t0, t2, t3, 1.0/6227020800, -1.0/39916800, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6)
	g.binary(mul, t0, t0, y)
	g.binary(mulAdd, y, p, t0)
	g.clamp(y, y, -1, 1)
}
