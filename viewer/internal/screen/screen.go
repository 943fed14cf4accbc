// Package screen paints a session and turns keys and the pointer into changes of it. It needs
// no window: its caller shows the picture and passes on the input.
//
// Each frame is painted whole. As it paints, each control notes where it is and what it does,
// and the next input is matched against those zones.
package screen

import (
	"image"
	"math"
	"slices"

	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// Host does for a screen what involves files.
type Host interface {
	// Open shows a bundled model, in place of those shown or to compare with them.
	Open(name string, compare bool)
	// Photograph saves the screen as a picture.
	Photograph()
	// ToggleRecording starts to record to a file with this extension, or stops.
	ToggleRecording(extension string)
}

// Entry is a line of the picker.
type Entry struct{ Name, Summary string }

// Screen is the viewer's interface.
type Screen struct {
	// Status is a line about work in progress, and Done the share of it that is done.
	Status string
	Done   float64
	// ChooseRegion, if not nil, is told of a box that has been dragged over a video, in the frame's
	// pixels. An empty one takes the last back.
	ChooseRegion func(image.Rectangle)

	session *play.Session
	host    Host
	entries []Entry

	canvas canvas.Canvas
	// truth is the true frame, or trueRow the true row, while a picture is being painted.
	truth   *image.RGBA
	trueRow []float64
	figure  figure
	scales  scales
	zoom    zoom

	overlay   overlay
	picked    int
	keypoints bool
	noBands   bool
	// fitColours makes the colour scales fit what is shown now, and not all that has been.
	fitColours bool
	// page counts through the figure's fields and columns, and firstSlider through the inputs, where
	// there are more than fit.
	page, firstSlider int
	// region is the box marked on a video, and chosen the last that was handed on.
	region, chosen image.Rectangle
	camera         camera
	notice         notice

	zones   []zone
	pointer canvas.Point
	// drag follows the pointer until the release, which calls drop if that is not nil.
	drag func(canvas.Point)
	drop func()
	// notches is the part of a notch that the wheel has turned to no effect yet.
	notches float64
}

// New makes a screen for session, with entries in its picker.
func New(session *play.Session, host Host, entries []Entry) *Screen {
	s := &Screen{host: host, entries: entries, camera: firstCamera, pointer: canvas.Pt(-1, -1)}
	s.Show(session)
	return s
}

// Show fits the screen to a new session, or to one whose scene has been replaced.
func (s *Screen) Show(session *play.Session) {
	if session != s.session {
		s.zoom, s.page, s.region, s.chosen = zoom{}, 0, image.Rectangle{}, image.Rectangle{}
	}
	before := s.shownMaps()
	s.session, s.figure, s.scales, s.zones = session, newFigure(session), scales{}, nil
	if maps := s.shownMaps(); maps != nil && before != nil && slices.Equal(maps.slice.Shape, before.slice.Shape) {
		maps.slice = before.slice
	}
}

// The size in points that the layout needs. A smaller window shows it scaled down.
const leastWidth, leastHeight = 1024, 640

// Resize makes the picture size pixels, on a display that has density pixels to a point. It
// reports whether that is a change.
func (s *Screen) Resize(size image.Point, density float64) bool {
	scale := min(float64(size.X)/leastWidth, float64(size.Y)/leastHeight)
	if scale > density {
		// Spare room goes half to the text and half to the pictures.
		scale = math.Sqrt(scale * density)
	}
	scale = max(1, math.Floor(32*scale)) / 32
	if s.canvas.Image != nil && s.canvas.Image.Rect.Max == size && s.canvas.Scale == scale {
		return false
	}
	s.canvas = canvas.New(size, scale)
	return true
}

// Picture is the last picture painted.
func (s *Screen) Picture() *image.RGBA { return s.canvas.Image }

// Paint paints the session as it now is, over the last picture.
func (s *Screen) Paint() *image.RGBA {
	s.truth, s.zones = s.session.Look(), s.zones[:0]
	s.trueRow = s.session.TrueRow()
	whole := s.canvas.Bounds()
	s.canvas.Fill(whole, backdrop)

	header, rest := whole.Trim(margin, 0, margin, 0).SplitY(barHeight, 0)
	middle, footer := rest.SplitY(rest.H-barHeight, 0)
	s.paintHeader(header)
	s.paintFooter(footer)

	leastPlots := 0.42 // of the middle's height
	if len(s.session.Tracks) == 0 && s.Status == "" {
		leastPlots = 0.18
	}
	stage, stageBottom := middle.Trim(0, 0, 0, leastPlots*middle.H+gap), 0.0
	if s.sliders() == 0 {
		stageBottom = s.figure.paint(s, stage)
	} else {
		// The sliders take half of their room from the plots.
		const room = sliderHeight + gap
		stageBottom = s.figure.paint(s, stage.Trim(0, 0, 0, room/2)) + room
		s.paintSliders(canvas.Box(stage.X, stageBottom-sliderHeight, stage.W, sliderHeight))
	}
	_, plots := middle.SplitY(stageBottom-middle.Y, gap)
	if len(s.session.Tracks) > 0 {
		var latent canvas.Rect
		plots, latent = plots.SplitX(plots.W-gap-min(1.25*plots.H, (plots.W-3*gap)/4+40), gap)
		s.paintLatent(latent)
	}
	s.paintTimeline(plots)

	s.paintOverlay(whole)
	s.paintNotice(middle)
	return s.canvas.Image
}
