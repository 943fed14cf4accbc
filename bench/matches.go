package main

import (
	"errors"
	"fmt"
	"image"
	"testing"

	"golang.org/x/sys/cpu"
)

// stepTargets gives the share of ONNX Runtime's time that a step may take on each set of kernels.
var stepTargets = []struct {
	kernels, label string
	present        bool
	target         float64
}{
	{"avx512", "AVX-512", cpu.X86.HasAVX512F, 0.15},
	{"avx2", "AVX2", cpu.X86.HasAVX2, 0.20},
	{"neon", "NEON", cpu.ARM64.HasASIMD, 0.20},
}

// lineUp pairs each of our calls with ONNX Runtime's, which always uses the best instructions it has.
func lineUp(w *workload, r *rivals) ([]*match, error) {
	var matches []*match
	add := func(name string, target float64, theirs contestant, restart, call func() error) {
		// Any error shows again in the race.
		_ = restart()
		allocations := testing.AllocsPerRun(20, func() { _ = call() })
		matches = append(matches, &match{name: name, target: target, allocations: fmt.Sprint(allocations), ours: inGo(restart, call), theirs: theirs})
	}
	for _, s := range stepTargets {
		if !s.present {
			continue
		}
		model, err := w.openWith(s.kernels)
		if err != nil {
			return nil, err
		}
		twin := model.NewTwin()
		add("`Step`, "+s.label, s.target, r.job(onnxStep),
			func() error { return twin.SetState(w.state) }, func() error { return twin.Step(w.dt, nil) })
	}

	twin := w.model.NewTwin()
	restart := func() error { return twin.SetState(w.state) }
	batch, err := w.model.NewBatch(crowd)
	if err != nil {
		return nil, err
	}
	frame := image.NewRGBA(w.frames[0].Bounds())
	add(fmt.Sprintf("`Step`, %d twins", crowd), 0.7, r.job(onnxBatch),
		func() error { return errors.Join(restart(), batch.Fill(twin)) }, func() error { return batch.Step(w.dt, nil) })
	add(fmt.Sprintf("encode %d frames to a state", len(w.frames)), 0.8, r.job(onnxEncode), restart, func() error { return twin.ResetFrames(w.frames) })
	add("decode a frame", 0.8, r.job(onnxDecode), restart, func() error { return twin.OutputFrame(frame) })
	return append(matches, &match{name: "the C export's step", target: 0.3, ours: r.job(cStep), theirs: r.job(onnxStep)}), nil
}
