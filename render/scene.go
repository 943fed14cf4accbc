// Package render draws a state of package sim as an anti-aliased picture, on the CPU.
//
// Sizes in [Options] are pixels of a 128-pixel frame, so that the frame's size changes the
// resolution and nothing else. The fixed pivot, or the origin, is at the centre.
package render

import (
	"errors"
	"image"

	"github.com/doppel/doppel/sim"
)

const (
	// nominalSize is the side of the frame in whose pixels figures are laid out.
	nominalSize = 128
	// fitRadius is how far from the centre a figure reaches at the automatic scale.
	fitRadius = 60
)

// figure is the picture of one kind of system. It works in nominal pixels from the centre, y down.
type figure interface {
	draw(c canvas, state []float64)
}

// newFigure is the table of the systems that can be drawn.
func newFigure(system sim.System, options Options, examples [][]float64) (figure, error) {
	switch system := system.(type) {
	case *sim.Chain:
		return newChain(system, options)
	case *sim.Elastic:
		return newElastic(system, options, examples)
	case *sim.TwoBody:
		return newBodies(system, options, examples)
	case *sim.Burgers:
		return newCurve(options, examples)
	}
	return nil, errors.New("this kind of system has no picture: leave the table out")
}

// Scene draws the states of one system. It is immutable and safe to share.
type Scene struct {
	size       int
	background Colour
	figure     figure
}

// New lays out the picture of a system that has passed its own check. Where options gives no scale
// and the system's reach depends on its motion, New chooses one that holds the example states.
func New(system sim.System, options Options, examples [][]float64) (*Scene, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	figure, err := newFigure(system, options, examples)
	if err != nil {
		return nil, err
	}
	return &Scene{options.size(), options.background(), figure}, nil
}

// Size is the size of a frame.
func (s *Scene) Size() image.Point { return image.Pt(s.size, s.size) }

// NewFrame allocates a frame of the scene's size.
func (s *Scene) NewFrame() *image.RGBA { return image.NewRGBA(image.Rectangle{Max: s.Size()}) }

// Draw overwrites dst with the picture of state, and allocates nothing. dst may be of any size:
// the picture is centred in it and scaled to its shorter side.
func (s *Scene) Draw(dst *image.RGBA, state []float64) {
	if dst.Rect.Empty() {
		return
	}
	c := newCanvas(dst)
	c.fill(s.background)
	s.figure.draw(c, state)
}
