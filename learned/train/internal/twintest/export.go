package twintest

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

	var script bytes.Buffer
	write := func(values ...float64) {
		for _, v := range values {
			fmt.Fprintln(&script, v)
		}
	}
	twin := s.started(t, 1)
	if s.info.HasFrames() {
		write(s.state(t, twin)...)
	} else {
		for _, row := range s.rows[2-s.info.MinHistory : 2] {
			write(row...)
		}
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

	run := func(command *exec.Cmd) string {
		command.Dir, command.Stdin = folder, bytes.NewReader(script.Bytes())
		text, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", command, err, text)
		}
		return string(text)
	}
	must(t, os.WriteFile(filepath.Join(folder, "host.c"), host, 0o666))
	run(exec.Command("cc", "-std=c99", "-o", "host.exe", "host.c", "twin.c", "-lm"))
	var got []float64
	for field := range strings.FieldsSeq(run(exec.Command(filepath.Join(folder, "host.exe")))) {
		v, err := strconv.ParseFloat(field, 64)
		must(t, err)
		got = append(got, v)
	}
	agree(t, "the C twin's states and outputs", got, want, 1e-4)
}
