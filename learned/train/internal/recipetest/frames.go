package recipetest

import (
	"image"
	"iter"
	"math"

	"github.com/doppel/doppel/learned/dataset"
)

// Orbit is frames of a soft spot that goes round a circle, a radian in four frames, from a phase.
// They are not square, so that no test passes with the axes swapped.
type Orbit struct{ Phase float64 }

func (Orbit) Len() int { return 30 }

func (Orbit) Size() image.Point { return image.Pt(24, 16) }

// Frame draws frame i.
func (o Orbit) Frame(i int) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: o.Size()})
	sin, cos := math.Sincos(o.Phase + float64(i)/4)
	for k := range len(img.Pix) / 4 {
		level := uint8(255 * math.Exp(-math.Pow(math.Hypot(float64(k%24)-11.5-7*cos, float64(k/24)-7.5-4*sin), 2)/8))
		copy(img.Pix[4*k:], []uint8{level, level, level, 255})
	}
	return img
}

// Read yields the frames at indices.
func (o Orbit) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for _, i := range indices {
			if !yield(o.Frame(i), nil) {
				return
			}
		}
	}
}

// Orbits are 18 clips, each from another phase.
func Orbits() (set dataset.Set) {
	for phase := range 18 {
		run := dataset.Run{Frames: Orbit{float64(phase)}}
		for i := range run.Len() {
			run.Times = append(run.Times, float64(i))
		}
		set.Runs = append(set.Runs, run)
	}
	return set
}
