package learned_test

import (
	"image"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// BenchmarkKernels times the bundled double pendulum on each set of kernels. It runs in WebAssembly too.
func BenchmarkKernels(b *testing.B) {
	for _, set := range kernel.Sets() {
		b.Setenv("DOPPEL_KERNELS", set.Name)
		model, err := learned.Open("../assets/models/double-pendulum.doppel")
		if err != nil {
			b.Fatal(err)
		}
		info, twin := model.Info(), model.NewTwin()
		frame := image.NewRGBA(image.Rectangle{Max: info.FrameSize})
		frames := []image.Image{frame, frame}
		for _, c := range []struct {
			name string
			call func() error
		}{
			{"Step", func() error { return twin.Step(info.MaxStep, nil) }},
			{"OutputFrame", func() error { return twin.OutputFrame(frame) }},
			{"ResetFrames", func() error { return twin.ResetFrames(frames) }},
		} {
			b.Run(set.Name+"/"+c.name, func(b *testing.B) {
				err := twin.SetState(make([]float64, info.State))
				for b.Loop() && err == nil {
					err = c.call()
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
