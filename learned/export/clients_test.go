//go:build clients

package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// run runs a program and returns its standard output.
func run(t *testing.T, stdin []byte, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Stdin, command.Stderr = bytes.NewReader(stdin), &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return stdout
}

// cc compiles strictly: any warning fails the test.
func cc(t *testing.T, args ...string) {
	t.Helper()
	strict := []string{"-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"}
	run(t, nil, cmp.Or(os.Getenv("CC"), "cc"), slices.Concat(strict, args, []string{"-lm"})...)
}

// python runs a script from testdata, which reads a request and writes a reply as JSON.
func python[Reply, Request any](t *testing.T, script string, request Request) Reply {
	t.Helper()
	interpreter := filepath.Join(os.Getenv("DOPPEL_CLIENTS"), "bin", "python")
	if _, err := os.Stat(interpreter); err != nil {
		t.Fatalf("DOPPEL_CLIENTS must name a prefix with ONNX Runtime and FMPy, as .ci/install creates: %v", err)
	}
	text, err := json.Marshal(request)
	must(t, err)
	var reply Reply
	must(t, json.Unmarshal(run(t, text, interpreter, "-B", filepath.Join("testdata", script)), &reply))
	return reply
}

// agree checks a client's values against the Go runtime's, given the tolerance for each.
func agree(t *testing.T, what string, got, want []float64, tolerance func(i int) float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s has %d values, and Go has %d", what, len(got), len(want))
		return
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance(i)) {
			t.Errorf("value %d of %s is %v, and Go gives %v", i, what, got[i], want[i])
			return
		}
	}
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}
