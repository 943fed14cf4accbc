package keypoints

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
)

func TestACartThatLingersIsTakenOutOfTheBackdrop(t *testing.T) {
	const width, frames, wall, cart = 32, 61, 200, 40
	median := vision.Backdrop{Size: image.Pt(width, 1), Colours: make([]float32, 3*width)}
	xs, _ := median.Axes(1)
	pictures := &numeric.Table{Width: 3 * width}
	for i := range frames {
		place := float32(2 * math.Pow(math.Sin(float64(i)), 3))
		for _, x := range xs {
			level := uint8(wall)
			if max(x-place, place-x) < 0.9 {
				level = cart
			}
			pictures.Bytes = append(pictures.Bytes, level, level, level)
		}
	}
	for i := range median.Colours {
		var levels []uint8
		for picture := range slices.Chunk(pictures.Bytes, pictures.Width) {
			levels = append(levels, picture[i])
		}
		slices.Sort(levels)
		median.Colours[i] = float32(levels[frames/2]) / 255
	}
	got := uncover(median, pictures, 0.02)
	if slices.Min(median.Colours) != float32(cart)/255 || slices.Min(got.Colours) != float32(wall)/255 {
		t.Errorf("got %v from %v; want the wall alone, from a median with the cart", got.Colours, median.Colours)
	}
}
