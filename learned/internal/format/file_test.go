package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

var (
	table  = testmodel.Oscillator{Sight: testmodel.Positions, Driven: true}
	frames = testmodel.Oscillator{Sight: testmodel.Frames}
	full   = testmodel.Oscillator{Sight: testmodel.Positions, Driven: true, FeedThrough: true, Clocked: true}
)

func TestRoundTrip(t *testing.T) {
	for _, o := range []testmodel.Oscillator{table, frames, full, {Still: true}, {Discrete: true}} {
		want := o.Model()
		want.Notes = map[string][]byte{"scénario": {0, 255}, "empty": {}}
		file := testmodel.File(want).Bytes()
		got, err := format.Read(bytes.NewReader(file))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v comes back changed (%v)", o, err)
		}
		if !bytes.Equal(testmodel.File(got).Bytes(), file) {
			t.Errorf("%+v gives other bytes the second time", o)
		}
	}
}

func TestFileIsSafetensorsWithEachConstantOnce(t *testing.T) {
	file, err := safetensors.Deserialize(testmodel.File(frames.Model()).Bytes())
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]string{}
	for _, tensor := range file.Tensors() {
		data := string(tensor.TensorView.Data())
		if other, ok := seen[data]; ok && strings.HasPrefix(other, "constants/") {
			t.Errorf("%s repeats %s", tensor.Name, other)
		}
		seen[data] = tensor.Name
	}
	if background, _ := file.Tensor("background"); !slices.Equal(background.Shape(), []uint64{48, 112, 3}) {
		t.Errorf("the background has shape %v", background.Shape())
	}
}

func TestEveryCutIsCalledTruncated(t *testing.T) {
	file := testmodel.File(table.Model()).Bytes()
	for n := 0; n < len(file); n += 1 + n/64 {
		if _, err := format.Read(bytes.NewReader(file[:n])); !errors.Is(err, format.ErrTruncated) {
			t.Fatalf("%d of %d bytes give %v", n, len(file), err)
		}
	}
}

func TestNoFlippedBitChangesTheModel(t *testing.T) {
	file := testmodel.File(table.Model()).Bytes()
	for i := range file {
		file[i] ^= 1 << (i % 8)
		m, err := format.Read(bytes.NewReader(file))
		if file[i] ^= 1 << (i % 8); err == nil && !bytes.Equal(testmodel.File(m).Bytes(), file) {
			t.Fatalf("a flip in byte %d went unnoticed", i)
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	file := testmodel.File(table.Model()).Bytes()
	edited := func(edit func(map[string]string, map[string][]byte)) []byte {
		resealed, err := format.Reseal(slices.Clone(file), edit)
		if err != nil {
			t.Fatal(err)
		}
		return resealed
	}
	with := func(key, value string) []byte {
		return edited(func(metadata map[string]string, _ map[string][]byte) { metadata[key] = value })
	}
	without := func(name string) []byte {
		return edited(func(_ map[string]string, tensors map[string][]byte) { delete(tensors, name) })
	}
	for _, c := range []struct {
		file []byte
		kind error
		want string
	}{
		{[]byte("t,theta,omega\n0,1,2\n"), format.ErrForeign, "not a doppel model"},
		{with("format", "pt"), format.ErrForeign, "another program's safetensors file"},
		{with("version", "3"), format.ErrNewer, "version 3, and this program reads up to version 2"},
		{with("ops", "Input Fourier"), format.ErrNewer, `unknown op "Fourier"`},
		{with("version", "one"), format.ErrDamaged, `its version is "one"`},
		{with("header", "{"), format.ErrDamaged, "the header"},
		{without("tapes/step"), format.ErrDamaged, "the step tape is missing"},
		{without("constants/0"), format.ErrDamaged, "cannot be read"},
		{append(slices.Clone(file), 0), format.ErrDamaged, "past its last tensor"},
		{append(slices.Clone(file[:len(file)-1]), ^file[len(file)-1]), format.ErrDamaged, "checksum"},
	} {
		if _, err := format.Read(bytes.NewReader(c.file)); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestHeaderAndTapesMustAgree(t *testing.T) {
	var huge assemble.Builder
	huge.Op(tape.Broadcast, []int{1 << 26, 2}, nil, huge.Input(1, 2))
	for _, c := range []struct {
		model testmodel.Oscillator
		edit  func(m *format.Model)
		want  string
	}{
		{table, func(m *format.Model) { m.Outputs = append(m.Outputs, m.Outputs...) }, "embed tape maps [[1 1]] to [[1 1]], but the header needs [[1 2]]"},
		{table, func(m *format.Model) { m.Inputs = nil }, "the encode tape maps"},
		{table, func(m *format.Model) { m.MinHistory = 3 }, "the encode tape maps"},
		{table, func(m *format.Model) { m.Tapes.Step = m.Tapes.Batch }, "the step tape maps"},
		{table, func(m *format.Model) { m.Tapes.Batch = m.Tapes.Distance }, "the batch tape maps"},
		{table, func(m *format.Model) { m.Tapes.Jacobian = m.Tapes.Step }, "the jacobian tape maps"},
		{table, func(m *format.Model) { m.Tapes.Decode = m.Tapes.Distance }, "the decode tape maps"},
		{table, func(m *format.Model) { m.Tapes.Distance = huge.Tape(0) }, "more than the limit"},
		{table, func(m *format.Model) { m.Tapes.Keypoints = m.Tapes.Decode }, "the header calls for none"},
		{table, func(m *format.Model) { m.Code = 3 }, "a code of 3"},
		{table, func(m *format.Model) { m.History = 1 }, "histories of 2 and 1"},
		{table, func(m *format.Model) { m.MaxStep = 0 }, "longest step of 0"},
		{table, func(m *format.Model) { m.Discrete = true }, "whole number of discrete steps"},
		{table, func(m *format.Model) { m.Outputs[0].Scale = 0 }, `"x" has offset 10 and scale 0`},
		{table, func(m *format.Model) { m.Outputs[0].Wraps = true }, "a period of 0"},
		{table, func(m *format.Model) { m.Filter.Spread = nil }, "spread has 0 numbers, not 2"},
		{table, func(m *format.Model) { m.Filter.Start[1] = math.NaN() }, "start is NaN"},
		{table, func(m *format.Model) { m.FeedThrough = true }, "the direct tape is missing"},
		{table, func(m *format.Model) { m.Inputs[0].Low = 5 }, `"u" has the range 5 to 4`},
		{full, func(m *format.Model) { m.FeedThrough = false }, "there is a direct tape"},
		{full, func(m *format.Model) { m.Parts = m.Parts[:2] }, "the parts cover 2 of the state's 3"},
		{full, func(m *format.Model) { m.Parts[2].Size = 2 }, `the part "clock", of size 2`},
		{frames, func(m *format.Model) { m.FeedThrough = true }, "feed-through needs inputs"},
		{frames, func(m *format.Model) { m.Keypoints = 2 }, "the keypoints tape maps"},
		{frames, func(m *format.Model) { m.Framing.Picture.X = 40 }, "the embed tape maps"},
		{frames, func(m *format.Model) { m.Framing.Crop.Max.X = 999 }, "not inside a frame"},
		{frames, func(m *format.Model) { m.Framing.Background = nil }, "the background has 0 bytes"},
		{frames, func(m *format.Model) { m.Framing = nil }, "either outputs or a framing"},
	} {
		m := c.model.Model()
		c.edit(m)
		if err := format.Write(io.Discard, m); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
