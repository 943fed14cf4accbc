package array

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// maxAllocated is far more than reading any small file should take.
const maxAllocated = 256 << 20

// fuzz checks that read, on files like those that match pattern, keeps to the contract of Array
// and takes little memory.
func fuzz(f *testing.F, pattern string, read Reader) {
	paths, _ := filepath.Glob(filepath.Join("../testdata/forms", pattern))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		arrays, err := read(bytes.NewReader(data), int64(len(data)))
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > maxAllocated {
			t.Fatalf("%d bytes took %d MB", len(data), (after.TotalAlloc-before.TotalAlloc)>>20)
		}
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Fatalf("the error is not one line: %q", err)
		}
		for _, a := range arrays {
			for i := 0; a.Unread == "" && i < a.Len(); i++ {
				if a.Text(i); a.Number != nil {
					a.Number(i)
				}
			}
		}
	})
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
