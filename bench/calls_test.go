package main

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// sizedCalls are the calls whose input has a size. prepare gives the call for a twin at rest and a size.
var sizedCalls = []struct {
	name, model string
	size        int
	prepare     func(m *learned.Model, twin *learned.Twin, n int) func() error
}{
	{"Step/intervals", "driven-pendulum", 100, func(m *learned.Model, twin *learned.Twin, n int) func() error {
		dt, input := float64(n)*m.Info().Interval, []float64{0}
		return func() error { return twin.Step(dt, input) }
	}},
	{"Linearize/intervals", "driven-pendulum", 10, func(m *learned.Model, twin *learned.Twin, n int) func() error {
		info := m.Info()
		a, b, input := make([]float64, info.State*info.State), make([]float64, info.State), []float64{0}
		return func() error { return twin.Linearize(a, b, float64(n)*info.Interval, input) }
	}},
	{"Reset/rows", "driven-pendulum", 100, func(_ *learned.Model, twin *learned.Twin, n int) func() error {
		rows := slices.Repeat([][]float64{{0, 0, 0}}, n)
		return func() error { return twin.Reset(rows...) }
	}},
	{"Follow/rows", "driven-pendulum", 10_000, func(m *learned.Model, twin *learned.Twin, n int) func() error {
		run := dataset.Run{Outputs: dataset.Table{Columns: 2, Values: make([]float64, 2*n)}, Inputs: dataset.Table{Columns: 1, Values: make([]float64, n)}}
		for i := range n {
			run.Times = append(run.Times, float64(i)*m.Info().Interval)
		}
		return func() error { return twin.Follow(run) }
	}},
	{"ResetFrames/frames", "damped-pendulum", 4, func(m *learned.Model, twin *learned.Twin, n int) func() error {
		frames := slices.Repeat([]image.Image{frameOf(m, twin)}, n)
		return func() error { return twin.ResetFrames(frames) }
	}},
	{"Batch.Step/twins", "double-pendulum", 200, func(m *learned.Model, twin *learned.Twin, n int) func() error {
		batch, err := m.NewBatch(n)
		if err == nil {
			err = batch.Fill(twin)
		}
		if err != nil {
			return func() error { return err }
		}
		dt := m.Info().Interval
		return func() error { return batch.Step(dt, nil) }
	}},
}

func frameOf(m *learned.Model, twin *learned.Twin) image.Image {
	frame := image.NewRGBA(image.Rectangle{Max: m.Info().FrameSize})
	_ = twin.OutputFrame(frame) // a black frame takes as long to encode
	return frame
}

// BenchmarkCalls times each call on an input and on one ten times as large.
func BenchmarkCalls(b *testing.B) {
	for _, c := range sizedCalls {
		for _, n := range []int{c.size, 10 * c.size} {
			b.Run(fmt.Sprint(c.name, "=", n), func(b *testing.B) {
				model, err := learned.Open("../assets/models/" + c.model + ".doppel")
				if err != nil {
					b.Fatal(err)
				}
				twin := model.NewTwin()
				if err := twin.SetState(make([]float64, model.Info().State)); err != nil {
					b.Fatal(err)
				}
				call := c.prepare(model, twin, n)
				b.ReportAllocs()
				for b.Loop() {
					if err := call(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// BenchmarkTwin times a step and a frame with no rival, so it also runs in WebAssembly.
func BenchmarkTwin(b *testing.B) {
	model, err := learned.Open("../assets/models/double-pendulum.doppel")
	if err != nil {
		b.Fatal(err)
	}
	info, twin := model.Info(), model.NewTwin()
	state, frame := make([]float64, info.State), image.NewRGBA(image.Rectangle{Max: info.FrameSize})
	for name, call := range map[string]func() error{
		"Step":        func() error { return twin.Step(info.MaxStep, nil) },
		"OutputFrame": func() error { return twin.OutputFrame(frame) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := errors.Join(twin.SetState(state), call()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
