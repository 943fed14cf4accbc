package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/export/internal/onnx"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// ONNX writes a model into a folder, as encode.onnx, start.onnx, step.onnx and decode.onnx. A model with no
// dynamics has no start.onnx or step.onnx. Each file's metadata describes the whole model. Files of those names
// are replaced only if they are an earlier export.
func ONNX(model *learned.Model, folder string) error {
	m, err := contents(model)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkFloat32(slices.Concat(m.Outputs[:m.Columns()], wholeFields(m), m.Inputs)), checkModes(m, mostModesInONNX, "ONNX")); err != nil {
		return err
	}
	metadata, err := describe(m)
	if err != nil {
		return err
	}
	var files []file
	for _, g := range graphs(m) {
		g.Metadata = metadata
		data, err := onnx.Marshal(g.tape, g.Signature)
		if err != nil {
			return fmt.Errorf("cannot export the model's %s: %w", g.Name, err)
		}
		files = append(files, file{g.Name + ".onnx", data})
	}
	if m.HasDynamics() {
		data, err := onnx.MarshalStart(startInUnits(m), onnx.Signature{Name: "start", Inputs: []string{"history", "input"}, Outputs: []string{"state"}, Metadata: metadata})
		if err != nil {
			return fmt.Errorf("cannot export the model's start: %w", err)
		}
		files = append(files, file{"start.onnx", data})
	}
	for _, name := range []string{"encode.onnx", "start.onnx", "step.onnx", "decode.onnx"} {
		if err := checkReplaceable(filepath.Join(folder, name), onnx.Mark()); err != nil {
			return err
		}
	}
	if err := writeFiles(folder, files); err != nil || m.HasDynamics() {
		return err
	}
	// Those of an earlier export would pass for this model's.
	for _, name := range []string{"start.onnx", "step.onnx"} {
		if err := os.Remove(filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

type graph struct {
	tape *tape.Tape
	onnx.Signature
}

// graphs lists a model's graphs. A tape with no inputs leaves the last of its names unused.
func graphs(m *format.Model) []graph {
	batched := []string{"state", "input"}
	all := []graph{
		{encodeInUnits(m, m.Tapes.Encode), onnx.Signature{Name: "encode", Inputs: []string{"history", "input"}, Outputs: []string{"state"}}},
		{decodeInUnits(m), onnx.Signature{Name: "decode", Inputs: []string{"state", "input"}, Outputs: []string{"output"}, Batched: batched}},
	}
	if m.HasDynamics() {
		step := onnx.Signature{Name: "step", Inputs: []string{"state", "dt", "input"}, Outputs: []string{"next_state"}, Batched: batched}
		all = append(all, graph{stepInUnits(m), step})
	}
	return all
}

// describe is the metadata, in which every value is JSON.
func describe(m *format.Model) (map[string]string, error) {
	metadata := map[string]string{}
	var failure error
	set := func(key string, value any) {
		text, err := json.Marshal(value)
		metadata[key], failure = string(text), errors.Join(failure, err)
	}
	set("inputs", names(m.Inputs))
	set("history", m.MinHistory)
	set("best_history", m.History)
	set("parts", m.StateParts())
	set("feed_through", m.FeedThrough)
	if f := m.Framing; f != nil {
		set("frame_size", []int{f.Size.X, f.Size.Y})
		set("crop", []int{f.Crop.Min.X, f.Crop.Min.Y, f.Crop.Dx(), f.Crop.Dy()})
		set("picture_size", []int{f.Picture.X, f.Picture.Y})
	} else {
		set("outputs", names(m.Outputs[:m.Columns()]))
	}
	if m.Bases != nil {
		set("fields", m.Bases.Fields())
	}
	if m.HasDynamics() {
		set("interval", m.Interval)
		set("max_dt", m.MaxStep)
		set("discrete", m.Discrete)
	}
	return metadata, failure
}

func names(channels []format.Channel) []string {
	all := make([]string, len(channels))
	for i, c := range channels {
		all[i] = c.Name
	}
	return all
}
