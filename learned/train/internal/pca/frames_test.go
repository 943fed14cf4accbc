package pca

import (
	"image"
	"iter"
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// roaming is frames of a small spot that goes all over them, and so needs many components.
type roaming struct{}

func (roaming) Len() int          { return 500 }
func (roaming) Size() image.Point { return image.Pt(24, 24) }

func (r roaming) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for _, i := range indices {
			img := image.NewRGBA(image.Rectangle{Max: r.Size()})
			x, y := 11.5+9*math.Sin(0.4*float64(i)), 11.5+9*math.Sin(0.4*math.Phi*float64(i))
			for k := range len(img.Pix) / 4 {
				level := uint8(255 * math.Exp(-math.Pow(math.Hypot(float64(k%24)-x, float64(k/24)-y), 2)/6))
				copy(img.Pix[4*k:], []uint8{level, level, level, 255})
			}
			if !yield(img, nil) {
				return
			}
		}
	}
}

func TestALiftDrawsWhatTheLongestCodeOfFramesLeavesOut(t *testing.T) {
	run := recipetest.Logged(roaming{}.Len(), 0, recipetest.AtRate(30), func(float64) []float64 { return nil })
	run.Frames = roaming{}
	j := recipe.NewJob(t.Context(), dataset.HoldOut(dataset.Set{Runs: []dataset.Run{run}}), &fit.Trainer{Effort: 1}, recipe.Watchers{})
	f, err := footage.Read(j)
	if err != nil {
		t.Fatal(err)
	}
	pictures := levels(f.Validation.Thumbnails, heldOutFrames)
	// drawn is the squared error of the held-out pictures, each drawn from its code.
	drawn := func(rank int) (squares float32) {
		p, err := OfFrames(j, f, rank)
		if err != nil {
			t.Fatal(err)
		}
		m, err := p.Model(j)
		if err != nil || m.Header.Code != 48 {
			t.Fatalf("got a code of %d and the error %v", p.rank, err)
		}
		decode, err := fit.Compile(nil, fit.Unary(m.Decode), []int{1, m.Header.Code})
		if err != nil {
			t.Fatal(err)
		}
		for i := range pictures.Len() {
			squares += numeric.SquaredDistance(pictures.Row(i), decode.Call(numeric.Singles(m.Codes.Validation.Runs[0].Outputs.Row(i))))
		}
		return squares
	}
	if lifted, plain := drawn(0), drawn(48); lifted > plain/2 {
		t.Errorf("the squared error is %g, and %g with no lift", lifted, plain)
	}
}
