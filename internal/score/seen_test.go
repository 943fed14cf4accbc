package score

import (
	"image"
	"iter"
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestTrainingRowsAreKnownByTheirContent(t *testing.T) {
	// A coarse sensor, which repeats its few values in every run.
	sensor := func(seed, rows int) dataset.Set {
		random := seeded(seed)
		return logOf("x", "", rows, func(t float64) []float64 { return []float64{math.Round(2*math.Sin(t) + 0.4*random.NormFloat64())} })
	}
	log := sensor(0, 40_000)
	part := func(from, to int) dataset.Set {
		run := log.Runs[0].Slice(from, to)
		run.Name, run.Times = "a copy", log.Runs[0].Times[:to-from]
		return log.With([]dataset.Run{run})
	}
	model, err := WithFingerprints(t.Context(), circling(t), part(0, 30_000))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		set         dataset.Set
		want, slack float64
	}{
		"the same rows":       {part(0, 30_000), 1, 0},
		"a few of them":       {part(700, 1000), 1, 0},
		"half of them":        {part(20_000, 40_000), 0.5, 0.05},
		"the rows after them": {part(30_000, 40_000), 0, 0},
		"another run":         {sensor(1, 30_000), 0, 0},
	} {
		share, err := TrainedOn(t.Context(), model, c.set)
		if err != nil {
			t.Fatal(err)
		}
		near(t, name, share, c.want, c.slack)
	}
}

// counter is a clip whose frames show their numbers.
type counter int

func (c counter) Len() int        { return int(c) }
func (counter) Size() image.Point { return image.Pt(2, 2) }

func (c counter) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		frame := image.NewRGBA(image.Rectangle{Max: c.Size()})
		for _, i := range indices {
			if frame.Pix[12] = uint8(i); !yield(frame, nil) {
				return
			}
		}
	}
}

func TestTrainingFramesAreKnownByTheirContent(t *testing.T) {
	clip := func(from, to int) dataset.Set {
		return dataset.Set{Runs: []dataset.Run{dataset.Run{Frames: counter(250)}.Slice(from, to)}}
	}
	model, err := WithFingerprints(t.Context(), circling(t), clip(0, 150))
	if err != nil {
		t.Fatal(err)
	}
	for from, want := range map[int]float64{50: 0.5, 150: 0} {
		share, err := TrainedOn(t.Context(), model, clip(from, 250))
		if err != nil {
			t.Fatal(err)
		}
		near(t, "the share trained on", share, want, 0.02)
	}
}
