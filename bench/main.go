// Bench times the Go runtime and the C export against ONNX Runtime, each on one thread, and
// prints Markdown tables.
//
//	go run ./bench [-avx2] [-calls] [-c=false] [-rounds N] [MODEL...]
//
// It prints a row for the step of each model file. With no files it times the bundled models, and
// then the double pendulum's frames. DOPPEL_CLIENTS names a conda prefix that has ONNX Runtime's
// C library. With -calls it times each model's other calls instead, and needs no rival.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

const (
	bundled = "assets/models"
	// crowd is the number of twins in a batch.
	crowd = 256
)

type options struct {
	// withC times the C export too, which takes a few seconds to compile.
	withC bool
	// onlyAVX2 keeps every contestant from AVX-512.
	onlyAVX2 bool
	calls    bool
	rounds   int
}

func main() {
	var o options
	flag.BoolVar(&o.withC, "c", true, "time the C export's step")
	flag.BoolVar(&o.onlyAVX2, "avx2", false, "hide AVX-512 from both sides, on Linux")
	flag.IntVar(&o.rounds, "rounds", 100, "bursts of a millisecond for each time")
	flag.BoolVar(&o.calls, "calls", false, "time the calls other than Step")
	flag.Parse()
	if err := run(flag.Args(), o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(paths []string, o options) error {
	runtime.LockOSThread()
	if o.rounds < 1 {
		return fmt.Errorf("-rounds is %d: give at least 1", o.rounds)
	}
	if o.onlyAVX2 {
		if err := os.Setenv("DOPPEL_KERNELS", "avx2"); err != nil {
			return err
		}
	}
	given := len(paths) > 0
	if !given {
		paths, _ = filepath.Glob(filepath.Join(bundled, "*.doppel")) // only a bad pattern fails
	}
	if len(paths) == 0 {
		return fmt.Errorf("there are no models in %s: name some, or run from the repository's root", bundled)
	}
	if o.calls {
		return printCalls(paths, o)
	}
	if err := printSteps(paths, o); err != nil || given {
		return err
	}
	fmt.Println()
	return printFrames("double-pendulum", o)
}

// show writes seconds in the unit that suits them.
func show(seconds float64) string {
	switch {
	case seconds < 1e-5:
		return fmt.Sprintf("%.2f µs", seconds*1e6)
	case seconds < 1e-3:
		return fmt.Sprintf("%.1f µs", seconds*1e6)
	}
	return fmt.Sprintf("%.2f ms", seconds*1e3)
}
