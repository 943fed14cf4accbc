package twintest

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/export"
)

//go:embed testdata/host.c
var host []byte

// exports writes every target, and takes the C twin and a Go one through the same uneven steps.
func (s subject) exports(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
	// To optimise the FMU would take most of the test's time.
	t.Setenv("CC", `sh -c 'exec cc "$@" -O0' cc`)
	folder := t.TempDir()
	for _, target := range export.Targets {
		path := filepath.Join(folder, "twin."+target.Name)
		must(t, target.Write(s.Model, path))
		_, err := os.Stat(path)
		must(t, err)
	}

	must(t, os.WriteFile(filepath.Join(folder, "host.c"), host, 0o666))
	run(t, folder, nil, "cc", "-std=c99", "-o", "host.exe", "host.c", "twin.c", "-lm")
	s.agreeInC(t, folder, s.rows[2-s.info.MinHistory:2], 1e-4)
	if !s.info.HasFrames() {
		// The filter of an export keeps its covariance in float32.
		s.agreeInC(t, folder, s.rows, 2e-3)
	}
}

// agreeInC starts the host in a folder and a Go twin from some rows.
func (s subject) agreeInC(t *testing.T, folder string, history [][]float64, tolerance float64) {
	var script bytes.Buffer
	write := func(values ...float64) {
		for _, v := range values {
			fmt.Fprintln(&script, v)
		}
	}
	twin := s.NewTwin()
	if must(t, twin.Reset(history...)); s.info.HasFrames() {
		write(s.state(t, twin)...)
	} else {
		write(float64(len(history)))
		write(slices.Concat(history...)...)
	}
	var want []float64
	for i, rows := range []float64{1, 0.3, 2.6, 0.001, 1.5} {
		write(rows * s.info.Interval)
		write(s.input(1 + i)...)
		must(t, twin.Step(rows*s.info.Interval, s.input(1+i)))
		if want = append(want, s.state(t, twin)...); !s.info.HasFrames() {
			want = append(want, s.output(t, twin)...)
		}
	}

	var got []float64
	for field := range strings.FieldsSeq(run(t, folder, &script, filepath.Join(folder, "host.exe"))) {
		v, err := strconv.ParseFloat(field, 64)
		must(t, err)
		got = append(got, v)
	}
	agree(t, fmt.Sprintf("the C twin's states and outputs from %d rows", len(history)), got, want, tolerance)
}

func run(t *testing.T, folder string, stdin io.Reader, program string, arguments ...string) string {
	command := exec.Command(program, arguments...)
	command.Dir, command.Stdin = folder, stdin
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, text)
	}
	return string(text)
}
