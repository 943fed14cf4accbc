package frame

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/doppel/doppel/learned/dataset"
)

const (
	// margin is the room left round the motion seen, as a share of its longer side, for the
	// poses that the samples missed.
	margin = 0.07
	// A picture grows, by up to mostGrowth, until the subject covers leastSubject of its pixels.
	leastSubject, mostGrowth = 16, 4
)

// ErrStill is returned by [Find] for recordings in which nothing moves.
var ErrStill = errors.New("nothing moves in the frames: they differ only by noise or brightness")

// Options adjust [Find]. The zero value is the default.
type Options struct {
	// Area is about how many pixels a picture has, unless its subject would be too small to see. 0 means [DefaultArea].
	Area int
	// Region, if not empty, holds the subject: all that moves in it is kept, and all outside it is left out.
	Region image.Rectangle
}

// Find chooses the framing of a set of runs of frames, from a sample of them: the background, how to undo what
// the camera and the light do, what to leave out, and the crop. Frames that are no bigger than a picture are used
// whole, and unscaled unless they are thin strips.
//
// The error wraps [ErrLost] if the camera pans too far.
func Find(ctx context.Context, set dataset.Set, o Options) (*Framing, error) {
	area := cmp.Or(o.Area, DefaultArea)
	if area < minSide*minSide {
		return nil, fmt.Errorf("a picture needs at least %d pixels, not %d", minSide*minSide, area)
	}
	size, err := commonSize(set)
	if err != nil {
		return nil, err
	}
	whole := image.Rectangle{Max: size}
	if !o.Region.In(whole) {
		return nil, fmt.Errorf("the region %s reaches outside the frames, which are %s", Box(o.Region), dimensions(size))
	}
	s := &samples{ctx: ctx, set: set, size: size, count: min(maxSamples, set.Len())}
	f, m, err := s.findCamera()
	if err != nil {
		return nil, err
	}
	if m.box().Empty() {
		return nil, ErrStill
	}
	if o.Region.Empty() {
		err = s.findBystanders(f, m)
	} else {
		f.Region, f.Blank = o.Region, newMask(size, func(i int) bool { return !image.Pt(i%size.X, i/size.X).In(o.Region) })
	}
	if err == nil && (f.Blank.Runs != nil || f.Crossing != nil) {
		m, err = s.motion(f)
	}
	if err != nil {
		return nil, err
	}
	crop := enlarged(m.box(), m.size, size)
	if crop.Empty() {
		return nil, fmt.Errorf("in the region %s, %w", Box(cmp.Or(o.Region, whole)), ErrStill)
	}
	crop = crop.Inset(-2 - int(margin*float64(max(crop.Dx(), crop.Dy())))).Intersect(cmp.Or(f.Region, whole))
	if nearlyWithin(size, area) {
		crop = whole
	}
	f.fit(crop, max(area, min(mostGrowth*area, int(leastSubject*float64(crop.Dx()*crop.Dy())/max(1, m.area)))))
	return f, nil
}

// Box writes a box as X,Y,W,H.
func Box(box image.Rectangle) string {
	return fmt.Sprintf("%d,%d,%d,%d", box.Min.X, box.Min.Y, box.Dx(), box.Dy())
}

func commonSize(set dataset.Set) (image.Point, error) {
	if !set.HasFrames() || set.Len() == 0 {
		return image.Point{}, errors.New("the recordings have no frames")
	}
	first := set.Runs[0]
	size := first.Frames.Size()
	for _, run := range set.Runs {
		if run.Frames == nil || run.Frames.Size() != size {
			return size, fmt.Errorf("%s does not have frames of %s, as %s has", run.Name, dimensions(size), first.Name)
		}
	}
	return size, checkSize(size)
}
