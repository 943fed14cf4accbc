// Package frame crops and resizes a recording's frames into the small pictures that a model
// works on, and pastes a model's pictures back into frames.
package frame

import "image"

// Framing relates a recording's frames to a model's pictures. A picture is Picture.Y rows of
// Picture.X pixels, each R, G and B.
type Framing struct {
	// Size is the recording's, in pixels.
	Size image.Point `json:"size"`
	// Crop is the part of a frame in which anything moves.
	Crop image.Rectangle `json:"crop"`
	// Picture is the size to which the crop is scaled.
	Picture image.Point `json:"picture"`
	// Background is the whole frame with nothing moving in it: RGB, row by row, at Size.
	Background []uint8 `json:"-"`
}
