package main

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/learned/export"
)

//go:embed rivals/rivals.c
var rivalsSource []byte

// graph names a file of the ONNX export, and its batch size. Job i of rivals.c runs the i-th graph.
type graph struct {
	name  string
	batch int
}

// cStep is the job that steps the C export.
const cStep = -1

// rivals is a running rivals.c, which times ONNX Runtime and the C export on request.
type rivals struct {
	options
	folder   string
	graphs   []graph
	process  *exec.Cmd
	requests io.WriteCloser
	replies  io.Reader
	// version is ONNX Runtime's.
	version string
}

func startRivals(w *workload, o options, graphs ...graph) (*rivals, error) {
	folder, err := os.MkdirTemp("", "doppel-bench-")
	if err != nil {
		return nil, err
	}
	r := &rivals{options: o, folder: folder, graphs: graphs}
	for _, stage := range []func(*workload) error{r.write, r.compile, r.start} {
		if err := stage(w); err != nil {
			r.stop()
			return nil, err
		}
	}
	return r, nil
}

// write fills the folder with the exports, the source, and a file of float32 for each input of the graphs.
func (r *rivals) write(w *workload) error {
	for name, values := range map[string][]float32{"history": w.history, "state": narrow(w.state), "input": narrow(w.input), "dt": {float32(w.dt)}} {
		data, err := binary.Append(nil, binary.NativeEndian, values)
		if err := errors.Join(err, os.WriteFile(filepath.Join(r.folder, name), data, 0o666)); err != nil {
			return err
		}
	}
	return errors.Join(
		export.ONNX(w.model, r.folder),
		export.C(w.model, filepath.Join(r.folder, "twin.c")),
		os.WriteFile(filepath.Join(r.folder, "rivals.c"), rivalsSource, 0o666))
}

func narrow(values []float64) (narrowed []float32) {
	for _, v := range values {
		narrowed = append(narrowed, float32(v))
	}
	return narrowed
}

func (r *rivals) compile(*workload) error {
	prefix, err := filepath.Abs(os.Getenv("DOPPEL_CLIENTS"))
	if err != nil {
		return err
	}
	include, lib := filepath.Join(prefix, "include/onnxruntime/core/session"), filepath.Join(prefix, "lib")
	if _, err := os.Stat(include); err != nil {
		return fmt.Errorf("DOPPEL_CLIENTS must name a prefix with onnxruntime-cpp, as .ci/install creates: %w", err)
	}
	command := append(strings.Fields(cmp.Or(os.Getenv("CC"), "cc")), "-I", include, "-o", "rivals", "rivals.c")
	if r.withC {
		command = append(command, "-O3", "-march=native", "-DWITH_C", "twin.c")
	}
	if r.onlyAVX2 {
		command = append(command, "-mno-avx512f", "-DONLY_AVX2")
	}
	command = append(command, "-L", lib, "-Wl,-rpath,"+lib, "-lonnxruntime", "-lm")
	build := exec.Command(command[0], command[1:]...)
	build.Dir, build.Stderr = r.folder, os.Stderr
	return build.Run()
}

func (r *rivals) start(*workload) (err error) {
	process := exec.Command(filepath.Join(r.folder, "rivals"))
	for _, g := range r.graphs {
		process.Args = append(process.Args, g.name+".onnx", fmt.Sprint(g.batch))
	}
	process.Dir, process.Stderr = r.folder, os.Stderr
	if r.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	if r.replies, err = process.StdoutPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	r.process = process
	if _, err := fmt.Fscanln(r.replies, &r.version); err != nil {
		return fmt.Errorf("ONNX Runtime did not start: %w", err)
	}
	return nil
}

func (r *rivals) job(job int) contestant {
	return func(n int) (seconds float64, err error) {
		if _, err = fmt.Fprintln(r.requests, job, n); err == nil {
			_, err = fmt.Fscanln(r.replies, &seconds)
		}
		return seconds, err
	}
}

func (r *rivals) stop() {
	if r.process != nil {
		r.requests.Close()
		r.process.Wait()
	}
	os.RemoveAll(r.folder)
}
