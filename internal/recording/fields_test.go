package recording

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/internal/recording/array"
	"github.com/doppel/doppel/learned/dataset"
)

// The field of these tests is 4×5, and its value says its row and its cell.
const gridRows, gridCells = 18, 20

func gridRow(i int) (cells []float64) {
	for c := range gridCells {
		cells = append(cells, float64(100*i+c))
	}
	return cells
}

// gridTimes is the array "t", and gridValues the field's with one of its axes, in some order, running fastest.
func gridTimes() array.Member { return array.Held("t", evenTimes(0, gridRows, 4), gridRows) }

func gridValues(place func(i, y, x int) int) []float64 {
	values := make([]float64, gridRows*gridCells)
	for i := range gridRows {
		for c, v := range gridRow(i) {
			values[place(i, c/5, c%5)] = v
		}
	}
	return values
}

func inOrder(i, y, x int) int { return i*gridCells + y*5 + x }

func saveArrays(t *testing.T, path string, members ...array.Member) string {
	t.Helper()
	var file bytes.Buffer
	err := array.WriteNPZ(&file, members...)
	if filepath.Ext(path) == ".npy" {
		file.Reset()
		err = array.WriteNPY(&file, members[0])
	}
	if err != nil || os.WriteFile(path, file.Bytes(), 0o666) != nil {
		t.Fatalf("cannot write %s: %v", path, err)
	}
	return path
}

func deflated(members ...array.Member) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, m := range members {
		w, _ := archive.Create(m.Name + ".npy")
		array.WriteNPY(w, m)
	}
	archive.Close()
	return file.Bytes()
}

// matFileOf is a compressed MAT-file of arrays whose values are in MATLAB's order.
func matFileOf(members ...array.Member) []byte {
	part := func(kind uint32, contents any) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, contents)
		tag, _ := binary.Append(nil, binary.LittleEndian, []uint32{kind, uint32(len(data))})
		if kind == 15 {
			return append(tag, data...)
		}
		return slices.Concat(tag, data, make([]byte, -len(data)&7))
	}
	file := []byte(fmt.Sprintf("%-124s\x00\x01IM", "MATLAB 5.0 MAT-file"))
	for _, m := range members {
		var shape []int32
		for _, n := range m.Shape {
			shape = append(shape, int32(n))
		}
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		for values := range m.Values {
			w.Write(part(14, slices.Concat(part(6, []uint32{6, 0}), part(5, shape), part(1, []byte(m.Name)), part(9, values))))
		}
		w.Close()
		file = append(file, part(15, packed.Bytes())...)
	}
	return file
}

func checkGrid(t *testing.T, name string, run dataset.Run, rows []int, from int) {
	t.Helper()
	k := 0
	for cells, err := range run.Cells.Read(rows) {
		if err != nil || !slices.Equal(cells[:gridCells], gridRow(from+rows[k])) {
			t.Fatalf("%s: row %d is %v: %v", name, rows[k], cells, err)
		}
		k++
	}
	if k != len(rows) {
		t.Fatalf("%s: read %d rows of %d", name, k, len(rows))
	}
}

