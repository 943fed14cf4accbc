package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/gomlx/compute/gobackend" // registers the backend "go"

	"github.com/doppel/doppel/learned/train"
)

// cudaOps are the ops that the CUDA backend supports. It shows its own table only once it has a device.
func cudaOps(t *testing.T) []string {
	text, err := os.ReadFile("testdata/cuda-ops.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(text))
}

func TestEveryModelTrainsAlikeOnABackendWithOpsThatCUDAHas(t *testing.T) {
	// A SplitNode picks one result of an op, and never reaches a backend.
	supported := append(cudaOps(t), "SplitNode")
	for _, m := range models {
		t.Run(m.name, func(t *testing.T) {
			comparisons, err := m.compare(t.Context(), "go")
			if err != nil {
				t.Fatalf("%d tasks were compared: %v", len(comparisons), err)
			}
			for _, c := range comparisons {
				t.Logf("%s: the loss differs by %.1e and the gradients by %.1e", c.Stage, c.Loss, c.Gradient)
				if !agrees(c) {
					t.Errorf("%s is over the tolerance of %g", c.Stage, tolerance)
				}
				for _, op := range c.Ops {
					if !slices.Contains(supported, op) {
						t.Errorf("%s uses %s, which the CUDA backend lacks", c.Stage, op)
					}
				}
			}
		})
	}
}

func TestEveryEncoderAndKindOfDynamicsHasAModel(t *testing.T) {
	var encoders, dynamics []string
	for _, m := range models {
		settings, _, err := m.load()
		if err != nil {
			t.Fatal(err)
		}
		encoders, dynamics = append(encoders, settings.Encoder), append(dynamics, settings.Dynamics)
	}
	// The error for an unknown name lists the known ones.
	for err, checked := range map[error][]string{train.Model{Encoder: "?"}.Check(): encoders, train.Model{Dynamics: "?"}.Check(): dynamics} {
		_, known, _ := strings.Cut(err.Error(), "choose from ")
		for name := range strings.SplitSeq(known, ", ") {
			if name == "" || !slices.Contains(checked, name) {
				t.Errorf("no model is named %q, of: %v", name, err)
			}
		}
	}
}

func TestPinnedOpsAreThoseInTheCUDABackendsSource(t *testing.T) {
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/gomlx/compute-cuda")
	list.Env = append(os.Environ(), "GOPROXY=off")
	folder, _ := list.Output()
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), "backend.go"))
	if err != nil {
		t.Skip("the CUDA backend's source is not in the module cache")
	}
	var ops []string
	for _, match := range regexp.MustCompile(`compute\.OpType(\w+):\s+true`).FindAllSubmatch(source, -1) {
		ops = append(ops, string(match[1]))
	}
	if slices.Sort(ops); !slices.Equal(ops, cudaOps(t)) {
		t.Errorf("testdata/cuda-ops.txt should list:\n%s", strings.Join(ops, "\n"))
	}
}
