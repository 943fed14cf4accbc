//go:build clients

package export

import (
	"archive/zip"
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/internal/testmodel"
)

func TestTwoModelsLinkTogetherAndRefuseBadCalls(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	smooth, discrete := filepath.Join(folder, "smooth.c"), filepath.Join(folder, "2 ticks.c")
	must(t, C(open(t, testmodel.Oscillator{Driven: true}.Model()), smooth))
	must(t, C(open(t, testmodel.Oscillator{Discrete: true}.Model()), discrete))
	program := filepath.Join(folder, "errors")
	cc(t, "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I", folder, "-o", program, "testdata/errors.c", smooth, discrete)
	run(t, nil, program)
}

func TestFMPyRunsInstancesRestoresStatesAndLoads500Times(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	path := filepath.Join(folder, "spring.fmu")
	must(t, FMU(open(t, testmodel.Oscillator{Driven: true}.Model()), path))
	got := python[[]float64](t, "fmu.py", path)
	x, v := testmodel.Solve(11, 0, 2, 1)
	agree(t, "the outputs after a second", got, []float64{x, v}, func(int) float64 { return tolerance })

	archive, err := zip.OpenReader(path)
	must(t, err)
	defer archive.Close()
	must(t, os.CopyFS(folder, archive))
	sources, err := filepath.Glob(filepath.Join(folder, "sources", "*.c"))
	must(t, err)
	cc(t, append(sources, "-O2", "-DFMI2_FUNCTION_PREFIX=spring_", "-shared", "-fPIC", "-o", filepath.Join(folder, "spring.so"))...)
}

func TestTheCHostExampleFollowsTheOscillator(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	source, program := filepath.Join(folder, "twin.c"), filepath.Join(folder, "host")
	must(t, C(open(t, testmodel.Oscillator{Driven: true}.Model()), source))
	cc(t, "-O3", "-I", folder, "-o", program, "../../examples/chost/host.c", source)
	rows, err := csv.NewReader(strings.NewReader(string(run(t, nil, program, "11", "0", "2")))).ReadAll()
	must(t, err)
	if len(rows) != 101 {
		t.Fatalf("it wrote %d rows, want 101", len(rows))
	}
	var got []float64
	for _, cell := range rows[100] {
		value, err := strconv.ParseFloat(cell, 64)
		must(t, err)
		got = append(got, value)
	}
	x, v := testmodel.Solve(11, 0, 2, 100*testmodel.Interval)
	agree(t, "the last row", got, []float64{100 * testmodel.Interval, x, v}, func(int) float64 { return tolerance })
}
