package frame

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/doppel/doppel/learned/dataset"
)

const (
	// maxSamples is how many frames Find reads.
	maxSamples = 100
	// thumbnailSide is the longer side of the small copies of them in which it looks for motion.
	thumbnailSide = 256
	// margin is the room left round the motion seen, as a share of its longer side, for the
	// poses that the samples missed.
	margin = 0.07
)

// ErrStill is returned by [Find] for recordings in which nothing moves.
var ErrStill = errors.New("nothing moves in the frames: they differ only by noise or brightness")

// Find chooses the framing of a set of runs of frames, from a sample of them that it reads once.
// A picture has about area pixels at most; 0 means [DefaultArea]. Frames that are no bigger than
// that are used whole, and unscaled unless they are thin strips.
func Find(set dataset.Set, area int) (*Framing, error) {
	if area == 0 {
		area = DefaultArea
	}
	if area < minSide*minSide {
		return nil, fmt.Errorf("a picture needs at least %d pixels, not %d", minSide*minSide, area)
	}
	size, err := commonSize(set)
	if err != nil {
		return nil, err
	}

	count := min(maxSamples, set.Len())
	background := newMedian(size, count)
	whole := image.Rectangle{Max: size}
	small := &Framing{Size: size, Crop: whole, Picture: thumbnailSize(size)}
	shrinker := newShrinker(small)
	var thumbnails [][]float32
	for i, indices := range spread(set, count) {
		if len(indices) == 0 {
			continue
		}
		for img, err := range set.Runs[i].Frames.Read(indices) {
			if err != nil {
				return nil, err
			}
			thumbnail := make([]float32, small.PictureLen())
			if err := shrinker.Shrink(thumbnail, img); err != nil {
				return nil, fmt.Errorf("%s: %w", set.Runs[i].Name, err)
			}
			thumbnails = append(thumbnails, thumbnail)
			background.add(img)
		}
	}

	moving := findMotion(thumbnails, small.Picture)
	if moving.Empty() {
		return nil, ErrStill
	}
	crop := whole
	if !nearlyWithin(size, area) {
		crop = image.Rect(
			moving.Min.X*size.X/small.Picture.X, moving.Min.Y*size.Y/small.Picture.Y,
			moving.Max.X*size.X/small.Picture.X, moving.Max.Y*size.Y/small.Picture.Y)
		crop = crop.Inset(-2 - int(margin*float64(max(crop.Dx(), crop.Dy())))).Intersect(whole)
	}
	f := &Framing{Size: size, Background: background.result()}
	f.fit(crop, area)
	return f, nil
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

func thumbnailSize(size image.Point) image.Point {
	shrink := (max(size.X, size.Y) + thumbnailSide - 1) / thumbnailSide
	return image.Pt(max(1, size.X/shrink), max(1, size.Y/shrink))
}

// spread picks count frames, one from each equal part of the set, and lists them run by run.
// The place within a part follows the golden ratio, so that no periodic motion is caught in
// the same pose every time.
func spread(set dataset.Set, count int) [][]int {
	picks := make([][]int, len(set.Runs))
	total, run, start := set.Len(), 0, 0
	for i := range count {
		from, to := i*total/count, (i+1)*total/count
		_, place := math.Modf(float64(i*i) * math.Phi)
		index := from + int(place*float64(to-from))
		for index >= start+set.Runs[run].Len() {
			start += set.Runs[run].Len()
			run++
		}
		picks[run] = append(picks[run], index-start)
	}
	return picks
}
