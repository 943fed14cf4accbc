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
	"github.com/doppel/doppel/learned/frame"
)

//go:embed rivals/rivals.c
var rivalsSource []byte

// The jobs of rivals.c, in its order.
const (
	onnxStep = iota
	onnxBatch
	onnxEncode
	onnxDecode
	cStep
)

// rivals is a running rivals.c, which times ONNX Runtime and the C export on request.
type rivals struct {
	folder   string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  io.Reader
	// version is ONNX Runtime's.
	version string
}

func startRivals(w *workload) (*rivals, error) {
	folder, err := os.MkdirTemp("", "doppel-bench-")
	if err != nil {
		return nil, err
	}
	r := &rivals{folder: folder}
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
	info := w.model.Info()
	framing := frame.Framing{Size: info.FrameSize, Crop: info.Crop, Picture: info.Picture}
	framing.Background = make([]uint8, framing.FrameLen())
	history := make([]float32, len(w.frames)*framing.PictureLen())
	for i, f := range w.frames {
		if err := framing.NewResampler().Shrink(history[i*framing.PictureLen():][:framing.PictureLen()], f); err != nil {
			return err
		}
	}
	var state []float32
	for _, v := range w.state {
		state = append(state, float32(v))
	}
	for name, values := range map[string][]float32{"history": history, "state": state, "dt": {float32(w.dt)}} {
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

func (r *rivals) compile(*workload) error {
	prefix, err := filepath.Abs(os.Getenv("DOPPEL_CLIENTS"))
	if err != nil {
		return err
	}
	include, lib := filepath.Join(prefix, "include/onnxruntime/core/session"), filepath.Join(prefix, "lib")
	if _, err := os.Stat(include); err != nil {
		return fmt.Errorf("DOPPEL_CLIENTS must name a prefix with onnxruntime-cpp, as .ci/install creates: %w", err)
	}
	command := append(strings.Fields(cmp.Or(os.Getenv("CC"), "cc")), "-O3", "-march=native", fmt.Sprint("-DCROWD=", crowd),
		"-I", include, "-o", "rivals", "rivals.c", "twin.c", "-L", lib, "-Wl,-rpath,"+lib, "-lonnxruntime", "-lm")
	build := exec.Command(command[0], command[1:]...)
	build.Dir, build.Stderr = r.folder, os.Stderr
	return build.Run()
}

func (r *rivals) start(*workload) (err error) {
	process := exec.Command(filepath.Join(r.folder, "rivals"))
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
