package main

import (
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"time"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

const (
	frameTarget = 0.8
	openTarget  = 10 * time.Millisecond
)

// printFrames prints the calls other than the step, for a bundled model of frames with no inputs.
func printFrames(name string, o options) error {
	path := filepath.Join(bundled, name+".doppel")
	model, err := learned.Open(path)
	if err != nil {
		return err
	}
	w := newWorkload(path, model)
	frames, err := w.startFromFrames()
	if err != nil {
		return err
	}
	o.withC = false
	r, err := startRivals(w, o, graph{"encode", 1}, graph{"decode", 1})
	if err != nil {
		return err
	}
	defer r.stop()
	twin, picture := model.NewTwin(), image.NewRGBA(frames[0].Bounds())
	restart := func() error { return twin.SetState(w.state) }
	matches := []*match{
		newMatch(frameTarget, r.job(0), restart, func() error { return twin.ResetFrames(frames) }),
		newMatch(frameTarget, r.job(1), restart, func() error { return twin.OutputFrame(picture) }),
	}
	if err := race(matches, o.rounds); err != nil {
		return err
	}
	tail, err := w.stepTail()
	if err != nil {
		return err
	}
	opening, err := timeSlow(func() error { _, err := learned.Open(path); return err })
	if err != nil {
		return err
	}

	fmt.Printf("| call of %s | doppel | ONNX Runtime %s | ratio, ≤ %v | allocations |\n", name, r.version, frameTarget)
	fmt.Println("|---|--:|--:|--:|--:|")
	for i, call := range []string{fmt.Sprintf("encode %d frames to a state", len(frames)), "decode a frame"} {
		m := matches[i]
		fmt.Printf("| %s | %s | %s | %s | %v |\n", call, show(undisturbed(m.ourTimes)), show(undisturbed(m.theirTimes)), m.ratio(), m.allocations)
	}
	fmt.Printf("| `Step`, 99.9th percentile of a million calls | %s | | | |\n", show(tail))
	fmt.Printf("| `Open`, < %v | %s | | | |\n", openTarget, judged(show(opening), opening < openTarget.Seconds()))
	return nil
}

// startFromFrames returns the first frames of an unseen run, and makes them the history and their state the start.
func (w *workload) startFromFrames() ([]image.Image, error) {
	source, err := scenario.Load(w.name, nil)
	if err != nil {
		return nil, err
	}
	unseen, err := source.Test()
	if err != nil {
		return nil, err
	}
	info := w.model.Info()
	framing := frame.Framing{Size: info.FrameSize, Crop: info.Crop, Picture: info.Picture}
	framing.Background = make([]uint8, framing.FrameLen())
	var frames []image.Image
	for f, err := range unseen.Runs[0].Frames.Read(dataset.Range(0, info.MinHistory)) {
		if err != nil {
			return nil, err
		}
		picture := make([]float32, framing.PictureLen())
		if err := framing.NewResampler().Shrink(picture, f); err != nil {
			return nil, err
		}
		frames, w.history = append(frames, &image.RGBA{Pix: slices.Clone(f.Pix), Stride: f.Stride, Rect: f.Rect}), append(w.history, picture...)
	}
	twin := w.model.NewTwin()
	if err := twin.ResetFrames(frames); err != nil {
		return nil, err
	}
	return frames, twin.State(w.state)
}
