package format_test

import (
	"bytes"
	"image"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

// FuzzRead replaces one part of a good file, gives it a matching checksum, and runs any model that
// results. Changing a part at a time keeps the lengths round it valid, so most inputs get deep.
func FuzzRead(f *testing.F) {
	type part struct {
		file []byte
		name string // of a tensor or a metadata key; empty for the whole file
	}
	var parts []part
	for _, o := range []testmodel.Oscillator{table, frames, full, {Still: true}, {Discrete: true}} {
		file := testmodel.File(o.Model()).Bytes()
		add := func(name string, contents []byte) {
			if len(contents) < 1<<13 {
				f.Add(uint8(len(parts)), contents)
				parts = append(parts, part{file, name})
			}
		}
		add("", file)
		format.Reseal(file, func(metadata map[string]string, tensors map[string][]byte) {
			add("header", []byte(metadata["header"]))
			add("version", []byte("1"))
			add("ops", []byte(metadata["ops"]))
			for _, name := range slices.Sorted(maps.Keys(tensors)) {
				if strings.HasPrefix(name, "tapes/") || o == table {
					add(name, tensors[name])
				}
			}
		})
	}

	f.Fuzz(func(t *testing.T, index uint8, contents []byte) {
		p := parts[int(index)%len(parts)]
		if p.name == "" {
			p.file = contents
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		file, err := format.Reseal(p.file, func(metadata map[string]string, tensors map[string][]byte) {
			if _, ok := tensors[p.name]; ok {
				tensors[p.name] = contents
			} else if p.name != "" {
				metadata[p.name] = string(contents)
			}
		})
		if err != nil {
			return
		}
		if model, err := learned.Read(bytes.NewReader(file)); err == nil {
			run(model)
		}
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 256<<20 {
			t.Errorf("a file of %d bytes took %d MiB", len(file), used>>20)
		}
	})
}

// run makes every kind of call. Errors are fine; panics and hangs are not.
func run(model *learned.Model) {
	info, twin := model.Info(), model.NewTwin()
	half := func(n int) []float64 { return slices.Repeat([]float64{0.5}, n) }
	n, u := info.State, len(info.Inputs)
	// A header may ask for many steps in an interval, and each is a run of the tapes.
	if rows := info.MinHistory + 1; info.Interval <= 64*info.MaxStep {
		twin.Reset(slices.Repeat([][]float64{half(info.OutputLen + u)}, rows)...)
		recording := dataset.Run{
			Outputs: dataset.Table{Columns: len(info.Outputs), Values: half(rows * len(info.Outputs))},
			Inputs:  dataset.Table{Columns: u, Values: half(rows * u)},
		}
		for i := range rows {
			recording.Times = append(recording.Times, 2*float64(i)*info.Interval)
		}
		twin.Follow(recording)
	}
	twin.SetState(half(n))
	twin.Step(2*info.MaxStep, half(u))
	twin.Step(1e-4*info.MaxStep, half(u))
	twin.SetInput(half(u))
	twin.Observe(half(info.OutputLen))
	twin.Observe(half(info.OutputLen + u))
	twin.Output(half(info.OutputLen))
	twin.Keypoints(half(2 * info.Keypoints))
	twin.Distance()
	if info.HasFrames() {
		img := image.NewRGBA(image.Rectangle{Max: info.FrameSize})
		twin.OutputFrame(img)
		twin.ObserveFrame(img)
	}
	if batch, err := model.NewBatch(5); err == nil {
		twin.Linearize(half(n*n), half(n*u), info.MaxStep, half(u))
		batch.Fill(twin)
		batch.Step(info.MaxStep, half(5*u))
		batch.SetInput(4, half(u))
		batch.Output(4, half(info.OutputLen))
		batch.Distance(4)
	}
}
