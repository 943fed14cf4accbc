package frame

import (
	"cmp"
	"fmt"
	"image"

	"github.com/doppel/doppel/learned/frame/internal/register"
	"github.com/doppel/doppel/learned/internal/quantile"
)

const (
	// leastStill is the share of a frame that must be still for the rest to be steadied by it.
	leastStill = 0.2
	// leastMatch is the [Camera.Match] that a tripod needs for a later knock to be undone.
	leastMatch = 0.6
	// A pan is refused if it covers over widestPan of the frame, or over narrowPan and over mostLost of the samples cannot be placed.
	widestPan, narrowPan, mostLost = 0.7, 0.25, 0.05
)

// findCamera gives a framing with a background and a camera, and the motion in the frames that it steadies.
func (s *samples) findCamera() (*Framing, *motion, error) {
	cells, _ := register.Cells(s.size)
	background, scratch := newMedian(s.size, s.count), make([]float32, cells.X*cells.Y)
	var planes []register.Plane
	err := s.each(func(img *image.RGBA) {
		if background.add(img); min(cells.X, cells.Y) >= minSide {
			planes = append(planes, register.NewPlane(cells))
			planes[len(planes)-1].Load(img, scratch)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	f := &Framing{Size: s.size, Background: background.result()}
	if planes != nil {
		steady := register.Steady(planes)
		moving := steady.Moving()
		if err := checkPan(planes, steady, moving); err != nil {
			return nil, nil, err
		}
		if moving != nil {
			held := &Framing{Size: s.size, Background: f.Background, Camera: cameraOf(moving)}
			m, err := s.steadyBy(held, moving.Scene())
			// If nothing else moves, the subject is the whole picture, as a travelling wave is.
			if err != nil || m.isClear(int(held.Camera.Seen.Shift)*m.size.X/s.size.X) {
				return held, m, err
			}
		} else if steady.StillShare >= leastStill {
			// Frames that match their own median so poorly would match it as well in a wrong pose.
			if f.Camera = cameraOf(steady); f.Camera.Match < leastMatch {
				f.Camera.Match = 0
			}
			if err := s.findLight(f); err != nil {
				return nil, nil, err
			}
		}
	}
	m, err := s.motion(f)
	return f, m, err
}

// checkPan refuses a camera that leaves the scene of the surveys. moving may be nil.
func checkPan(planes []register.Plane, steady, moving *register.Survey) error {
	best := cmp.Or(moving, steady)
	mostlyStill := best.StillShare > 1-leastStill
	if mostlyStill && moving == nil {
		return nil
	}
	// Among tiles or bricks a frame that is out of reach may seem to be found, but little is then still.
	placed := best.Lost() <= mostLost
	if mostlyStill && placed {
		return nil
	}
	if pan := register.Pan(planes); pan > widestPan || pan > narrowPan && !placed {
		return fmt.Errorf("the view moves by at least %.0f%% of the frame: %w; film from one place, or choose a steady part with from and to", 100*pan, ErrLost)
	}
	return nil
}

// cameraOf keeps a survey's busy cells on a coarse grid, since they go in a model's header.
func cameraOf(s *register.Survey) *Camera {
	const mostCells = 128
	size := s.Busy.Size
	cells := size.Div((max(size.X, size.Y) + mostCells - 1) / mostCells)
	cells = image.Pt(max(1, cells.X), max(1, cells.Y))
	busy := make([]bool, cells.X*cells.Y)
	for i, v := range s.Busy.Pix {
		if v > 0 {
			busy[i/size.X*cells.Y/size.Y*cells.X+i%size.X*cells.X/size.X] = true
		}
	}
	return &Camera{Match: s.Match, Busy: newMask(cells, func(i int) bool { return busy[i] })}
}

// steadyBy gives a framing the background of a camera that moves, whose frames lie on a scene, and finds the motion that is left.
func (s *samples) steadyBy(f *Framing, scene *register.Scene) (*motion, error) {
	// A median across exposures further apart than this keeps the noise of the one frame in the middle.
	const evenLight = 0.04
	f.Camera.Moves, f.Camera.Dims = true, true
	blurred := newLandscape(f, scene)
	blurred.even = 0 // Its contrast is no measure of an exposure.
	if err := s.retake(blurred); err != nil {
		return nil, err
	}
	m, err := s.motion(f)
	if err != nil || f.Camera.Seen.Light < evenLight {
		return m, err
	}
	if err := s.retake(newLandscape(f, nil)); err != nil {
		return nil, err
	}
	return s.motion(f)
}

// retake finds the background of a landscape's framing again, from the steadied samples.
func (s *samples) retake(l *landscape) error {
	steadier, background := l.newSteadier(), newMedian(s.size, s.count)
	steadier.unseen = make([]uint8, s.size.X*s.size.Y)
	err := s.each(func(img *image.RGBA) { background.add(steadier.whole(img)) })
	l.framing.Background = background.result()
	return err
}

// findLight completes the camera of a tripod: whether the light changes, and how far a frame is from the
// background when nothing has. It takes the camera away if what looks like light is the subject.
func (s *samples) findLight(f *Framing) error {
	const explained = 0.75
	steadier := f.newSteadier()
	var plain, matched []float32
	lit, other := 0, 0
	err := s.each(func(img *image.RGBA) {
		steadier.probe(steadier.probed, img, register.Level)
		e := steadier.exposure()
		before, after := float32(steadier.misfit(sameExposure)), float32(steadier.misfit(e))
		plain, matched = append(plain, before), append(matched, after)
		// Some exposure fits any frame best, even one of waves in which only the hue changes.
		if changed := e.change(steadier.colour) > steadyLight && after < explained*before; changed && e.isLight(steadier.dark, steadier.bright) {
			lit++
		} else if changed {
			other++
		}
	})
	if err != nil || other > max(lit, s.count/10) {
		f.Camera = nil
		return err
	}
	misfits := plain
	if f.Camera.Dims = lit > s.count/10; f.Camera.Dims {
		misfits = matched
	}
	f.Camera.Calm = 1.5*float64(quantile.InPlace(misfits, 0.9)) + 0.5/255
	if f.Camera.Dims {
		return s.retake(steadier.landscape)
	}
	return nil
}
