package recording

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

// fixture is a file that testdata/forms/write.py made with other programs.
func fixture(name string) string { return filepath.Join("testdata", "forms", name) }

func fixtureBytes(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(fixture(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustRead(t *testing.T, path string, o Options) (dataset.Set, Report) {
	t.Helper()
	set, report, err := Read([]string{path}, o)
	if err != nil {
		t.Fatal(err)
	}
	return set, report
}

// spelled has every bit of a set's columns, times and values.
func spelled(set dataset.Set) string {
	text := fmt.Sprintln(set.TimeName, set.Outputs, set.Inputs)
	for _, run := range set.Runs {
		text += fmt.Sprintln(run.Times, run.Outputs, run.Inputs)
	}
	return text
}

var driven = Options{Inputs: []string{"force"}}

func TestEveryFormGivesTheSameSet(t *testing.T) {
	want, _ := mustRead(t, fixture("log.csv"), driven)
	paths, _ := filepath.Glob(fixture("log*"))
	if len(paths) < 15 || want.Len() != 24 {
		t.Fatalf("found %d files, and %d rows", len(paths), want.Len())
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if got, _ := mustRead(t, path, driven); spelled(got) != spelled(want) {
				t.Errorf("got\n%swant\n%s", spelled(got), spelled(want))
			}
		})
	}
}

func TestDatesInEveryForm(t *testing.T) {
	for _, name := range []string{"dates.npz", "dates.mat", "dates.parquet", "dates-int96.parquet", "dates.xlsx", "dates-apart.xlsx"} {
		set, report := mustRead(t, fixture(name), driven)
		times := set.Runs[0].Times
		if len(times) != 24 || math.Abs(times[23]-times[0]-0.46) > 1e-9 {
			t.Errorf("%s: the times are %v", name, times)
		}
		got := forecast(t, report.Layout, Sample{Time: times[23] + 0.02, Outputs: []float64{7}, Inputs: []float64{1}})
		if !strings.Contains(got, "\n2024-02-01") || !strings.Contains(got, "00:00:00.28") {
			t.Errorf("%s: continued as %q", name, got)
		}
	}
}

func TestFieldsAreInRowMajorOrder(t *testing.T) {
	want := make([]float64, 24*6)
	for i := range want {
		want[i] = math.Sin(float64(i))
	}
	for name, shape := range map[string][]int{"field.npz": {2, 3}, "field-fortran.npz": {2, 3}, "field.mat": {2, 3}, "field.parquet": {6}} {
		set, _ := mustRead(t, fixture(name), Options{Outputs: []string{"u"}})
		if !near(set.Runs[0].Outputs.Values, want) || set.Outputs[5].Name != "u00005" {
			t.Errorf("%s: read %v as %v", name, set.Outputs, set.Runs[0].Outputs)
		}
		if s, _ := new(reader).openSheet(fixture(name)); !slices.Equal(s.Columns[1].Array.Shape, shape) {
			t.Errorf("%s: the field is %v", name, s.Columns[1].Array)
		}
	}
}

func TestBareMatrixIsATableWithNoHeader(t *testing.T) {
	want, _ := mustRead(t, fixture("log.csv"), driven)
	got, _ := mustRead(t, fixture("plain.npy"), Options{Rename: map[string]string{"column1": "t", "column2": "x", "column3": "force"}, Inputs: driven.Inputs})
	if spelled(got) != spelled(want) {
		t.Errorf("got\n%swant\n%s", spelled(got), spelled(want))
	}
}

func TestWhatIsBesideTheDataIsReported(t *testing.T) {
	_, report := mustRead(t, fixture("log-beside.mat"), driven)
	wantReport(t, report, `"grid" (99×1)`, `"poles" (complex)`, `"mass" (sparse)`, `"gain" (constant)`)
	_, report = mustRead(t, fixture("log-beside.npz"), driven)
	wantReport(t, report, `"grid" (99 long)`, `"setup" (Python objects)`, `"gain" (constant)`)
	_, report = mustRead(t, fixture("log.xlsx"), driven)
	wantReport(t, report, `read the sheet "Data", and left out "Sheet"`)
}

func TestNamesChooseAmongRecords(t *testing.T) {
	for output, rows := range map[string]int{"train.x": 24, "test.x": 9} {
		if set, _ := mustRead(t, fixture("two-records.mat"), Options{Outputs: []string{output}}); set.Len() != rows || set.TimeName != "t" {
			t.Errorf("%s has %d rows at %q", output, set.Len(), set.TimeName)
		}
	}
}

func TestFolderOfOneForm(t *testing.T) {
	dir := t.TempDir()
	for name, from := range map[string]string{"a.mat": "log.mat", "more/b.MAT": "log-struct.mat", "a.npz": "log.npz", "~$a.xlsx": "log.csv", "notes.txt": "write.py"} {
		save(t, filepath.Join(dir, name), fixtureBytes(t, from))
	}
	set, report := mustRead(t, dir, driven)
	if wantReport(t, report, "a.npz: left out"); len(set.Runs) != 2 {
		t.Errorf("read %d runs of arrays", len(set.Runs))
	}
	for name, from := range map[string]string{"a.csv": "log.csv", "a.csv.gz": "log.csv.gz", "a.tsv": "log.csv", "b.csv.gz": "log.csv.gz", "c.csv.gz": "log.csv.gz"} {
		save(t, filepath.Join(dir, name), fixtureBytes(t, from))
	}
	if set, _ = mustRead(t, dir, driven); len(set.Runs) != 3 {
		t.Errorf("read %d runs of text", len(set.Runs))
	}
}

func TestTextOfAnyExtensionMayBeInUTF16(t *testing.T) {
	if set, _ := mustRead(t, save(t, filepath.Join(t.TempDir(), "rig.log"), utf16("t,x\n0,1\n1,3\n2,2\n")), Options{}); set.Len() != 3 {
		t.Errorf("read %d rows", set.Len())
	}
}

// hugeArchive is a zip file whose one member claims 5 GB.
func hugeArchive(name string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	w.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: 5 << 30})
	w.Close()
	return b.String()
}

