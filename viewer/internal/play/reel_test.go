package play

import (
	"errors"
	"image"
	"iter"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

// video has its frames' numbers as their first byte, and counts how it is read.
type video struct {
	length, broken int
	opened, open   int
}

func (v *video) Len() int          { return v.length }
func (v *video) Size() image.Point { return image.Pt(2, 2) }

func (v *video) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		v.opened, v.open = v.opened+1, v.open+1
		defer func() { v.open-- }()
		frame := image.NewRGBA(image.Rectangle{Max: v.Size()})
		for _, i := range indices {
			if i == v.broken {
				yield(nil, errors.New("bad frame"))
				return
			}
			if frame.Pix[0] = byte(i); !yield(frame, nil) {
				return
			}
		}
	}
}

func TestReelSeeksOnlyBeyondWhatItKeeps(t *testing.T) {
	v := &video{length: 200, broken: -1}
	r := frameReel(v)
	r.slots = r.slots[:10]
	for _, step := range []struct{ frame, opened int }{{0, 1}, {1, 1}, {9, 1}, {15, 1}, {7, 1}, {2, 2}, {150, 3}, {147, 3}, {199, 4}} {
		frame, err := r.at(step.frame)
		if err != nil || int(frame.Pix[0]) != step.frame || v.opened != step.opened {
			t.Fatalf("%+v: got %v, %v after opening the video %d times", step, frame, err, v.opened)
		}
	}
	if r.close(); v.open != 0 {
		t.Errorf("%d streams are left open", v.open)
	}
}

func TestABrokenFramePausesWithItsError(t *testing.T) {
	run := dataset.Run{Times: evenTimes(100, 0.1), Frames: &video{length: 100, broken: 20}}
	s, err := New(Scene{Truth: Recordings(dataset.Set{Runs: []dataset.Run{run}})}, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if s.Advance(2); s.Fault() == nil || s.Playing {
		t.Error("the session plays on")
	}
	if s.Seek(10); s.Look() == nil || s.Fault() != nil {
		t.Error("the frames before it cannot be seen")
	}
}

func TestLongRecordingsPlayInPartsAtAWatchableSpeed(t *testing.T) {
	const rows = 2*maxRows + 3
	set := dataset.Set{Outputs: []dataset.Column{{Name: "level"}}, Runs: []dataset.Run{{Times: evenTimes(rows, 4), Outputs: zeros(rows, 1)}}}
	s, err := New(Scene{Truth: Recordings(set)}, 0)
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for range 3 {
		total += s.Run.Len()
		s.Skip(1)
	}
	if total != rows || s.Speed != 32 {
		t.Errorf("three parts have %d of %d rows, and play at %v×", total, rows, s.Speed)
	}
}
