package train

import (
	"errors"
	"image"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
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

func (r ripples) run() dataset.Run {
	run := dataset.Run{Frames: r}
	for i := range r.Len() {
		run.Times = append(run.Times, float64(i))
	}
	return run
}

func (r ripples) split() dataset.Split {
	return dataset.HoldOut(dataset.Set{Runs: []dataset.Run{r.run()}})
}

// forecastShare is the error of a model's frame some time after the clip, over that of a frame a quarter turn on.
func (r ripples) forecastShare(t *testing.T, model *learned.Model, later int) float64 {
	t.Helper()
	twin, forecast := model.NewTwin(), r.frame(0)
	if err := errors.Join(twin.Follow(r.run()), twin.Step(float64(later), nil), twin.OutputFrame(forecast)); err != nil {
		t.Fatal(err)
	}
	truth := r.frame(r.Len() - 1 + later)
	return score.PixelMSE(forecast, truth) / score.PixelMSE(r.frame(r.Len()+later+3), truth)
}

// A region is no setting of the keypoints' own, so it must not choose them.
func TestWavesInARegionGetPrincipalComponentsAndKeypointsAreNotFinished(t *testing.T) {
	const clip = ripples(120)
	var atContest, atEnd float64
	var preview *learned.Model
	model, err := Fit(t.Context(), clip.split(), Model{Dynamics: statespace.Name, Region: []int{2, 2, 28, 20}}, Options{
		Effort: 0.05, Device: "cpu", Preview: func(m *learned.Model) { preview = m },
		Progress: func(p Progress) {
			if p.Stage == "identifying a linear system" {
				atContest = p.Done
			}
			atEnd = p.Done
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	contest, err := ContestOf(model)
	if err != nil || model.Info().Encoder != pca.Name || !slices.ContainsFunc(contest.Contestants, func(c Contestant) bool { return c.Encoder == keypoints.Name && c.Absent != "" }) {
		t.Fatalf("got the contest %+v and the error %v", contest, err)
	}
	if atContest > 0.9 || atEnd < 0.8 {
		t.Errorf("the progress was %.2g before the contest, and %.2g at the end", atContest, atEnd)
	}
	if preview == nil {
		t.Fatal("a closed form won, and was never previewed")
	}
	for _, m := range []*learned.Model{model, preview} {
		if share := clip.forecastShare(t, m, 200); share > 0.01 {
			t.Errorf("the forecast has %.2g of the error of a frame a quarter turn on", share)
		}
	}
}

func TestTheFlatRivalWinsWhereItIsBestAndAFailedRivalIsOnlyRecorded(t *testing.T) {
	const clip = ripples(120)
	j, err := newTraining(t.Context(), clip.split(), Model{Dynamics: statespace.Name, Latent: 1}, Options{Effort: 0.02, Device: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	broken := func(*recipe.Job) (*recipe.Model, error) { return nil, errors.New("the loss is NaN") }
	// One component draws only a standing wave.
	o, err := ofFrames(func(c *frameContest) error {
		return errors.Join(c.onlyComponents(), c.enterRival("broken", broken), c.enterRival(convae.CpAEName, c.flatCode))
	})(j)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(o.contest.Contestants, Contestant{Encoder: "broken", Absent: "the loss is NaN"}) || o.model.Header.Encoder != convae.CpAEName {
		t.Fatalf("got the contest %+v", o.contest)
	}
	model, err := j.deliver(o)
	if err != nil {
		t.Fatal(err)
	}
	if share := clip.forecastShare(t, model, 50); share > 0.1 {
		t.Errorf("the forecast has %.2g of the error of a frame a quarter turn on", share)
	}
}

func TestAnAutoencoderIsSharedOnlyWithinOneRegion(t *testing.T) {
	fingerprint := func(dynamics string, region ...int) string {
		j, err := newTraining(t.Context(), ripples(40).split(), Model{Encoder: convae.PlainName, Dynamics: dynamics, Region: region}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		fingerprint, err := j.encoderFingerprint(j.model.convaeOptions(j.encoder()))
		if err != nil {
			t.Fatal(err)
		}
		return fingerprint
	}
	left := fingerprint("linear", 0, 0, 16, 24)
	if left != fingerprint("hnn", 0, 0, 16, 24) || left == fingerprint("linear", 16, 0, 16, 24) || left == fingerprint("linear") {
		t.Error("the fingerprint must follow the region, and not the dynamics")
	}
}
