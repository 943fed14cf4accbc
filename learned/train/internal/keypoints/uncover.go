package keypoints

import (
	"image"
	"slices"

	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/footage"
)

// uncovered is the footage with a backdrop in which no part lingers.
func uncovered(f *footage.Set) (*footage.Set, error) {
	// Two colours are alike if their squared distance is under so much of a part's edge.
	const frames, alike = 128, 1.0 / 6
	pictures, err := f.ReadPictures(f.Train, frames)
	if err != nil {
		return nil, err
	}
	own := *f
	own.Backdrop = uncover(f.Backdrop, pictures, float32(alike*edgeOf(f.Train, f.Backdrop)))
	return &own, nil
}

// uncover mends the median of some pictures, which keeps a part wherever that is for half the time, as a cart is
// in the middle of its rail. The scenery spreads from the pixels that nearly always show their median: each
// neighbour takes the same colour, as it shows it, if it does so often enough. The commoner colours spread first.
func uncover(median vision.Backdrop, pictures *numeric.Table, alike float32) vision.Backdrop {
	const nearlyAlways = 0.85
	backdrop, bounds := median, image.Rectangle{Max: median.Size}
	backdrop.Colours = slices.Clone(median.Colours)
	index := func(p image.Point) int { return p.Y*bounds.Dx() + p.X }
	colour := func(p image.Point) []float32 { return backdrop.Colours[3*index(p):][:3] }
	// shown is the share of the pictures in which a pixel has about a colour, and its mean colour in those.
	shown := func(p image.Point, about []float32) (share float32, mean [3]float32) {
		for picture := range slices.Chunk(pictures.Bytes, pictures.Width) {
			b := picture[3*index(p):]
			if rgb := [3]float32{float32(b[0]) / 255, float32(b[1]) / 255, float32(b[2]) / 255}; numeric.SquaredDistance(rgb[:], about) <= alike {
				share++
				for c := range mean {
					mean[c] += (rgb[c] - mean[c]) / share
				}
			}
		}
		return share / float32(pictures.Len()), mean
	}
	var scenery []image.Point
	known := make([]bool, bounds.Dx()*bounds.Dy())
	for i := range known {
		p := image.Pt(i%bounds.Dx(), i/bounds.Dx())
		if share, _ := shown(p, colour(p)); share >= nearlyAlways {
			scenery, known[i] = append(scenery, p), true
		}
	}
	for _, often := range []float32{0.5, 0.35, 0.25, 1 - nearlyAlways} {
		for i := 0; i < len(scenery); i++ {
			for _, step := range [...]image.Point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
				p := scenery[i].Add(step)
				if !p.In(bounds) || known[index(p)] {
					continue
				}
				if share, mean := shown(p, colour(scenery[i])); share >= often {
					copy(colour(p), mean[:])
					scenery, known[index(p)] = append(scenery, p), true
				}
			}
		}
	}
	return backdrop
}
