package render

// Part is where one link or body is, in pixels of a frame of the scene's size.
// A body's three points are all its centre.
type Part struct {
	Joint     Point // what the link turns about
	Tail, Tip Point // its near and far ends
	Width     float64
}

// Grip is a hold on one point of one part.
type Grip struct {
	Part  int
	along float64 // from 0 at the tail to 1 at the tip
}

// movable is a figure whose parts can be dragged.
type movable interface {
	parts(state []float64) []Part
	pull(state []float64, grip Grip, target Point)
}

// grabMargin is how far outside a part, in nominal pixels, it can still be grabbed.
const grabMargin = 6

// Parts says where the links or bodies are. It is empty for a system that has none.
func (s *Scene) Parts(state []float64) []Part {
	figure, ok := s.figure.(movable)
	if !ok {
		return nil
	}
	parts := figure.parts(state)
	inFrame := func(p Point) Point { return p.plus(nominalCentre).times(s.zoom()) }
	for i, p := range parts {
		parts[i] = Part{inFrame(p.Joint), inFrame(p.Tail), inFrame(p.Tip), p.Width * s.zoom()}
	}
	return parts
}

// Grab takes hold of the part nearest to a point of the frame, if any is within a few pixels.
func (s *Scene) Grab(state []float64, at Point) (grip Grip, ok bool) {
	nearest := grabMargin * s.zoom()
	for i, part := range s.Parts(state) {
		axis, offset := part.Tip.minus(part.Tail), at.minus(part.Tail)
		along := clamp(offset.dot(axis)/axis.dot(axis), 1) // a body's 0/0 clamps to 0
		if gap := offset.minus(axis.times(along)).length() - part.Width/2; gap <= nearest {
			grip, ok, nearest = Grip{i, along}, true, gap
		}
	}
	return grip, ok
}

// Pull changes state to bring the gripped point as near as it can come to a point of the frame.
// It leaves links at rest, and bodies on a circular orbit.
func (s *Scene) Pull(state []float64, grip Grip, to Point) {
	if figure, ok := s.figure.(movable); ok {
		figure.pull(state, grip, to.times(1/s.zoom()).minus(nominalCentre))
	}
}

var nominalCentre = Point{nominalSize / 2, nominalSize / 2}

func (s *Scene) zoom() float64 { return float64(s.size) / nominalSize }
