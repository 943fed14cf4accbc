// Package register finds how a camera has shifted, turned and zoomed, by laying its frames on a
// picture of the still scene. The method is the inverse compositional Lucas–Kanade of Baker and
// Matthews, from coarse to fine, with robust weights and a gain and offset for the light.
package register

import (
	"image"
	"math/cmplx"
)

// Pose says where a frame shows the scene: the point z = x + iy of the scene is at M·z + T. Points
// are measured from the top left corner, so the centre of the first cell is (0.5, 0.5).
type Pose struct{ M, T complex128 }

// Level is the pose of a camera that has not moved.
var Level = Pose{M: 1}

// At is the place of a point of the scene.
func (p Pose) At(z complex128) complex128 { return p.M*z + p.T }

// After is q followed by p.
func (p Pose) After(q Pose) Pose { return Pose{p.M * q.M, p.At(q.T)} }

// Inverse takes a frame's points to the scene's.
func (p Pose) Inverse() Pose { return Pose{1 / p.M, -p.T / p.M} }

// Scaled is the same pose where all lengths are multiplied by a factor.
func (p Pose) Scaled(factor float64) Pose { return Pose{p.M, p.T * complex(factor, 0)} }

// Shift is how far the centre of a picture moves.
func (p Pose) Shift(size image.Point) complex128 { return p.At(centre(size)) - centre(size) }

// Reach bounds how far any point of a picture moves.
func (p Pose) Reach(size image.Point) float64 {
	return cmplx.Abs(p.Shift(size)) + cmplx.Abs((p.M-1)*centre(size))
}

func centre(size image.Point) complex128 { return complex(float64(size.X)/2, float64(size.Y)/2) }
