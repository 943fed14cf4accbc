package recording

import (
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestFilesMatchByName(t *testing.T) {
	dir := t.TempDir()
	save(t, filepath.Join(dir, "run10.csv"), "U;Y;Time (ms);X\n5;0,5;0;1\n6;0,7;100;2\n")
	save(t, filepath.Join(dir, "run2.csv"), "t,x,y,u\n0,3,9,1\n1,4,9,2\n")
	save(t, filepath.Join(dir, "notes.txt"), "windy")
	o := Options{Inputs: []string{"u"}}
	set, _, err := Read([]string{dir}, o)
	if err != nil || len(set.Runs) != 2 {
		t.Fatalf("got %v, %v", set, err)
	}
	if run := set.Runs[1]; !near(run.Outputs.Values, []float64{1, 0.5, 2, 0.7}) || !near(run.Inputs.Values, []float64{5, 6}) || run.Times[1] != 0.1 {
		t.Errorf("read %v", run)
	}
	save(t, filepath.Join(dir, "run3.csv"), "t,x,u\n0,3,1\n1,4,2\n")
	_, _, err = Read([]string{dir}, o)
	wantError(t, err, `run3.csv has no column of numbers "y"`)
}

func TestReadForAModel(t *testing.T) {
	path := save(t, filepath.Join(t.TempDir(), "log.csv"), "\"uA\",\"uB\",\"yA\",\"yB\",\"Ts\",\n1,2,3,4,4,\n5,6,7,8,,\n\n")
	model := Expected{Outputs: columnsNamed([]string{"YA"}), Inputs: columnsNamed([]string{"uA"}), Interval: 4}
	for _, c := range []struct {
		o    Options
		u, y float64
	}{
		{Options{}, 5, 7},
		{Options{Rename: map[string]string{"uB": "uA", "yb": "ya"}}, 6, 8},
		{Options{Inputs: []string{"uB"}, Outputs: []string{"yB"}}, 6, 8},
	} {
		set, _, err := ReadFor([]string{path}, c.o, model)
		if err != nil {
			t.Fatal(err)
		}
		if run := set.Runs[0]; run.Times[1] != 4 || run.Inputs.Values[1] != c.u || run.Outputs.Values[1] != c.y || set.Outputs[0].Name != "YA" {
			t.Errorf("%v: read %v", c.o, set)
		}
	}
	path = save(t, path, "t,uA,YA (mm)\n0,1,2\n1,2,3\n")
	_, _, err := ReadFor([]string{path}, Options{}, model)
	wantError(t, err, "--rename")
}

func TestDriveIsOnTheRecordingsClock(t *testing.T) {
	set, report, err := readText(t, "time,x,u\n2023-11-14T22:13:20Z,1,0\n2023-11-14T22:13:21Z,5,0\n", Options{Inputs: []string{"u"}})
	if err != nil {
		t.Fatal(err)
	}
	model := Expected{TimeName: "time", Outputs: set.Outputs, Inputs: set.Inputs, Interval: 1}
	for text, want := range map[string][]float64{"U\n3\n4\n": nil, "u,time\n3,1700000002\n4,1700000003\n": {2, 3}} {
		times, inputs, _, err := ReadDrive(save(t, filepath.Join(t.TempDir(), "drive.csv"), text), Options{}, model, report.Layout)
		if err != nil || !near(times, want) || !near(inputs.Values, []float64{3, 4}) {
			t.Errorf("%q: got %v, %v, %v", text, times, inputs, err)
		}
	}
}

func TestNumbersSurviveWriting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "latent.csv")
	header, values := []string{"t", `a,"b"`, "z"}, []float64{0, 1.0 / 3, 1e-300}
	err := WriteCSV(path, header, func(yield func([]float64, error) bool) { yield(values, nil) })
	if err != nil {
		t.Fatal(err)
	}
	if err := WriteCSV(path, header, func(yield func([]float64, error) bool) { yield(nil, errors.New("no")) }); err == nil {
		t.Error("a failed write gave no error")
	}
	got, err := ReadNumbers(path)
	if err != nil || !slices.Equal(got.Times, values[:1]) || !slices.Equal(got.Names, header[1:]) || !slices.Equal(got.Table.Values, values[1:]) {
		t.Errorf("got %v, %v", got, err)
	}
	_, err = ReadNumbers(save(t, path, "a,b\n1,2\n3,\n"))
	wantError(t, err, "line 3, column 2")
}

