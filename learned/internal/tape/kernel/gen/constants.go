package main

import (
	"math"
	"slices"
)

// keepConstants loads the constants that a formula uses into the spare registers, as far as they go.
func (g *generator) keepConstants(formula func()) {
	text := g.text.String()
	g.requested = nil
	formula()
	g.text.Reset()
	g.text.WriteString(text)
	kept := slices.Clone(g.requested[:min(len(g.requested), g.vectors()-int(firstResident))])
	for i, bits := range kept {
		g.word(firstResident+vec(i), bits)
	}
	g.resident = kept
}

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
