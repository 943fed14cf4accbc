// Bench times the Go runtime and the C export against ONNX Runtime, each on one thread, and
// prints one Markdown table.
//
//	go run ./bench [MODEL]
//
// MODEL is a model of frames with no inputs, named after the bundled scenario that it was
// trained on. By default it is the bundled double pendulum. DOPPEL_CLIENTS names a conda prefix
// that has ONNX Runtime's C library.
package main

import (
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/doppel/doppel/learned"
)

const (
	defaultModel = "assets/models/double-pendulum.doppel"
	// crowd is the number of twins in a batch.
	crowd = 256
)

func main() {
	path := defaultModel
	if len(os.Args) > 1 {
		path = os.Args[1]
	}
	if err := run(path); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(path string) error {
	runtime.LockOSThread()
	w, err := newWorkload(path)
	if err != nil {
		return err
	}
	rivals, err := startRivals(w)
	if err != nil {
		return err
	}
	defer rivals.stop()
	matches, err := lineUp(w, rivals)
	if err != nil {
		return err
	}
	if err := race(matches); err != nil {
		return err
	}
	tail, err := w.stepTail()
	if err != nil {
		return err
	}
	opening, err := timeSlow(func() error { _, err := learned.Open(path); return err })
	if err != nil {
		return err
	}

	fmt.Printf("| call | doppel | ONNX Runtime %s | ratio | target | allocations |\n", rivals.version)
	fmt.Println("|---|--:|--:|--:|---|--:|")
	for _, m := range matches {
		fmt.Printf("| %s | %s | %s | %.3f | ≤ %.2f%s | %s |\n", m.name, show(undisturbed(m.ourTimes)), show(undisturbed(m.theirTimes)),
			m.ratio(), m.target, verdict(m.ratio() <= m.target), m.allocations)
	}
	fmt.Printf("| `Step`, 99.9th percentile of a million calls | %s | | | | |\n", show(tail))
	const openTarget = 10 * time.Millisecond
	fmt.Printf("| `Open` | %s | | | < 10 ms%s | |\n", show(opening), verdict(opening < openTarget.Seconds()))
	return nil
}

func verdict(met bool) string {
	if met {
		return ""
	}
	return ", **missed**"
}

// show writes seconds in the unit that suits them.
func show(seconds float64) string {
	if seconds < 1e-3 {
		return fmt.Sprintf("%.1f µs", seconds*1e6)
	}
	return fmt.Sprintf("%.2f ms", seconds*1e3)
}