func saveFrames(t *testing.T, dir string, n int) {
	t.Helper()
	w, err := CreateFrames(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Discard()
	for i := range n {
		if err := w.Add(&image.RGBA{Pix: []byte{byte(i), 0, 0, 255}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
}

func TestDiscardedFramesLeaveNothing(t *testing.T) {
	dir := t.TempDir()
	w, err := CreateFrames(filepath.Join(dir, "out.gif"), 10)
	if err != nil {
		t.Fatal(err)
	}
	w.Add(image.NewRGBA(image.Rect(0, 0, 2, 2)))
	w.Discard()
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}

func TestFramesWithACSVBesideThem(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"0000", "0001"} {
		saveFrames(t, filepath.Join(dir, name), 3)
		save(t, filepath.Join(dir, name+".csv"), plainTable)
	}
	set, _, err := Read([]string{dir}, Options{Inputs: []string{"y"}, From: 1})
	if err != nil || len(set.Runs) != 2 || set.Outputs != nil {
		t.Fatalf("got %v, %v", set, err)
	}
	run := set.Runs[1]
	if !near(run.Times, []float64{0.5, 1}) || !near(run.Inputs.Values, []float64{0.25, 9}) {
		t.Errorf("read %v", run)
	}
	for frame, err := range run.Frames.Read([]int{0}) {
		if err != nil || frame.Pix[0] != 1 {
			t.Errorf("the first frame is %v, %v", frame, err)
		}
	}
	if set, _, err = ReadFor([]string{dir}, Options{}, Expected{Outputs: columnsNamed([]string{"x"}), Interval: 1}); err != nil || set.HasFrames() {
		t.Errorf("a model of columns got %v, %v", set, err)
	}
}

func TestInputsAtAnotherRateKeepTheirIntegral(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "clip")
	saveFrames(t, dir, 3)
	save(t, dir+".csv", "t,u\n10,1\n10.25,3\n10.5,5\n11.5,7\n12,9\n")
	set, _, err := Read([]string{dir}, Options{Inputs: []string{"u"}, Rate: 1})
	if err != nil || !near(set.Runs[0].Inputs.Values, []float64{3.5, 6, 9}) {
		t.Errorf("got %v, %v", set.Runs, err)
	}
	_, _, err = Read([]string{dir}, Options{Inputs: []string{"u"}, Rate: 0.1})
	wantError(t, err, "clip.csv ends after 2 s")
}

func TestFramesWithNoTimes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "clip")
	saveFrames(t, dir, 5)
	os.Remove(filepath.Join(dir, "0002.png"))
	save(t, filepath.Join(dir, "preview.png"), "")
	set, report, err := Read([]string{dir}, Options{})
	if err != nil || !near(set.Runs[0].Times, []float64{0, 1.0 / 30, 3.0 / 30, 4.0 / 30}) {
		t.Fatalf("got %v, %v", set.Runs, err)
	}
	wantReport(t, report, "taken as 30 a second", "1 dropped frame", "left out 1 image")
	if set, _, err = ReadFor([]string{dir}, Options{}, Expected{Interval: 0.5}); err != nil || set.Runs[0].Times[1] != 0.5 {
		t.Errorf("got %v, %v", set.Runs, err)
	}
}

func TestRealMeasurements(t *testing.T) {
	const dir = "../../../shared/real"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the real measurements are not here")
	}
	angle := func(name string) dataset.Column { return dataset.Column{Name: name, Period: 2 * math.Pi} }
	rate := func(name, of string) dataset.Column { return dataset.Column{Name: name, RateOf: of, RateGain: 1} }
	for _, c := range []struct {
		path string
		o    Options
		rows int
		want []dataset.Column
	}{
		{"single-pendulum", Options{}, 55001, []dataset.Column{angle("theta"), rate("omega", "theta")}},
		{"double-pendulum", Options{}, 80001, []dataset.Column{angle("theta1"), angle("theta2"), rate("omega1", "theta1"), rate("omega2", "theta2")}},
		{"double-pendulum", Options{Outputs: []string{"theta1", "theta2"}}, 80001, []dataset.Column{angle("theta1"), angle("theta2")}},
		{"driven-pendulum", Options{Inputs: []string{"torque"}}, 16170, []dataset.Column{{Name: "position"}, rate("velocity", "position")}},
		{"cascaded-tanks", Options{Inputs: []string{"uEst"}, Outputs: []string{"yEst"}, Rate: 0.25}, 1024, []dataset.Column{{Name: "yEst"}}},
	} {
		set, _, err := Read([]string{filepath.Join(dir, c.path)}, c.o)
		if err != nil || set.Len() != c.rows || !slices.Equal(set.Outputs, c.want) {
			t.Errorf("%s: %d rows of %v, %v", c.path, set.Len(), set.Outputs, err)
		}
	}
}

func TestAFileOverrulesWhatTheModelRemembers(t *testing.T) {
	model := Expected{TimeName: "t", Outputs: columnsNamed([]string{"x"}), Interval: 2, Decimal: "comma", TimeUnit: "ms"}
	for text, want := range map[string][]float64{
		"t;x\n0;1,500\n2000;2,500\n":     {1.5, 2.5},
		"t\tx\n0\t1.500\n2000\t2.500\n":  {1500, 2500},
		"x\n1,5\n2,5\n":                  {1.5, 2.5},
		"t,x\n0,1.500\n2000,2.500\n":     {1.5, 2.5},
		"t;x\n0;1.5\n2000;2.5\n":         {1.5, 2.5},
		"time (s);x\n0;1,500\n2;2,500\n": {1.5, 2.5},
	} {
		set, _, err := ReadFor([]string{save(t, filepath.Join(t.TempDir(), "log.csv"), text)}, Options{}, model)
		if err != nil || !near(set.Runs[0].Times, []float64{0, 2}) || !near(set.Runs[0].Outputs.Values, want) {
			t.Errorf("%q: got %v, %v", text, set.Runs, err)
		}
	}
	_, report, _ := ReadFor([]string{save(t, filepath.Join(t.TempDir(), "log.csv"), "t,x\n0,1\n0.05,2\n")}, Options{}, model)
	wantReport(t, report, "20000 a second", "trained on one every 2 s, so check --time-unit")
}
