//go:build clients

package export

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/export/internal/cgen"
	"github.com/doppel/doppel/learned/export/internal/onnx"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/tape"
)

func (c opCase) arguments(rng *rand.Rand) [][]float64 {
	var arguments [][]float64
	for i := range c.tape.Inputs {
		arguments = append(arguments, sample(rng, tape.Size(c.tape.InputShape(i))))
	}
	return arguments
}

// evaluate is what the Go runtime makes of a tape's arguments.
func evaluate(t *testing.T, of *tape.Tape, arguments ...[]float64) []float64 {
	t.Helper()
	program, err := tape.Compile(of)
	must(t, err)
	machine := program.NewMachine()
	for i, values := range arguments {
		latent.Narrow(machine.Input(i), values)
	}
	machine.Run()
	return widen(machine.Output(0))
}

func agreeOnOp(t *testing.T, name string, got, want []float64) {
	t.Helper()
	agree(t, name, got, want, func(i int) float64 { return 1e-5 * max(1, math.Abs(want[i])) })
}

func TestEveryOpInCAgreesWithGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var unit cgen.Unit
	var calls strings.Builder
	var want [][]float64
	cases := opCases()
	for _, c := range cases {
		must(t, unit.Add(c.name, c.tape))
		arguments := c.arguments(rng)
		want = append(want, evaluate(t, c.tape, arguments...))
		fmt.Fprintf(&calls, "{ float y[%d]; %s(w", len(want[len(want)-1]), c.name)
		for _, values := range arguments {
			fmt.Fprintf(&calls, ",\n(const float[]){%s}", strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ","))
		}
		calls.WriteString(", y); fwrite(y, sizeof y, 1, stdout); }\n")
	}
	source := filepath.Join(t.TempDir(), "ops.c")
	text := fmt.Sprintf("#include <stdio.h>\n%sstatic float w[%d];\nint main(void)\n{\n%s}\n", unit.Source(), unit.Work(), &calls)
	must(t, os.WriteFile(source, []byte(text), 0o666))

	for _, flags := range []string{"-O3 -march=native", "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			program := filepath.Join(t.TempDir(), "ops")
			cc(t, append(strings.Fields(flags), "-o", program, source)...)
			results := run(t, nil, program)
			for i, c := range cases {
				got := make([]float32, len(want[i]))
				n, err := binary.Decode(results, binary.NativeEndian, got)
				must(t, err)
				results = results[n:]
				agreeOnOp(t, c.name, widen(got), want[i])
			}
		})
	}
}

func TestEveryOpInONNXAgreesWithGoAloneAndBatched(t *testing.T) {
	t.Parallel()
	// The first input of a job is given for each member of a batch, and the others are shared.
	type job struct {
		Path          string
		Firsts, Other [][]float64
	}
	rng := rand.New(rand.NewPCG(5, 6))
	folder, cases := t.TempDir(), opCases()
	var jobs []job
	var want [][]float64
	for _, c := range cases {
		data, err := onnx.Marshal(c.tape, c.signature())
		must(t, err)
		j := job{Path: filepath.Join(folder, c.name), Other: c.arguments(rng)[1:]}
		must(t, os.WriteFile(j.Path, data, 0o666))
		var results []float64
		for range 3 {
			first := c.arguments(rng)[:1]
			j.Firsts = append(j.Firsts, first...)
			results = append(results, evaluate(t, c.tape, slices.Concat(first, j.Other)...)...)
		}
		jobs, want = append(jobs, j), append(want, results)
	}
	replies := python[[]struct {
		Results []float64
		Batched bool
	}](t, "ops.py", jobs)
	for i, c := range cases {
		agreeOnOp(t, c.name, replies[i].Results, want[i])
		if strings.HasPrefix(c.name, "Dense") && !replies[i].Batched {
			t.Errorf("%s takes no batch", c.name)
		}
	}
}
