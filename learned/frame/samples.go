package frame

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/quantile"
)

const (
	// maxSamples is how many frames show the background, the camera and the extent of the motion.
	maxSamples = 100
	// keptBytes is the most memory in which they are kept. Larger ones are read again for each pass.
	keptBytes = 128 << 20
	// thumbnailSide is the longer side of the small copies of them in which motion is looked for.
	thumbnailSide = 256
)

// samples are frames from all through a set.
type samples struct {
	ctx   context.Context
	set   dataset.Set
	size  image.Point
	count int
	kept  []*image.RGBA
}

// each visits the samples in order.
func (s *samples) each(visit func(*image.RGBA)) error {
	if len(s.kept) == s.count {
		for _, img := range s.kept {
			visit(img)
		}
		return s.ctx.Err()
	}
	for i, indices := range spread(s.set, s.count) {
		err := s.read(s.set.Runs[i], indices, func(img *image.RGBA) bool {
			if 4*s.size.X*s.size.Y*s.count <= keptBytes {
				s.kept = append(s.kept, &image.RGBA{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect})
			}
			visit(img)
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// read visits some of a run's frames, for as long as visit returns true.
func (s *samples) read(run dataset.Run, indices []int, visit func(*image.RGBA) bool) error {
	if len(indices) == 0 {
		return nil
	}
	for img, err := range run.Frames.Read(indices) {
		if err := errors.Join(err, s.ctx.Err()); err != nil {
			return err
		}
		if err := (&Framing{Size: s.size}).checkImage(img.Rect); err != nil {
			return fmt.Errorf("%s: %w", run.Name, err)
		}
		if !visit(img) {
			break
		}
	}
	return nil
}

// thumbnailer gives a function that makes the thumbnail of a frame, once it is steady.
func thumbnailer(f *Framing) func(dst []float32, img *image.RGBA) (*image.RGBA, Movement) {
	steadier := f.newSteadier()
	shrinker := newShrinker(&Framing{Size: f.Size, Crop: image.Rectangle{Max: f.Size}, Picture: thumbnailSize(f.Size)})
	return func(dst []float32, img *image.RGBA) (*image.RGBA, Movement) {
		steady := steadier.whole(img)
		shrinker.shrinkImage(dst, steady)
		return steady, steadier.movement
	}
}

// motion finds where the samples change once they are steady, and notes in f's camera how far they were from that.
func (s *samples) motion(f *Framing) (*motion, error) {
	size, shrink := thumbnailSize(f.Size), thumbnailer(f)
	var thumbnails [][]float32
	var seen Movement
	var areas []float32
	err := s.each(func(img *image.RGBA) {
		thumbnail := make([]float32, 3*size.X*size.Y)
		steady, movement := shrink(thumbnail, img)
		thumbnails, areas = append(thumbnails, thumbnail), append(areas, float32(f.subjectArea(steady)))
		seen.Add(movement)
	})
	if err != nil {
		return nil, err
	}
	if f.Camera != nil {
		f.Camera.Seen = seen
	}
	m := findMotion(thumbnails, size)
	m.area = float64(quantile.InPlace(areas, 0.75))
	return m, nil
}

// subjectArea counts the pixels of a frame that differ from the background by over half as much as those that differ most.
func (f *Framing) subjectArea(img *image.RGBA) (area int) {
	const specks = 4 // pixels that may differ more
	var counts [256]int
	for y := range f.Size.Y {
		pix := img.Pix[y*img.Stride:]
		for rgb := f.Background[3*y*f.Size.X:][:3*f.Size.X]; len(rgb) >= 3 && len(pix) >= 4; rgb, pix = rgb[3:], pix[4:] {
			r, g, b := int(pix[0])-int(rgb[0]), int(pix[1])-int(rgb[1]), int(pix[2])-int(rgb[2])
			counts[max(r, -r, g, -g, b, -b)]++
		}
	}
	for level, most := len(counts)-1, 0; level > most/2; level-- {
		if area += counts[level]; area > specks {
			most = max(most, level)
		}
	}
	return area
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
