//go:build clients

package export

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/doppel/doppel/learned/internal/testmodel"
)

func TestWholeFieldsAgreeWithGo(t *testing.T) {
	for _, rank := range []int{1, 2} {
		model := open(t, testmodel.InField(testmodel.Oscillator{Driven: true}.Model(), rank, 4, 6))
		twin, row := model.NewTwin(), make([]float64, model.Info().OutputLen)
		job := struct {
			Folder string
			Row    []*float64
			Input  []float64
			DT     float64
		}{Folder: t.TempDir(), Input: []float64{0.5}, DT: model.Info().MaxStep}
		must(t, twin.SetState([]float64{0.5, -0.25}))
		must(t, twin.Output(row))
		for _, v := range row {
			if job.Row = append(job.Row, nil); !math.IsNaN(v) {
				job.Row[len(job.Row)-1] = new(v)
			}
		}
		must(t, twin.Step(job.DT, job.Input))
		must(t, twin.Output(row))

		source := filepath.Join(job.Folder, "twin.c")
		must(t, C(model, source))
		cc(t, "-shared", "-fPIC", "-o", filepath.Join(job.Folder, "twin.so"), source)
		must(t, ONNX(model, filepath.Join(job.Folder, "onnx")))
		got := python[map[string][]*float64](t, "fields.py", job)
		for _, client := range []string{"C", "ONNX"} {
			for i, want := range row {
				if v := got[client][i]; (v == nil) != math.IsNaN(want) || v != nil && math.Abs(*v-want) > 10*tolerance {
					t.Fatalf("with %d modes, %s differs from %v at %d", rank, client, want, i)
				}
			}
		}
	}
}

func TestProbesAgreeWithGo(t *testing.T) {
	probed, err := Probed(open(t, testmodel.InField(testmodel.Oscillator{Driven: true}.Model(), 1, 4, 6)), nil, 1, 24)
	must(t, err)
	agreeEverywhere(t, probed, longRun, 1, 0.3)
}
