package frame

import (
	"errors"
	"fmt"
	"image"
	"math"
	"math/cmplx"
	"strings"

	"github.com/doppel/doppel/learned/frame/internal/register"
)

// Camera says how to bring a frame to the pose and the exposure of the background.
type Camera struct {
	// Moves and Dims say that the pose, or the exposure, changed in training, so that it is found for every frame.
	Moves bool `json:"moves,omitempty"`
	Dims  bool `json:"dims,omitempty"`
	// Calm is a mean difference from the background, from 0 to 1, that noise accounts for. Unless the camera
	// Moves, a frame within it is taken as it is.
	Calm float64 `json:"calm"`
	// Match is how alike the gradients of a typical frame and the background are, up to 1. It is 0 for a
	// background with too little detail to show a pose.
	Match float64 `json:"match,omitzero"`
	// Busy is where the background is often hidden, and so says nothing of the camera.
	Busy Mask `json:"busy,omitzero"`
	// Seen is the most that the camera and the light changed in a sample of the training frames.
	Seen Movement `json:"seen,omitzero"`
}

func (c *Camera) check(size image.Point) error {
	if c == nil {
		return nil
	}
	if !(c.Calm >= 0 && c.Match >= 0 && c.Match <= 1) {
		return errors.New("the camera's calm or match is out of range")
	}
	return c.Busy.check(size)
}

// Movement is how far a frame's camera and light are from the background's, or the most of that over some frames.
type Movement struct {
	// Shift is that of the frame's centre in pixels, and Turn is in degrees.
	Shift float64 `json:"shift"`
	Turn  float64 `json:"turn"`
	// Zoom and Light are shares.
	Zoom  float64 `json:"zoom"`
	Light float64 `json:"light"`
	// Frames counts the frames, and Lost those that do not show the background's scene.
	Frames int `json:"frames"`
	Lost   int `json:"lost,omitzero"`
}

// ErrLost is the error for frames that cannot be laid on the background.
var ErrLost = errors.New("the camera has panned or zoomed too far to be undone, or its view is blocked")

// Add widens m to take in other frames.
func (m *Movement) Add(other Movement) {
	*m = Movement{max(m.Shift, other.Shift), max(m.Turn, other.Turn), max(m.Zoom, other.Zoom), max(m.Light, other.Light), m.Frames + other.Frames, m.Lost + other.Lost}
}

// Check returns an error wrapping [ErrLost] if over a tenth of the frames are lost. Fewer may be a flash, or someone who walks past.
func (m Movement) Check() error {
	if 10*m.Lost > m.Frames {
		return fmt.Errorf("%d of %d frames do not show the scene that the model knows: %w", m.Lost, m.Frames, ErrLost)
	}
	return nil
}

// String says what was undone, and is empty if nothing was.
func (m Movement) String() string {
	var parts []string
	if m.Shift > 0 {
		parts = append(parts, fmt.Sprintf("the camera moved by up to %.1f pixels, turned by %.1f° and zoomed by %.1f%%", m.Shift, m.Turn, 100*m.Zoom))
	}
	if m.Light > steadyLight {
		parts = append(parts, fmt.Sprintf("the light changed by up to %.0f%%", 100*m.Light))
	}
	return strings.Join(parts, ", and ")
}

// view is how a frame shows the background. Its pose is in pixels.
type view struct {
	pose     register.Pose
	exposure exposure
	lost     bool
}

var sameView = view{pose: register.Level, exposure: sameExposure}

// movement measures the light on the background's mean colour.
func (v *view) movement(size image.Point, colour [3]float32) Movement {
	zoom, turn := cmplx.Polar(v.pose.M)
	m := Movement{cmplx.Abs(v.pose.Shift(size)), math.Abs(turn) * 180 / math.Pi, math.Abs(zoom - 1), v.exposure.change(colour), 1, 0}
	if v.lost {
		m.Lost = 1
	}
	return m
}
