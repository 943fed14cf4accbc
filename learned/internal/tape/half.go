package tape

import (
	"math"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// A product of one row uses each weight once, so it runs at the speed at which weights arrive from
// the cache. Where float16 holds a matrix exactly, Compile stores it so: half the bytes, the same result.

// maxHalf is the largest float16.
const maxHalf = 65504

// RoundToHalf rounds weights, in place, to the nearest that float16 holds: 11 significant bits,
// and steps of 2⁻²⁴ near zero. It leaves those beyond the range of float16 as they are.
func RoundToHalf(weights []float32) {
	for i, w := range weights {
		if _, exponent := math.Frexp(float64(w)); -maxHalf <= w && w <= maxHalf {
			step := math.Ldexp(1, max(exponent-11, -24))
			weights[i] = float32(math.RoundToEven(float64(w)/step) * step)
		}
	}
}

// halfBits returns w as a float16, if that is exact.
func halfBits(w float32) (bits uint32, exact bool) {
	sign, magnitude := math.Float32bits(w)>>31<<15, math.Float32bits(w)&^(1<<31)
	switch size := math.Float32frombits(magnitude); {
	case size < 0x1p-14:
		steps := uint32(size * 0x1p24)
		return sign | steps, float32(steps) == size*0x1p24
	case size <= maxHalf:
		return sign | (magnitude>>13 - (127-15)<<10), magnitude%(1<<13) == 0
	}
	return 0, false
}

// tileHalves emits n, whose columns fit in one tile, with its operand B as float16. It reports
// false if that cannot be done exactly, or has no kernel.
func (c *compiler) tileHalves(n nest) bool {
	f, data := c.set.HalfTiles[n.cols.n], n.at[kernel.B].buffer.data
	if f == nil || data == nil || n.rows.n > 1 || n.passes.n > 1 {
		return false
	}
	b, loops := n.operand(kernel.B)
	halves, known := c.halves[b.key()]
	if !known && Size(b.shape) <= c.spare {
		c.spare -= Size(b.shape)
		halves = packHalves(b)
		c.halves[b.key()] = halves
	}
	if halves.buffer == nil {
		return false
	}
	n.at[kernel.B] = halves.ref
	for i, x := range loops {
		x.step[kernel.B] = halves.strides[i] / 2
	}
	c.emit(f, n)
	return true
}

// packHalves returns the elements of a constant in row-major order, two to a float32, with the
// strides counted in halves. It returns no buffer unless each is exact.
func packHalves(v view) view {
	last := len(v.shape) - 1
	cols, across := v.shape[last], v.strides[last]
	words := make([]float32, 0, Size(v.shape)/2)
	for row := range Size(v.shape[:last]) {
		at := v.offset
		for axis := last - 1; axis >= 0; axis-- {
			at, row = at+row%v.shape[axis]*v.strides[axis], row/v.shape[axis]
		}
		for col := 0; col < cols; col += 2 {
			low, lowExact := halfBits(v.buffer.data[at+col*across])
			high, highExact := halfBits(v.buffer.data[at+(col+1)*across])
			if !lowExact || !highExact {
				return view{}
			}
			words = append(words, math.Float32frombits(high<<16|low))
		}
	}
	return view{newConstant(words, len(words)).ref, v.shape, Strides(v.shape)}
}
