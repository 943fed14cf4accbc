package array

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime/metrics"
	"strings"
	"testing"
)

// maxAllocated is far more than reading any small file should take.
const maxAllocated = 256 << 20

// fuzz checks read on files like those that match pattern.
func fuzz(f *testing.F, pattern string, read Reader) {
	paths, _ := filepath.Glob(filepath.Join("../testdata/forms", pattern))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { check(t, data, read) })
}

// check wants read to keep to the contract of Array, and to take little memory.
func check(t *testing.T, data []byte, read Reader) {
	before := allocated()
	arrays, err := read(bytes.NewReader(data), int64(len(data)))
	if taken := allocated() - before; taken > maxAllocated {
		t.Fatalf("%d bytes took %d MB", len(data), taken>>20)
	}
	if err != nil && strings.Contains(err.Error(), "\n") {
		t.Fatalf("the error is not one line: %q", err)
	}
	for _, a := range arrays {
		if a.IsNumeric() && a.Len() > 0 && len(a.Shape) > 0 {
			for range a.Rows(bytes.NewReader(data), len(a.Shape)-1, []int{0}) {
			}
		}
		a, err := a.Load(bytes.NewReader(data))
		for i := 0; err == nil && a.Unread == "" && i < a.Len(); i++ {
			if a.Text(i); a.Number != nil {
				a.Number(i)
			}
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestDamagedParquetTakesLittleMemory(t *testing.T) {
	for _, name := range []string{"log.parquet", "log-index.parquet", "log-delta.parquet", "field.parquet"} {
		data, err := os.ReadFile("../testdata/forms/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 700 {
			for _, patch := range []string{"\x00", "\xfe\xff\xff\x7f"} {
				changed := bytes.Clone(data)
				copy(changed[i:], patch)
				check(t, changed, ReadParquet)
			}
		}
	}
}

func FuzzMAT(f *testing.F) { fuzz(f, "*.mat", ReadMAT) }

func FuzzNumPy(f *testing.F) {
	fuzz(f, "*.np[yz]", func(file io.ReaderAt, size int64) ([]Array, error) {
		if arrays, err := ReadNPY(file, size); err == nil {
			return arrays, nil
		}
		return ReadNPZ(file, size)
	})
}

func FuzzParquet(f *testing.F) { fuzz(f, "*.parquet", ReadParquet) }