// hugeVariable is a compressed variable of a MAT-file that claims 3 GB.
func hugeVariable() string {
	tag := func(kind, size uint32) []byte {
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, kind), size)
	}
	var b bytes.Buffer
	w := zlib.NewWriter(&b)
	w.Write(tag(14, 3<<30))
	w.Close()
	return string(tag(15, uint32(b.Len()))) + b.String()
}

func packed(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Write([]byte(text))
	w.Close()
	return b.String()
}

func TestFormsThatAreRefused(t *testing.T) {
	header := fixtureBytes(t, "log.mat")[:128]
	for _, c := range []struct{ name, data, want string }{
		{"old.mat", fixtureBytes(t, "version4.mat"), "version 4, which is not read: load it and save it again with save(NAME, '-v7')"},
		{"new.mat", header[:124] + "\x00\x02IM", "version 7.3, which is not read: load it and save it again with save(NAME, '-v7')"},
		{"text.mat", plainTable, "is not a MAT-file"},
		{"none.mat", header, "has no rows of numbers"},
		{"huge.mat", header + hugeVariable() + hugeVariable(), "more than the limit of 4 GB"},
		{"liar.mat", header + hugeVariable(), "is damaged"},
		{"huge.npz", hugeArchive("x.npy"), "more than the limit of 4 GB"},
		{"huge.xlsx", hugeArchive("xl/worksheets/sheet1.xml"), "more than the limit of 4 GB"},
		{"huge.csv.gz", packed(plainTable) + strings.Repeat(packed(strings.Repeat("\n", 1<<20)), 12_000), "more than the limit of 4 GB"},
		{"plain.csv.gz", plainTable, "is not a gzip file: if it has been unpacked already, take .gz off its name"},
		{"log.xls", "x", "save the table as CSV"},
	} {
		_, _, err := Read([]string{save(t, filepath.Join(t.TempDir(), c.name), c.data)}, Options{})
		wantError(t, err, c.name)
		wantError(t, err, c.want)
	}
}

// A file that was not copied whole must not pass for a shorter recording.
func TestCutFilesAreRefused(t *testing.T) {
	for _, name := range []string{"log.csv.gz", "log.mat", "log-struct.mat", "log.npz", "plain.npy", "log.parquet", "log.xlsx"} {
		data := fixtureBytes(t, name)
		for _, n := range []int{0, 5, len(data) / 2, len(data) - 9} {
			_, _, err := Read([]string{save(t, filepath.Join(t.TempDir(), name), data[:n])}, Options{})
			wantError(t, err, name)
		}
	}
}

func TestAuthorsOwnFiles(t *testing.T) {
	const real = "../../../shared/real"
	if _, err := os.Stat(real); err != nil {
		t.Skip("the public benchmarks are not beside this checkout")
	}
	for name, c := range map[string]struct {
		o             Options
		rows, outputs int
	}{
		"emps/DATA_EMPS.mat":               {Options{Inputs: []string{"vir"}, Outputs: []string{"qm"}}, 24841, 1},
		"silverbox/SNLS80mV.mat":           {Options{Inputs: []string{"V1"}, Rate: 610.35}, 131072, 1},
		"steering-mirror/y_100mV_test.npy": {Options{Rate: 6400}, 8192, 18},
	} {
		set, _ := mustRead(t, filepath.Join(real, name), c.o)
		outputs := len(set.Outputs)
		for _, f := range set.Fields {
			outputs += f.Len()
		}
		if set.Len() != c.rows || outputs != c.outputs {
			t.Errorf("%s: read %d rows of %v and %v", name, set.Len(), set.Outputs, set.Fields)
		}
	}
}

// FuzzWorkbook changes one part of a workbook and packs it again, since a checksum would stop any
// change to the file itself.
func FuzzWorkbook(f *testing.F) {
	data := fixtureBytes(f, "dates.xlsx")
	book, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	if err != nil {
		f.Fatal(err)
	}
	for k, part := range book.File {
		text, _ := fs.ReadFile(book, part.Name)
		f.Add(text, uint8(k))
	}
	path := filepath.Join(f.TempDir(), "log.xlsx")
	f.Fuzz(func(t *testing.T, text []byte, changed uint8) {
		var b bytes.Buffer
		w := zip.NewWriter(&b)
		for k, part := range book.File {
			if k != int(changed)%len(book.File) {
				w.Copy(part)
			} else if stream, err := w.CreateHeader(&zip.FileHeader{Name: part.Name}); err == nil {
				stream.Write(text)
			}
		}
		w.Close()
		readWhatever(t, save(t, path, b.String()))
	})
}
