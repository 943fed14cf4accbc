package export

import (
	"bytes"
	"encoding/xml"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, m *format.Model) *learned.Model {
	t.Helper()
	model, err := learned.Read(testmodel.File(m))
	must(t, err)
	return model
}

func needCompiler(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
}

// listing is the contents of each file under a folder.
func listing(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[filepath.ToSlash(path[len(folder)+1:])] = string(data)
		return err
	}))
	return files
}

// awkwardNames would each break C or XML if copied in, or collide with another name of an FMU.
var awkwardNames = []string{
	`"θ" é's`, `a */ b /* c`, `what??/`, `back\slash\`, "two\nlines", "two lines", `<a & b>`, "100%s {{x}}",
	"x", "x_start", "distance_from_training",
}

// awkwardModel has those outputs, and stays where it starts.
func awkwardModel() *format.Model {
	n := len(awkwardNames)
	ones := slices.Repeat([]float64{1}, n)
	m := &format.Model{Header: format.Header{
		Interval: 1, MaxStep: 1, Code: n, State: n, MinHistory: 1, History: 1,
		Inputs: []format.Channel{{Column: dataset.Column{Name: `"θ" é's_start`}, Scale: 1}},
		Parts:  []format.Part{{Name: "a */ b", Size: n}},
		Filter: format.Filter{Measurement: ones, Process: ones, Start: ones, Spread: ones},
	}}
	for _, name := range awkwardNames {
		m.Outputs = append(m.Outputs, format.Channel{Column: dataset.Column{Name: name}, Scale: 1})
	}
	var b assemble.Builder
	state := b.Input(1, n)
	m.Tapes.Embed, m.Tapes.Decode = b.Tape(state), b.Tape(state)
	encode := b
	encode.Input(1, 1)
	m.Tapes.Encode = encode.Tape(state)
	m.Tapes.Distance = encode.Tape(encode.Reshape(encode.Sum(1, state), 1))
	b.Input(1)
	b.Input(1, 1)
	m.Tapes.Step, m.Tapes.Batch = b.Tape(state), b.Tape(state)
	m.Tapes.Jacobian = b.Tape(b.Const([]int{n, n}, make([]float64, n*n)...), b.Const([]int{n, 1}, ones...))
	return m
}

func TestEachTargetWritesItsFilesTheSameEveryTime(t *testing.T) {
	model := open(t, testmodel.Oscillator{Driven: true}.Model())
	for target, want := range map[string][]string{
		"c":    {"new/twin.c", "new/twin.h"},
		"onnx": {"new/twin.onnx/decode.onnx", "new/twin.onnx/encode.onnx", "new/twin.onnx/start.onnx", "new/twin.onnx/step.onnx"},
		"fmu":  {"new/twin.fmu"},
	} {
		t.Run(target, func(t *testing.T) {
			if target == "fmu" {
				needCompiler(t)
			}
			first, second := t.TempDir(), t.TempDir()
			must(t, Write(model, target, filepath.Join(first, "new", "twin."+target)))
			must(t, Write(model, target, filepath.Join(second, "new", "twin."+target)))
			if got := slices.Sorted(maps.Keys(listing(t, first))); !slices.Equal(got, want) {
				t.Errorf("wrote %v, want %v", got, want)
			}
			if !maps.Equal(listing(t, first), listing(t, second)) {
				t.Error("two exports of one model differ")
			}
		})
	}
}

func TestAFailureNamesItsCauseAndChangesNoFile(t *testing.T) {
	plain := testmodel.Oscillator{}.Model()
	clock := testmodel.Oscillator{}.Model()
	clock.Outputs[0].Offset = 1.7e9
	for _, c := range []struct {
		name, target, path, compiler, want string
		model                              *format.Model
	}{
		{"unknown target", "tflite", "twin.c", "", "choose one of onnx, c, fmu", plain},
		{"no name", "c", ".c", "", "give a file name", plain},
		{"name that C cannot include", "c", `a"b.c`, "", "cannot #include", plain},
		{"header is a folder", "c", "twin.c", "", "twin.h: it is a folder", plain},
		{"folder is a file", "onnx", "twin.c", "", "cannot write", plain},
		{"beyond float32", "onnx", "twin.h", "", `column "x" varies by 2 around 1.7e+09`, clock},
		{"no compiler", "fmu", "twin.c", "no-such-compiler -O2", `"no-such-compiler" was not found`, plain},
		{"compiler fails", "fmu", "twin.c", "go", "go could not build the FMU", plain},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("CC", c.compiler)
			folder := t.TempDir()
			must(t, writeFiles(folder, []file{{"twin.c", []byte("old")}, {"twin.h/kept", []byte("old")}}))
			before := listing(t, folder)
			err := Write(open(t, c.model), c.target, filepath.Join(folder, c.path))
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got error %v, want one line with %q", err, c.want)
			}
			if !maps.Equal(before, listing(t, folder)) {
				t.Error("the folder changed")
			}
		})
	}
}

