//go:build clients

package export

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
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
}

func TestTwoSourceFMUsLinkIntoOneProgram(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "two")
	args := []string{"-o", program, "testdata/two.c"}
	for name, o := range map[string]testmodel.Oscillator{"left": {Driven: true, FeedThrough: true}, "right": {Discrete: true}} {
		path := filepath.Join(t.TempDir(), name+".fmu")
		must(t, FMUFor(open(t, o.Model()), path))
		sources, err := filepath.Glob(filepath.Join(unpack(t, path), "sources", "*.c"))
		must(t, err)
		args = append(args, sources...)
	}
	cc(t, args...)
	run(t, nil, program)
}

func TestTheWindowsBinaryRunsUnderWine(t *testing.T) {
	for _, program := range []string{mingw, "wine"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	model, folder := open(t, testmodel.Oscillator{Driven: true}.Model()), t.TempDir()
	path, host := filepath.Join(folder, "spring.fmu"), filepath.Join(folder, "host.exe")
	must(t, FMUFor(model, path, mingw))
	run(t, nil, mingw, "-o", host, "testdata/windows.c")
	u, err := newUnit(model, "spring")
	must(t, err)
	// Wine is slow to set its prefix up, so that is kept with the other clients.
	t.Setenv("WINEPREFIX", filepath.Join(os.Getenv("DOPPEL_CLIENTS"), "wine"))
	var got []float64
	must(t, json.Unmarshal(run(t, nil, "wine", host, filepath.Join(unpack(t, path), "binaries", "win64", "spring.dll"), u.GUID), &got))
	x, v := testmodel.Solve(11, 0, 2, 1)
	agree(t, "the outputs after a second", got, []float64{x, v}, func(int) float64 { return tolerance })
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
