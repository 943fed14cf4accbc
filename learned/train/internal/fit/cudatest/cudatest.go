//go:build linux && (amd64 || arm64)

// Package cudatest puts a stand-in for NVIDIA's driver under GoMLX's real CUDA backend. It counts what
// the backend asks of a GPU, and can refuse kernels as an old driver does. It computes nothing.
package cudatest

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
)

//go:embed testdata/driver.c
var source string

// Counts are of calls to the driver. What a graph has captured counts each time that it is replayed.
type Counts struct {
	// These are copies, by their direction.
	ToDevice, ToHost, Within int64
	// Syncs are the host's waits for the device.
	Syncs int64
	// Kernels include cuBLAS's products.
	Kernels, Captures, Replays, Modules int64
	// Buffers is how many are allocated now.
	Buffers int64
}

// Driver is the stand-in. A process has only one, so its tests must not run side by side.
type Driver struct {
	counts func(*Counts)
	refuse func(code int32, log string)
}

// Main runs a package's tests, with the stand-in where the backend looks first. The backend keeps the
// first driver that it looks for, so that must be arranged before any test.
func Main(m *testing.M) {
	folder, err := os.MkdirTemp("", "cudatest")
	if err == nil {
		defer os.RemoveAll(folder)
		err = install(folder)
	}
	errBuild = err
	m.Run()
}

var (
	driver   Driver
	errBuild = errors.New("TestMain has not called cudatest.Main")
)

func install(folder string) error {
	library := filepath.Join(folder, "libcuda.so.1")
	build := exec.Command("cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-")
	build.Stdin = strings.NewReader(source)
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the stand-in for the driver: %w %s", err, out)
	}
	handle, err := purego.Dlopen(library, purego.RTLD_NOW)
	if err != nil {
		return err
	}
	purego.RegisterLibFunc(&driver.counts, handle, "stand_in_counts")
	purego.RegisterLibFunc(&driver.refuse, handle, "stand_in_refuse_kernels")
	return errors.Join(
		os.Symlink(library, filepath.Join(folder, "libcublas.so.13")), os.Symlink(library, filepath.Join(folder, "libcublasLt.so.13")),
		os.Setenv("GOMLX_CUDA_LIB_DIR", folder),
	)
}

// Use gives the stand-in. It skips the test where there is no C compiler.
func Use(t *testing.T) Driver {
	t.Helper()
	if errors.Is(errBuild, exec.ErrNotFound) {
		t.Skip(errBuild)
	} else if errBuild != nil {
		t.Fatal(errBuild)
	}
	return driver
}

// Counts are those since the process began.
func (d Driver) Counts() (c Counts) {
	d.counts(&c)
	return c
}

// The driver's codes for kernels that it cannot load.
const InvalidPTX, UnsupportedPTXVersion = 218, 222

// RefuseKernels makes each module fail to load with that code and that log of the compiler, until the test ends.
func (d Driver) RefuseKernels(t *testing.T, code int32, log string) {
	d.refuse(code, log)
	t.Cleanup(func() { d.refuse(0, "") })
}
