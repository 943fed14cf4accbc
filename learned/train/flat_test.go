package train

import (
	"bytes"
	"image"
	"iter"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// orbit is frames of a soft spot that goes round a circle, a radian in four frames, from a phase.
// They are not square, so that no test passes with the axes swapped.
type orbit struct{ phase float64 }

func (orbit) Len() int          { return 30 }
func (orbit) Size() image.Point { return image.Pt(24, 16) }

func (o orbit) frame(i int) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: o.Size()})
	sin, cos := math.Sincos(o.phase + float64(i)/4)
	for k := range len(img.Pix) / 4 {
		level := uint8(255 * math.Exp(-math.Pow(math.Hypot(float64(k%24)-11.5-7*cos, float64(k/24)-7.5-4*sin), 2)/8))
		copy(img.Pix[4*k:], []uint8{level, level, level, 255})
	}
	return img
}

func (o orbit) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for _, i := range indices {
			if !yield(o.frame(i), nil) {
				return
			}
		}
	}
}

func orbits() (set dataset.Set) {
	for phase := range 18 {
		run := dataset.Run{Frames: orbit{float64(phase)}}
		for i := range run.Len() {
			run.Times = append(run.Times, float64(i))
		}
		set.Runs = append(set.Runs, run)
	}
	return set
}

func TestFlatMethodsForecastAnOrbit(t *testing.T) {
	const steps = 6
	for _, model := range []Model{{Encoder: flatCpAEEncoder, FilterPenalty: new(3e-4), Flat: Flat{LargeFilters: LargeFilters{LargeLayers: 1}}}, {Dynamics: hybridDynamics}} {
		model.Width, model.Latent, model.Horizon = 16, 4, 8
		twin, clip := fitSet(t, orbits(), model, Options{Effort: 0.025}).NewTwin(), orbit{0.4}
		forecast := clip.frame(0)
		err := twin.ResetFrames([]image.Image{clip.frame(0), clip.frame(1)})
		if err != nil || twin.Step(steps, nil) != nil || twin.OutputFrame(forecast) != nil {
			t.Fatal("the forecast failed: ", err)
		}
		miss := func(img *image.RGBA) (sum float64) {
			for i, level := range clip.frame(1 + steps).Pix {
				sum += math.Pow(float64(level)-float64(img.Pix[i]), 2)
			}
			return sum
		}
		// Drawing nothing would score a half.
		if share := miss(forecast) / miss(clip.frame(1)); share > 0.1 {
			t.Errorf("%s%s: the forecast has %.2g of the frozen frame's error", model.Encoder, model.Dynamics, share)
		}
	}
}

func TestSharingAnAutoencoderChangesNothing(t *testing.T) {
	file := func(dynamics, journal string) (content []byte, trained bool) {
		options := Options{Effort: 0.002, EncoderJournal: journal, Progress: func(p Progress) {
			trained = trained || p.Stage == "learning the autoencoder"
		}}
		var b bytes.Buffer
		if _, err := fitSet(t, orbits(), Model{Encoder: cnnEncoder, Dynamics: dynamics, Width: 8, VAE: VAE{Horizon: 1}}, options).WriteTo(&b); err != nil {
			t.Fatal(err)
		}
		return b.Bytes(), trained
	}
	journal := filepath.Join(t.TempDir(), "journal")
	file(linearDynamics, journal)
	alone, trainedAlone := file(decayDynamics, "")
	if shared, trained := file(decayDynamics, journal); trained || !trainedAlone || !bytes.Equal(shared, alone) {
		t.Errorf("the shared autoencoder was trained again (%v), or gave another model", trained)
	}
}

func TestPaperDynamicsLearnAnOscillatorFromATable(t *testing.T) {
	const interval, steps = 0.2, 15
	var runs [][][]float64
	for r := range 18 {
		var rows [][]float64
		for i := range 30 {
			sin, cos := math.Sincos(float64(r) + interval*float64(i))
			rows = append(rows, []float64{cos * (1 + float64(r%5)/4), -sin * (1 + float64(r%5)/4)})
		}
		runs = append(runs, rows)
	}
	set := tableSet(interval, runs...)
	set.Outputs[1].RateOf, set.Outputs[1].RateGain = set.Outputs[0].Name, 1
	for _, dynamics := range []string{neuralODEDynamics, hnnDynamics, sympNetDynamics} {
		model := fitSet(t, set, Model{Dynamics: dynamics, Width: 16}, Options{Effort: 0.1})
		// One row of a position and its rate is enough to start from.
		got, _ := freeRun(t, model, []float64{1.4, 0}, steps, nil)
		if want := []float64{1.4 * math.Cos(steps*interval), -1.4 * math.Sin(steps*interval)}; floats.Distance(got, want, 2) > 0.1 {
			t.Errorf("%s: after %d steps the state is %.3f, want %.3f", dynamics, steps, got, want)
		}
	}
}

func TestIntrinsicDimensionOfTori(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for dimension := 1; dimension <= 3; dimension++ {
		points := &fit.Table{Width: 2 * dimension}
		for range 1000 * dimension {
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			points.Floats = append(points.Floats, float32(sin), float32(cos))
		}
		if got := intrinsicDimension(points); got != dimension {
			t.Errorf("a torus of %d dimensions is found to have %d", dimension, got)
		}
	}
}

func TestUnusableFlatSettingsAreRefused(t *testing.T) {
	for want, model := range map[string]Model{
		"give 3 numbers":           {Encoder: cnnEncoder, Flat: Flat{Channels: []int{}}},
		"give an even number":      {Encoder: flatCpAEEncoder, Flat: Flat{LargeFilters: LargeFilters{FilterSize: 7}}},
		"large_layers is 4":        {Encoder: flatCpAEEncoder, Flat: Flat{LargeFilters: LargeFilters{LargeLayers: 4}}},
		"are for the encoder \"":   {Encoder: cnnEncoder, Flat: Flat{LargeFilters: LargeFilters{FilterSize: 8}}},
		"are for the encoders":     {Flat: Flat{Channels: []int{8, 8, 8}}},
		"are for the dynamics":     {Encoder: cnnEncoder, Flat: Flat{HybridScheme: HybridScheme{Period: 4}}},
		"predicts frames":          {Encoder: "cpae", Dynamics: hybridDynamics},
		"no large filters":         {Encoder: cnnEncoder, FilterPenalty: new(1.0)},
		"leave out keypoints":      {Encoder: cnnEncoder, Keypoints: 2},
		"leave out volume_penalty": {Dynamics: hybridDynamics, Flat: Flat{VolumePenalty: new(1.0)}},
	} {
		if _, err := Fit(t.Context(), dataset.HoldOut(orbits()), model, Options{Device: "cpu"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
