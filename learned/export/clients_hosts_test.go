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

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/tape"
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

func TestAnFMUStartsSteadyHoweverSlowItsModes(t *testing.T) {
	t.Parallel()
	// In a step the scaled state (p, q) changes by fast·(q + w/2 − p) and push·w − slow·q. The scaled input w is 1/2.
	for name, c := range map[string]struct{ fast, slow, push, p, q float64 }{
		"a slow mode":              {0.1, 2e-5, 2e-5, 0.75, 0.5},
		"two slow modes":           {5e-5, 2e-5, 2e-5, 0.75, 0.5},
		"a drift":                  {0.1, 0, 2e-5, 0.25, 0},
		"a rest beyond the limits": {0.1, 1e-6, 1e-5, 0.25, 0},
	} {
		t.Run(name, func(t *testing.T) {
			m := testmodel.Oscillator{Driven: true, Discrete: true}.Model()
			var b assemble.Builder
			state, _, input := b.Input(1, 2), b.Input(1), b.Input(1, 1)
			change := b.Map(tape.Add, b.Times(state, -c.fast, 0, c.fast, -c.slow), b.Times(input, c.fast/2, c.push))
			m.Tapes.Step = b.Tape(b.Map(tape.Add, state, change))
			path := filepath.Join(t.TempDir(), "lags.fmu")
			must(t, FMU(open(t, m), path))
			got := python[[]float64](t, "steady.py", path)
			for i, output := range m.Outputs {
				got[i] = (got[i] - output.Offset) / output.Scale
			}
			agree(t, "the scaled start", got, []float64{c.p, c.q}, func(int) float64 { return 0.005 })
		})
	}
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