func TestAFieldIsTheSameInEveryForm(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string {
		path := filepath.Join(dir, name)
		os.MkdirAll(filepath.Dir(path), 0o777)
		return path
	}
	u, row := array.Held("u", gridValues(inOrder), gridRows, 4, 5), array.Held("t", evenTimes(0, gridRows, 4), 1, gridRows)
	saveArrays(t, at("plain.npz"), gridTimes(), u)
	saveArrays(t, at("bare.npy"), u)
	os.WriteFile(at("deflated.npz"), deflated(gridTimes(), u), 0o666)
	os.WriteFile(at("first.mat"), matFileOf(row, array.Held("u", gridValues(func(i, y, x int) int { return i + gridRows*(y+4*x) }), gridRows, 4, 5)), 0o666)
	os.WriteFile(at("last.mat"), matFileOf(row, array.Held("u", gridValues(func(i, y, x int) int { return y + 4*x + gridCells*i }), 4, 5, gridRows)), 0o666)
	backwards := evenTimes(0, gridRows, 4)
	slices.Reverse(backwards)
	saveArrays(t, at("backwards.npz"), array.Held("t", backwards, gridRows), array.Held("u", gridValues(func(i, y, x int) int { return inOrder(gridRows-1-i, y, x) }), gridRows, 4, 5))
	for i := range gridRows {
		saveArrays(t, at(fmt.Sprintf("steps/step_%d.npz", 10*i)), array.Held("t", []float64{float64(i) / 4}), array.Held("u", gridRow(i), 4, 5))
		saveArrays(t, at(fmt.Sprintf("arrays/u_%03d.npy", i)), array.Held("", gridRow(i), 4, 1, 5))
		saveArrays(t, at(fmt.Sprintf("named/t=%.2f.npy", float64(i)/4)), array.Held("", gridRow(i), 4, 1, 5))
	}
	saveArrays(t, at("arrays/t.npy"), gridTimes())

	for _, name := range []string{"plain.npz", "bare.npy", "deflated.npz", "first.mat", "last.mat", "backwards.npz", "steps", "arrays", "named"} {
		set, _ := mustRead(t, at(name), Options{Rate: map[string]float64{"bare.npy": 4}[name]})
		if want := (dataset.Field{Name: "u", Shape: []int{4, 5}}); len(set.Fields) != 1 || !set.Fields[0].Equal(want) || len(set.Outputs) > 0 || !near(set.Runs[0].Times, evenTimes(0, gridRows, 4)) {
			t.Fatalf("%s has the fields %v and the columns %v at %v", name, set.Fields, set.Outputs, set.Runs[0].Times)
		}
		checkGrid(t, name, set.Runs[0], dataset.Range(0, gridRows), 0)
		checkGrid(t, name, set.Runs[0].Slice(3, 17), []int{1, 2, 13}, 3)
	}
	set, _ := mustRead(t, at("plain.npz"), Options{From: 5, To: 9})
	checkGrid(t, "a part", set.Runs[0], dataset.Range(0, 4), 5)
}

func TestAForecastHasTheRecordingsNamesAndShapes(t *testing.T) {
	dir := t.TempDir()
	path := saveArrays(t, filepath.Join(dir, "run.npz"), gridTimes(), array.Held("u", gridValues(inOrder), gridRows, 1, 4, 5), array.Held("p", gridValues(inOrder), gridRows, 20),
		array.Held("drag", gridValues(inOrder)[:2*gridRows], gridRows, 2), array.Held("nu", []float64{0.1}))
	set, report := mustRead(t, path, Options{})
	if len(set.Outputs) != 2 || len(set.Fields) != 2 || set.Fields[1].Offset != 2+gridCells {
		t.Fatalf("read the columns %v and the fields %v", set.Outputs, set.Fields)
	}
	out := filepath.Join(dir, "next.npz")
	err := report.Layout.Write(out, func(yield func(Sample, error) bool) {
		for i := 0; i < 3 && yield(Sample{Time: float64(i), Outputs: slices.Concat([]float64{1, math.Pi}, gridRow(i), gridRow(0))}, nil); i++ {
		}
	})
	data, _ := os.ReadFile(out)
	arrays, unread := array.ReadNPZ(bytes.NewReader(data), int64(len(data)))
	var got []string
	for _, a := range arrays {
		got = append(got, fmt.Sprint(a.Name, a.Shape))
	}
	if want := "t[3] drag[3 2] nu[] u[3 1 4 5] p[3 20]"; err != nil || unread != nil || strings.Join(got, " ") != want {
		t.Fatalf("wrote %v, want %s: %v, %v", got, want, err, unread)
	}
	again, _, err := ReadFor([]string{out}, Options{}, ExpectedOf(set))
	if err != nil {
		t.Fatal(err)
	}
	checkGrid(t, "the forecast", again.Runs[0], []int{0, 1, 2}, 0)
}

func TestOneSnapshotIsARecordingForAModelOfItsShape(t *testing.T) {
	model := Expected{Fields: []dataset.Field{{Name: "heat", Shape: []int{4, 5}}}, Interval: 1}
	set, _, err := ReadFor([]string{saveArrays(t, filepath.Join(t.TempDir(), "start.npy"), array.Held("", gridRow(0), 4, 5))}, Options{}, model)
	if err != nil || set.Len() != 1 {
		t.Fatalf("read %d rows: %v", set.Len(), err)
	}
	checkGrid(t, "the snapshot", set.Runs[0], []int{0}, 0)
}

