package learned_test

import (
	"bytes"
	"errors"
	"flag"
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

func TestSaveKeepsTheModelAndItsNotes(t *testing.T) {
	plain := load(t, frames.Model())
	path := filepath.Join(t.TempDir(), "rig.doppel")
	must(t, plain.WithNote("scores", []byte{0, 255}).Save(path))
	opened, err := learned.Open(path)
	must(t, err)
	if got := opened.Note("scores"); !bytes.Equal(got, []byte{0, 255}) || plain.Note("scores") != nil {
		t.Errorf("the note is %v, and %v in the original", got, plain.Note("scores"))
	}
	var file bytes.Buffer
	n, err := opened.WithNote("scores", nil).WriteTo(&file)
	if err != nil || int(n) != file.Len() || !bytes.Equal(file.Bytes(), testmodel.File(frames.Model()).Bytes()) {
		t.Errorf("writing it again gives other bytes (%d, %v)", n, err)
	}
	if info := opened.Info(); !info.HasFrames() || !info.HasDynamics() || info.OutputLen != 112*48*3 || info.Inputs[0].Name != "u" {
		t.Errorf("got %+v", info)
	}
}

var update = flag.Bool("update", false, "rewrite the model file in testdata")

// A change to these bytes is a change to the format, and needs a new version.
func TestFormatIsStable(t *testing.T) {
	const sample = "testdata/format2.doppel"
	m := testmodel.Oscillator{Sight: testmodel.Positions, Driven: true, FeedThrough: true, Clocked: true}.Model()
	if *update {
		must(t, load(t, m).Save(sample))
	}
	if stored, err := os.ReadFile(sample); err != nil || !bytes.Equal(stored, testmodel.File(m).Bytes()) {
		t.Errorf("%s is no longer what its model is written as (%v)", sample, err)
	}
}

// The file is the driven oscillator in format 1, where the distance does not count the input.
func TestFormat1OpensStepsAndSavesAgain(t *testing.T) {
	if stored, err := os.ReadFile(spring); err != nil || !bytes.Contains(stored, []byte(`"version":"1"`)) {
		t.Fatalf("%s is not of format 1 (%v)", spring, err)
	}
	opened, err := learned.Open(spring)
	must(t, err)
	var file bytes.Buffer
	_, err = opened.WriteTo(&file)
	must(t, err)
	saved, err := learned.Read(&file)
	must(t, err)
	for _, model := range []*learned.Model{opened, saved} {
		info, twin, r := model.Info(), model.NewTwin(), rig{11, -2}
		if info.FeedThrough || !slices.Equal(info.Parts, []learned.Part{{Name: "code", Size: 2}}) || !math.IsInf(info.InputRanges[0].High, 1) {
			t.Errorf("got %+v", info)
		}
		must(t, twin.Reset([]float64{r.x, r.v, 0}))
		must(t, twin.Step(0.1, []float64{9}))
		r.step(0.1, 9)
		if want := math.Hypot(r.state()[0], r.state()[1]); miss(t, twin, r) > 1e-6 || math.Abs(twin.Distance()-want) > 1e-6 {
			t.Errorf("it is off by %g, at distance %v for %v", miss(t, twin, r), twin.Distance(), want)
		}
	}
}

func TestOpenNamesTheFileOnce(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "log.csv"), []byte("t,x\n0,1\n1,2\n"), 0o666))
	for _, path := range []string{folder, filepath.Join(folder, "missing"), filepath.Join(folder, "log.csv")} {
		if _, err := learned.Open(path); err == nil || strings.Count(err.Error(), path) != 1 {
			t.Errorf("%s gives %v", path, err)
		}
	}
}

// exercise returns a function that makes every call that a host's loop may.
func exercise(t *testing.T, model *learned.Model) func() error {
	info, twin := model.Info(), model.NewTwin()
	batch, err := model.NewBatch(9)
	if err != nil {
		t.Error(err)
	}
	row, output := slices.Repeat([]float64{0.5}, info.OutputLen+1), make([]float64, info.OutputLen)
	state, code, keypoints := make([]float64, 2), make([]float64, info.Code), make([]float64, 2*info.Keypoints)
	a, b, inputs, img := make([]float64, 4), make([]float64, 2), make([]float64, 9), testmodel.Draw(11)
	return func() error {
		err := errors.Join(
			twin.Reset(row, row, row), twin.Step(0.1, []float64{1}), twin.Step(1e-7, []float64{1}), twin.Observe(row),
			twin.Output(output), twin.State(state), twin.SetState(state), twin.Embed(code, row), twin.Keypoints(keypoints),
			twin.Decode(output, code), twin.SetInput(inputs[:1]), batch.SetInput(3, inputs[:1]),
			twin.Linearize(a, b, 0.1, []float64{1}),
			batch.Fill(twin), batch.SetState(3, state), batch.Step(0.1, inputs), batch.State(3, state), batch.Output(3, output))
		twin.Distance()
		batch.Distance(3)
		if err != nil || !info.HasFrames() {
			return err
		}
		return errors.Join(twin.ResetFrames([]image.Image{img, img, img}, b[:1], b[:1], b[:1]),
			twin.ObserveFrame(img), twin.EmbedFrame(code, img), twin.OutputFrame(img), twin.DecodeFrame(img, code))
	}
}

func TestNoCallAllocates(t *testing.T) {
	for _, o := range []testmodel.Oscillator{states, positions, frames, leaky} {
		calls := exercise(t, load(t, o.Model()))
		if n := testing.AllocsPerRun(5, func() { must(t, calls()) }); n != 0 {
			t.Errorf("sight %d: %v allocations", o.Sight, n)
		}
	}
}

func TestGoroutinesShareAModel(t *testing.T) {
	model := load(t, frames.Model())
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if err := exercise(t, model.WithNote("mine", []byte{1}))(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

const module = "github.com/doppel/doppel"

func goCommand(t *testing.T, folder string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	command := exec.Command("go", args...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestDependenciesAreLight(t *testing.T) {
	allowed := map[string]bool{module: true, "github.com/nlpodyssey/safetensors": true, "golang.org/x/sys": true}
	for dependency := range strings.FieldsSeq(goCommand(t, ".", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".")) {
		if !allowed[dependency] {
			t.Errorf("package learned depends on %s", dependency)
		}
	}
}

func TestAnotherModuleCanImportIt(t *testing.T) {
	root, err := filepath.Abs("..")
	must(t, err)
	host := t.TempDir()
	// Starting from doppel's own requirements keeps the test off the network.
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		must(t, errors.Join(err, os.WriteFile(filepath.Join(host, name), text, 0o666)))
	}
	must(t, os.WriteFile(filepath.Join(host, "main.go"), []byte(`package main
		import "`+module+`/learned"
		func main() {
			model, err := learned.Open("rig.doppel")
			if err != nil { panic(err) }
			println("outputs:", model.Info().OutputLen)
		}`), 0o666))
	must(t, load(t, states.Model()).Save(filepath.Join(host, "rig.doppel")))
	goCommand(t, host, "mod", "edit", "-module=host", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	if output := goCommand(t, host, "run", "."); !strings.Contains(output, "outputs: 2") {
		t.Errorf("the host printed %q", output)
	}
}
