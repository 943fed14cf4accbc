package train

import (
	"image"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/statespace"
)

// ripples is so many frames of a wave that travels across a pond.
type ripples int

func (r ripples) Len() int { return int(r) }

func (ripples) Size() image.Point { return image.Pt(32, 24) }

func (r ripples) frame(i int) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: r.Size()})
	for k := range len(img.Pix) / 4 {
		level := uint8(128)
		if at := image.Pt(k%32, k/32); at.In(image.Rect(6, 5, 26, 19)) {
			level = uint8(128 + 100*math.Sin(math.Hypot(float64(at.X), float64(at.Y))-0.41*float64(i)))
		}
		copy(img.Pix[4*k:], []uint8{level, 90, 255 - level, 255})
	}
	return img
}

func (r ripples) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for _, i := range indices {
			if !yield(r.frame(i), nil) {
				return
			}
		}
	}
}

func TestWavesGetPrincipalComponentsAndKeypointsAreNotFinished(t *testing.T) {
	const frames, later = 120, 200
	clip := ripples(frames)
	run := dataset.Run{Frames: clip}
	for i := range frames {
		run.Times = append(run.Times, float64(i))
	}
	var atContest float64
	model, err := Fit(t.Context(), dataset.HoldOut(dataset.Set{Runs: []dataset.Run{run}}), Model{Dynamics: statespace.Name}, Options{Effort: 0.05, Device: "cpu", Progress: func(p Progress) {
		if p.Stage == "identifying a linear system" {
			atContest = p.Done
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	contest, err := ContestOf(model)
	if err != nil || model.Info().Encoder != pca.Name || !slices.ContainsFunc(contest.Contestants, func(c Contestant) bool { return c.Encoder == keypoints.Name && c.Absent != "" }) {
		t.Fatalf("got the contest %+v and the error %v", contest, err)
	}
	if atContest > 0.9 {
		t.Errorf("the progress was %.2g before the contest", atContest)
	}
	twin, forecast := model.NewTwin(), clip.frame(0)
	if twin.Follow(run) != nil || twin.Step(later, nil) != nil || twin.OutputFrame(forecast) != nil {
		t.Fatal("the twin does not run")
	}
	truth := clip.frame(frames - 1 + later)
	if share := score.PixelMSE(forecast, truth) / score.PixelMSE(clip.frame(frames+later+3), truth); share > 0.01 {
		t.Errorf("the forecast has %.2g of the error of a frame a quarter turn on", share)
	}
}