func TestOnlyAnEarlierExportIsReplacedUnasked(t *testing.T) {
	moving, still := open(t, testmodel.Oscillator{}.Model()), open(t, testmodel.Oscillator{Still: true}.Model())
	for _, c := range []struct{ target, path, own string }{
		{"c", "rig.c", "rig.h"}, {"c", "rig.h", "rig.c"}, {"c", "rig", "rig.c"},
		{"onnx", "rig", "rig/decode.onnx"}, {"onnx", "rig", "rig/step.onnx"},
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, c.path)
		must(t, Write(moving, c.target, path))
		must(t, Write(moving, c.target, path))
		must(t, writeFiles(folder, []file{{c.own, []byte("/* mine */")}}))
		before := listing(t, folder)
		if err := Write(still, c.target, path); err == nil || !strings.Contains(err.Error(), filepath.Base(c.own)+", which is not an earlier export") {
			t.Errorf("%+v gives %v", c, err)
		}
		if !maps.Equal(before, listing(t, folder)) {
			t.Errorf("%+v changed the folder", c)
		}
	}
}

func TestAModelWithNoDynamicsLeavesNoOlderStep(t *testing.T) {
	folder := t.TempDir()
	must(t, ONNX(open(t, testmodel.Oscillator{}.Model()), folder))
	must(t, ONNX(open(t, testmodel.Oscillator{Still: true}.Model()), folder))
	if got := slices.Sorted(maps.Keys(listing(t, folder))); !slices.Equal(got, []string{"decode.onnx", "encode.onnx"}) {
		t.Errorf("the folder holds %v", got)
	}
}

func TestIdentifier(t *testing.T) {
	for name, want := range map[string]string{
		"double-pendulum": "double_pendulum", "Élan 2": "ue9lan_2", "3d": "model_3d", "_x": "model__x",
	} {
		if got := identifier(name); got != want {
			t.Errorf("identifier(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestFMUKeepsEveryLegalNameAndNumbersTheRest(t *testing.T) {
	u, err := newUnit(open(t, awkwardModel()), "twin")
	must(t, err)
	description, err := u.description()
	must(t, err)
	var read modelDescription
	must(t, xml.NewDecoder(bytes.NewReader(description.data)).Decode(&read))
	references := map[string]int{}
	for _, v := range read.Variables {
		references[v.Name] = v.ValueReference
	}
	if len(references) != len(read.Variables) {
		t.Errorf("%d variables share %d names", len(read.Variables), len(references))
	}
	n := len(awkwardNames)
	for name, want := range map[string]int{
		`"θ" é's`: 0, "two lines_2": 4, "two lines": 5, `<a & b>`: 6, "x_start": 9, "distance_from_training": 10,
		`"θ" é's_start_2`: n, "x_start_2": n + 8, "x_start_start": n + 9, `"θ" é's_start`: 2 * n,
	} {
		if got, found := references[name]; !found || got != want {
			t.Errorf("%q has value reference %d (found: %v), want %d", name, got, found, want)
		}
	}
	if got := read.Variables[4].Description; got != "two\nlines" {
		t.Errorf("a renamed variable's description is %q", got)
	}
}

func TestFMUOutputsDependOnInputsOnlyWithFeedThrough(t *testing.T) {
	// The input comes after two outputs and their two starts.
	for feedThrough, want := range map[bool]string{false: `<Unknown index="1" dependencies="">`, true: `<Unknown index="1" dependencies="5">`} {
		u, err := newUnit(open(t, testmodel.Oscillator{Driven: true, FeedThrough: feedThrough}.Model()), "twin")
		must(t, err)
		if description, err := u.description(); err != nil || !bytes.Contains(description.data, []byte(want)) {
			t.Errorf("there is no %s in %s (%v)", want, description.data, err)
		}
	}
}

func TestAParameterIsTunableAndStartsWithinItsRange(t *testing.T) {
	m := testmodel.Oscillator{Driven: true, FeedThrough: true}.Model()
	m.Inputs[0].Parameter, m.Inputs[0].Low, m.Inputs[0].High = true, 1, 4
	u, err := newUnit(open(t, m), "twin")
	must(t, err)
	description, err := u.description()
	must(t, err)
	for _, want := range []string{`name="u" valueReference="4" causality="parameter" variability="tunable"`, `start="2.5"`, `<Unknown index="1" dependencies="">`} {
		if !bytes.Contains(description.data, []byte(want)) {
			t.Errorf("there is no %s in %s", want, description.data)
		}
	}
}

func TestLatentStartsAreAmongTheTrainingStates(t *testing.T) {
	m := testmodel.Oscillator{Sight: testmodel.Positions}.Model()
	var b assemble.Builder
	shifted := b.Map(tape.Sub, b.Input(1, 2), b.Const([]int{1, 2}, 3.4, -2.7))
	m.Tapes.Distance = b.Tape(b.Call(m.Tapes.Distance, shifted)...)
	twin := open(t, m).NewTwin()
	state, err := familiarState(twin, m.State)
	must(t, err)
	must(t, twin.SetState(state))
	if twin.Distance() > 0.25 {
		t.Errorf("%v is at distance %v", state, twin.Distance())
	}
}