func TestFieldsThatDoNotFitAreRefused(t *testing.T) {
	dir := t.TempDir()
	good := saveArrays(t, filepath.Join(dir, "good.npz"), gridTimes(), array.Held("u", gridValues(inOrder), gridRows, 4, 5))
	for want, u := range map[string]array.Member{
		`"u" is 5×4 in each row`: array.Held("u", gridValues(inOrder), gridRows, 5, 4),
		`has no field "u"`:       array.Held("v", gridValues(inOrder), gridRows, 4, 5),
	} {
		if _, _, err := Read([]string{good, saveArrays(t, filepath.Join(dir, "other.npz"), gridTimes(), u)}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}

	data, _ := os.ReadFile(good)
	data[len(data)/2] ^= 1
	os.WriteFile(good, data, 0o666)
	set, _ := mustRead(t, good, Options{})
	var last error
	for _, last = range set.Runs[0].Cells.Read(dataset.Range(0, gridRows)) {
	}
	if last == nil || !strings.Contains(last.Error(), "good.npz is damaged") {
		t.Errorf("a flipped bit gives %v", last)
	}
}

func TestATemperatureIsNotTakenForTheTime(t *testing.T) {
	dir := t.TempDir()
	at := func(folder, name string, i int) string {
		os.MkdirAll(filepath.Join(dir, folder), 0o777)
		return filepath.Join(dir, folder, fmt.Sprintf(name, i))
	}
	for i := range gridRows {
		now, grid := array.Held("t", []float64{float64(i) / 4}), array.Held("T", gridRow(i), 4, 5)
		saveArrays(t, at("alone", "T_%d.npy", i), grid)
		saveArrays(t, at("beside", "T_%d.npy", i), grid)
		saveArrays(t, at("beside", "u_%d.npy", i), grid)
		saveArrays(t, at("beside", "t_%03d.npy", i), now)
		saveArrays(t, at("rod", "step_%d.npz", i), now, array.Held("T", gridRow(i), gridCells))
	}
	for folder, snapshot := range map[string]string{"alone": "alone/T_0.npy", "beside": "", "rod": "rod/step_0.npz"} {
		set, _ := mustRead(t, filepath.Join(dir, folder), Options{Rate: map[string]float64{"alone": 4}[folder]})
		if len(set.Fields) == 0 || set.Fields[0].Name != "T" || !near(set.Runs[0].Times, evenTimes(0, gridRows, 4)) {
			t.Fatalf("%s has the fields %v at %v", folder, set.Fields, set.Runs[0].Times)
		}
		checkGrid(t, folder, set.Runs[0], dataset.Range(0, gridRows), 0)
		if snapshot == "" {
			continue
		}
		for _, path := range []string{filepath.Join(dir, snapshot), saveArrays(t, filepath.Join(dir, "start.npz"), array.Held("T", gridRow(0), set.Fields[0].Shape...))} {
			start, _, err := ReadFor([]string{path}, Options{}, Expected{Fields: set.Fields, Interval: 1})
			if err != nil || start.Len() != 1 {
				t.Fatalf("%s has %d rows: %v", path, start.Len(), err)
			}
			checkGrid(t, path, start.Runs[0], []int{0}, 0)
		}
	}
}

func TestAGridAsLongAsTheTimeIsNotTakenForIt(t *testing.T) {
	const n = gridRows
	// In MATLAB's order, each value is its row.
	stack := make([]float64, 2*n*n)
	for k := range stack {
		stack[k] = float64(k / (2 * n))
	}
	for _, grid := range [][]int{{2, n}, {n, 2}} {
		path := filepath.Join(t.TempDir(), "run.mat")
		os.WriteFile(path, matFileOf(array.Held("t", evenTimes(0, n, 4), 1, n), array.Held("u", stack, grid[0], grid[1], n),
			array.Held("mesh", stack[n:3*n], grid...), array.Held("x", evenTimes(0, n, 9), 1, n)), 0o666)
		set, _ := mustRead(t, path, Options{})
		if len(set.Fields) != 1 || !slices.Equal(set.Fields[0].Shape, grid) || len(set.Outputs) > 0 {
			t.Fatalf("read the fields %v and the columns %v", set.Fields, set.Outputs)
		}
		for cells, err := range set.Runs[0].Cells.Read([]int{7}) {
			if err != nil || slices.Min(cells) != 7 || slices.Max(cells) != 7 {
				t.Errorf("row 7 is %v: %v", cells, err)
			}
		}
		if set, _ = mustRead(t, path, Options{Outputs: []string{"u", "x"}}); len(set.Outputs) != 1 {
			t.Errorf("x was asked for, and the columns are %v", set.Outputs)
		}
	}
}
