package render

import (
	"cmp"
	"math"
	"slices"

	"github.com/doppel/doppel/sim"
)

// linkage is the figure of bars hinged one to the next. Link i's angle is state[i].
type linkage struct {
	links   []sim.Link // in nominal pixels
	colours []Colour
	// spring is how many pixels the first link grows for each metre of the position that
	// follows the angles, or 0 where it is rigid.
	spring float64
}

// The range of widths, in nominal pixels, that a link gets where the options give none.
// Within it the link has its true width.
const thinnestLink, widestLink = 4, 14

func newChain(chain *sim.Chain, options Options) (*linkage, error) {
	links := make([]sim.Link, len(chain.Lengths))
	for i := range links {
		links[i] = chain.Link(i)
	}
	l, _, err := newLinkage(links, 0, options)
	return l, err
}

func newElastic(elastic *sim.Elastic, options Options, examples [][]float64) (*linkage, error) {
	extension := elastic.RestLength / 2
	for _, state := range examples {
		extension = max(extension, state[2])
	}
	l, scale, err := newLinkage([]sim.Link{
		{Far: elastic.RestLength, Hinge: elastic.RestLength, Width: elastic.Width},
		{Far: elastic.Length, Hinge: elastic.Length, Width: elastic.Width},
	}, extension, options)
	if err == nil {
		l.spring = scale * valueOr(options.Stretch, 0, 1)
	}
	return l, err
}

// newLinkage converts links from metres, and returns the scale that it used.
// The automatic scale leaves room for the first link to grow by extension.
func newLinkage(links []sim.Link, extension float64, options Options) (*linkage, float64, error) {
	if err := options.checkParts(len(links), len(links)); err != nil {
		return nil, 0, err
	}
	reach, pivot := 0.0, extension*valueOr(options.Stretch, 0, 1)
	for i, link := range links {
		stretch := valueOr(options.Stretch, i, 1)
		reach = max(reach, pivot+stretch*max(-link.Near, link.Far))
		pivot += stretch * math.Abs(link.Hinge)
	}
	scale := cmp.Or(options.Scale, fitRadius/reach)
	for i, link := range links {
		k, slide := scale*valueOr(options.Stretch, i, 1), valueOr(options.Slide, i, 0)
		links[i] = sim.Link{
			Near: k*link.Near + slide, Far: k*link.Far + slide,
			Hinge: k*link.Hinge - valueOr(options.Overlap, i, 0),
			Width: valueOr(options.Widths, i, min(widestLink, max(thinnestLink, scale*link.Width))),
		}
	}
	return &linkage{links: links, colours: options.colours(len(links))}, scale, nil
}

// link is the shape of link i in state.
func (l *linkage) link(i int, state []float64) sim.Link {
	link := l.links[i]
	if i == 0 && l.spring != 0 {
		growth := l.spring * state[len(l.links)]
		link.Far += growth
		link.Hinge += growth
	}
	return link
}

// pivot is the point that link i turns about.
func (l *linkage) pivot(i int, state []float64) Point {
	var p Point
	for j := range i {
		p = p.plus(direction(state[j]).times(l.link(j, state).Hinge))
	}
	return p
}

// draw paints each link over the one that it carries.
func (l *linkage) draw(c canvas, state []float64) {
	for i, colour := range slices.Backward(l.colours) {
		link, axis := l.link(i, state), direction(state[i])
		centre := l.pivot(i, state).plus(axis.times((link.Near + link.Far) / 2))
		c.bar(centre, axis, math.Abs(link.Far-link.Near), link.Width, colour)
	}
}

func (l *linkage) parts(state []float64) []Part {
	parts := make([]Part, len(l.links))
	for i := range parts {
		link, pivot, axis := l.link(i, state), l.pivot(i, state), direction(state[i])
		parts[i] = Part{pivot, pivot.plus(axis.times(link.Near)), pivot.plus(axis.times(link.Far)), link.Width}
	}
	return parts
}

// pull is cyclic coordinate descent. The held point is a sum of one lever for each link up to
// the held one, and each in turn is pointed at what the others leave of the way to the target.
func (l *linkage) pull(state []float64, grip Grip, target Point) {
	const sweeps = 200
	held := l.link(grip.Part, state)
	heldLever := held.Near + grip.along*(held.Far-held.Near)
	miss := target.minus(l.pivot(grip.Part, state)).minus(direction(state[grip.Part]).times(heldLever))
	for range sweeps {
		for i := grip.Part; i >= 0; i-- {
			lever := l.link(i, state).Hinge
			if i == grip.Part {
				lever = heldLever
			}
			wanted := miss.plus(direction(state[i]).times(lever))
			if aim := wanted.times(lever); aim != (Point{}) {
				state[i] += math.Remainder(math.Atan2(aim.X, aim.Y)-state[i], 2*math.Pi)
			}
			miss = wanted.minus(direction(state[i]).times(lever))
		}
	}
	clear(state[len(state)/2:])
}
