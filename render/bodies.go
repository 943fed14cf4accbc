package render

import (
	"cmp"
	"math"

	"github.com/doppel/doppel/sim"
)

// bodies is the figure of two bodies, each a disc.
type bodies struct {
	system    *sim.TwoBody
	scale     float64
	diameters [2]float64
	colours   []Colour
}

// The diameters in nominal pixels of the heavier body, and the least of the lighter, where the
// options give none. Between them the two have the same density.
const largestBody, smallestBody = 14, 6

func newBodies(system *sim.TwoBody, options Options, examples [][]float64) (*bodies, error) {
	if err := options.checkParts(2, 0); err != nil {
		return nil, err
	}
	reach := 0.0
	for _, state := range examples {
		for _, position := range state[:4] {
			reach = max(reach, math.Abs(position))
		}
	}
	b := &bodies{system: system, colours: options.colours(2)}
	b.scale = cmp.Or(options.Scale, (fitRadius-largestBody/2)/cmp.Or(reach, 1))
	for i, mass := range system.Masses {
		share := mass / max(system.Masses[0], system.Masses[1])
		b.diameters[i] = valueOr(options.Widths, i, max(smallestBody, largestBody*math.Cbrt(share)))
	}
	return b, nil
}

func (b *bodies) centre(i int, state []float64) Point {
	return Point{state[2*i], -state[2*i+1]}.times(b.scale)
}

func (b *bodies) draw(c canvas, state []float64) {
	for i, colour := range b.colours {
		c.disc(b.centre(i, state), b.diameters[i], colour)
	}
}

func (b *bodies) parts(state []float64) []Part {
	parts := make([]Part, 2)
	for i := range parts {
		centre := b.centre(i, state)
		parts[i] = Part{centre, centre, centre, b.diameters[i]}
	}
	return parts
}

// pull moves one body, and in a centred system the other to balance it. It leaves them
// on a circular orbit, because from rest they would collide, and never lets them touch.
func (b *bodies) pull(state []float64, grip Grip, target Point) {
	held, other := grip.Part, 1-grip.Part
	var centres [2]Point
	centres[held], centres[other] = target, b.centre(other, state)
	if b.system.Centred {
		centres[other] = target.times(-b.system.Masses[held] / b.system.Masses[other])
	}
	if centres[0].minus(centres[1]).length() < (b.diameters[0]+b.diameters[1])/2 {
		return
	}
	for i, centre := range centres {
		state[2*i], state[2*i+1] = centre.X/b.scale, -centre.Y/b.scale
	}
	b.system.Circle(state)
}
