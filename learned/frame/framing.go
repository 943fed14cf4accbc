// Package frame steadies, crops and resizes a recording's frames into the small pictures that a model
// works on, and pastes a model's pictures back into frames.
//
// [Find] chooses a [Framing] for some recordings, and a [Resampler] applies it.
package frame

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
)

const (
	// DefaultArea is the usual limit on the pixels of a picture.
	DefaultArea = 128 * 128
	// MaxPixels and MaxSide limit the size of a frame. They admit 8K video.
	MaxPixels = 1 << 25
	MaxSide   = 1 << 14

	// A picture's sides are multiples of sideStep, so that a network can halve them three times.
	sideStep = 8
	minSide  = 16
)

// Framing relates a recording's frames to a model's pictures. A picture is Picture.Y rows of
// Picture.X pixels, each R, G and B.
type Framing struct {
	// Size is the recording's, in pixels.
	Size image.Point `json:"size"`
	// Crop is the part of a frame in which anything moves. It may overhang the right and bottom
	// of a small frame by a few pixels, which then repeat the frame's edge.
	Crop image.Rectangle `json:"crop"`
	// Picture is the size to which the crop is scaled.
	Picture image.Point `json:"picture"`
	// Background is the whole frame with nothing moving in it: RGB, row by row, at Size.
	Background []uint8 `json:"-"`

	// Camera is nil where too little of the frame is ever still to show what the camera and the light do.
	Camera *Camera `json:"camera,omitempty"`
	// Blank is where the background takes the place of whatever a frame shows.
	Blank Mask `json:"blank,omitzero"`
	// Crossing is nil unless a bystander also comes where the subject does.
	Crossing *Crossing `json:"crossing,omitempty"`
	// Bystanders lists what training chose to leave out. If it was told where the subject is, that is Region.
	Bystanders []Bystander     `json:"bystanders,omitempty"`
	Region     image.Rectangle `json:"region,omitzero"`
}

// Check reports whether the framing's sizes agree with each other and are within the limits.
func (f *Framing) Check() error {
	if err := checkSize(f.Size); err != nil {
		return err
	}
	if len(f.Background) != f.FrameLen() {
		return fmt.Errorf("the background has %d bytes, but a frame of %s has %d", len(f.Background), dimensions(f.Size), f.FrameLen())
	}
	reach := image.Rectangle{Max: f.Size.Add(image.Pt(minSide, minSide))}
	if f.Crop.Empty() || !f.Crop.In(reach) || !f.Crop.Min.In(image.Rectangle{Max: f.Size}) {
		return fmt.Errorf("the crop %v is not inside a frame of %s", f.Crop, dimensions(f.Size))
	}
	if f.Picture.X < 1 || f.Picture.Y < 1 || f.Picture.X > f.Crop.Dx() || f.Picture.Y > f.Crop.Dy() {
		return fmt.Errorf("a crop of %s cannot shrink to a picture of %s", dimensions(f.Crop.Size()), dimensions(f.Picture))
	}
	boxes := []image.Rectangle{f.Region}
	for _, b := range f.Bystanders {
		boxes = append(boxes, b.Box)
	}
	if len(f.Bystanders) > mostPatches || slices.ContainsFunc(boxes, func(box image.Rectangle) bool { return !box.In(image.Rectangle{Max: f.Size}) }) {
		return errors.New("the bystanders are too many, or they or the region are not inside the frame")
	}
	return cmp.Or(f.Camera.check(f.Size), f.Blank.check(f.Size), f.Crossing.check())
}

func (f *Framing) checkImage(bounds image.Rectangle) error {
	if bounds.Size() != f.Size {
		return fmt.Errorf("the frame is %s, but the model's frames are %s", dimensions(bounds.Size()), dimensions(f.Size))
	}
	return nil
}

// FrameLen is the number of values in a frame, three for each pixel.
func (f *Framing) FrameLen() int { return 3 * f.Size.X * f.Size.Y }

