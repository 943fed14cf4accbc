//go:build clients

package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/doppel/doppel/internal/recording/array"
	"github.com/doppel/doppel/sim"
)

// python runs the interpreter that .ci/install creates, and returns what it prints.
func python(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(filepath.Join(os.Getenv("DOPPEL_CLIENTS"), "bin", "python"), append([]string{"-B"}, args...)...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%v (DOPPEL_CLIENTS must name the prefix that .ci/install creates)\n%s", err, &stderr)
	}
	return stdout
}

func explainInto(t *testing.T, model string, point ...string) string {
	t.Helper()
	cmd := explainCmd{Model: model, Point: point, Output: t.TempDir()}
	if err := cmd.Run(&console{ctx: t.Context(), out: io.Discard, messages: io.Discard}); err != nil {
		t.Fatal(err)
	}
	return cmd.Output
}

func TestClientsLQRGainBalancesTheSimulator(t *testing.T) {
	const tick, ticks, mostTorque, tilt = 0.02, 250, 2, 0.4
	var law struct {
		Gain   [][]float64
		U0, Y0 []float64
	}
	if err := json.Unmarshal(python(t, "../../examples/lqr/design.py", explainInto(t, "driven-pendulum", "theta1=3.14159")), &law); err != nil {
		t.Fatal(err)
	}
	// worst is the rod's greatest tilt in the last second, under a share of the gain.
	worst := func(share float64) (tilted float64) {
		rod := &sim.Chain{Gravity: sim.EarthGravity, Lengths: []float64{0.5}, Masses: []float64{1}, JointDamping: []float64{0.01}}
		stepper, y := rod.NewStepper(), []float64{math.Pi + tilt, 0}
		for i := range ticks {
			torque := law.U0[0] - share*(law.Gain[0][0]*math.Remainder(y[0]-law.Y0[0], 2*math.Pi)+law.Gain[0][1]*(y[1]-law.Y0[1]))
			if err := stepper.Step(y, []float64{min(max(torque, -mostTorque), mostTorque)}, tick); err != nil {
				t.Fatal(err)
			}
			if float64(ticks-i)*tick <= 1 {
				tilted = max(tilted, math.Abs(y[0]-math.Pi))
			}
		}
		return tilted
	}
	held, dropped := worst(1), worst(0)
	if t.Logf("the gain %v leaves a tilt of %.2g rad, and no gain %.2g", law.Gain, held, dropped); held > 1e-3 || dropped < 1 {
		t.Error("the gain does not balance the rod")
	}
}

func TestClientsReadTheSameModelFromEveryFile(t *testing.T) {
	const script = `
import json, sys, numpy as np, scipy.io
for folder in sys.argv[1:]:
    text = json.load(open(folder + "/linear.json"))
    mat, npz = scipy.io.loadmat(folder + "/linear.mat"), np.load(folder + "/linear.npz")
    n, m, p = (len(text[k]) for k in ("states", "inputs", "outputs"))
    for name, shape in dict(A=(n, n), B=(n, m), C=(p, n), D=(p, m), delay=(m,)).items():
        assert npz[name].shape == shape and np.array_equal(npz[name], np.reshape(text[name.lower()], shape)), name
    for name, values in npz.items():
        assert np.array_equal(mat[name], values if values.ndim == 2 else values[:, None]), name
    for name in ("states", "inputs", "outputs"):
        assert [cell[0][0] for cell in mat[name]] == text[name], name
    assert list(npz["y0"]) == [text["point"][name] for name in text["outputs"]]
`
	python(t, "-c", script, explainInto(t, "driven-pendulum"), explainInto(t, "burgers"), explainInto(t, "arm"))

	path := filepath.Join(t.TempDir(), "names.mat")
	if err := os.WriteFile(path, array.NewMAT().WithTexts("names", []string{"θ (°)", "温度"}), 0o666); err != nil {
		t.Fatal(err)
	}
	python(t, "-c", `import sys, scipy.io; assert [c[0][0] for c in scipy.io.loadmat(sys.argv[1])["names"]] == ["θ (°)", "温度"]`, path)
}
