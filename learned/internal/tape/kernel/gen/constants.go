package main

import (
	"math"
	"slices"
)

// word returns a register with the same bits in each lane: one that keeps them, or else d.
func (g *generator) word(d vec, bits uint32) vec {
	if i := slices.Index(g.resident, bits); i >= 0 {
		return firstResident + vec(i)
	}
	g.splat(d, mem{base: table, offset: g.offsetOf(bits)})
	return d
}

// number returns a vector of x, which must not be changed and lasts until the next call.
func (g *generator) number(x float32) vec { return g.word(loaded, math.Float32bits(x)) }

// set fills d with x.
func (g *generator) set(d vec, x float32) vec {
	if v := g.word(d, math.Float32bits(x)); v != d {
		g.move(d, v)
	}
	return d
}