// PictureLen is the number of values in a picture, three for each pixel.
func (f *Framing) PictureLen() int { return 3 * f.Picture.X * f.Picture.Y }

// Locate maps a keypoint to a frame. The keypoint (u, v) is measured from the picture's centre,
// v downwards, in units of half its longer side. The result is in pixels from the frame's top
// left corner, so the centre of the first pixel is (0.5, 0.5).
func (f *Framing) Locate(u, v float64) (x, y float64) {
	half := float64(max(f.Picture.X, f.Picture.Y)) / 2
	x = float64(f.Crop.Min.X) + float64(f.Crop.Dx())*(0.5+u*half/float64(f.Picture.X))
	y = float64(f.Crop.Min.Y) + float64(f.Crop.Dy())*(0.5+v*half/float64(f.Picture.Y))
	return x, y
}

// fit chooses the picture for a crop, and widens the crop to the picture's shape as far as the
// frame allows.
func (f *Framing) fit(crop image.Rectangle, area int) {
	w, h := float64(crop.Dx()), float64(crop.Dy())
	want := image.Pt(side(w, math.Ceil), side(h, math.Ceil))
	// Rounding up the short side of a thin strip can multiply its area.
	if nearlyWithin(crop.Size(), area) && want.X*want.Y <= area*3/2 {
		f.Picture = want
	} else {
		// Rounding the short side first leaves the long side to use up the area, as far as that
		// does not stretch a thin strip too much.
		const mostStretch = 1.35
		short, long := min(w, h), max(w, h)
		across := side(math.Sqrt(float64(area)*short/long), math.Round)
		along := side(min(float64(area/across), long, mostStretch*float64(across)*long/short), math.Floor)
		f.Picture = image.Pt(along, across)
		if h > w {
			f.Picture = image.Pt(across, along)
		}
		scale := max(1, w/float64(f.Picture.X), h/float64(f.Picture.Y))
		want.X = max(f.Picture.X, min(f.Size.X, int(math.Round(scale*float64(f.Picture.X)))))
		want.Y = max(f.Picture.Y, min(f.Size.Y, int(math.Round(scale*float64(f.Picture.Y)))))
	}
	corner := crop.Min.Sub(want.Sub(crop.Size()).Div(2))
	corner.X = max(0, min(corner.X, f.Size.X-want.X))
	corner.Y = max(0, min(corner.Y, f.Size.Y-want.Y))
	f.Crop = image.Rectangle{Min: corner, Max: corner.Add(want)}
}

// nearlyWithin reports whether size is so close to area that scaling would blur more than it saves.
func nearlyWithin(size image.Point, area int) bool { return size.X*size.Y <= area+area/8 }

func side(length float64, round func(float64) float64) int {
	return max(minSide, sideStep*int(round(length/sideStep)))
}

func checkSize(size image.Point) error {
	if min(size.X, size.Y) < 1 || max(size.X, size.Y) > MaxSide || size.X*size.Y > MaxPixels {
		return fmt.Errorf("frames of %s are outside the limits: 1 to %d pixels a side, and %d in all", dimensions(size), MaxSide, MaxPixels)
	}
	return nil
}

func dimensions(size image.Point) string { return fmt.Sprintf("%d×%d", size.X, size.Y) }

// Notes say, for people, what was undone in the training frames and what is left out of them.
func (f *Framing) Notes() (notes []string) {
	if c := f.Camera; c != nil {
		if undone := c.Seen.String(); undone != "" {
			notes = append(notes, "steadied the frames: "+undone)
		}
		if c.Seen.Lost > 0 {
			notes = append(notes, fmt.Sprintf("%d of %d sampled frames do not show the scene, and are taken as they are", c.Seen.Lost, c.Seen.Frames))
		}
	}
	for _, b := range f.Bystanders {
		notes = append(notes, "left out "+b.String())
	}
	if !f.Region.Empty() {
		notes = append(notes, "left out all but the region "+Box(f.Region))
	}
	return notes
}
