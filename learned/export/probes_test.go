package export

import (
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/testmodel"
)

func TestAProbedModelGivesTheFieldsOwnCells(t *testing.T) {
	model := open(t, testmodel.InField(testmodel.Oscillator{Driven: true}.Model(), 2, 4, 6))
	start, places := []float64{0.5, -0.25}, []int{0, 9, 23}
	probed, err := Probed(model, start, places...)
	must(t, err)
	whole, part := model.NewTwin(), probed.NewTwin()
	row, want, got, state := make([]float64, 24), make([]float64, 3), make([]float64, 3), make([]float64, 2)
	must(t, whole.SetState(start))
	must(t, whole.Output(row))
	for k, place := range places {
		want[k] = row[place]
	}
	// Three cells fix two components.
	must(t, part.Reset(want))
	must(t, part.Output(got))
	must(t, part.State(state))
	if !floats.EqualApprox(got, want, 1e-6) || !floats.EqualApprox(state, start, 1e-4) {
		t.Errorf("the probes show %v in the state %v, want %v in %v", got, state, want, start)
	}

	u, err := newUnit(probed, "twin")
	must(t, err)
	if v := u.Variables; v[1].name != "u[1,3]" || v[1].causality != "output" || v[u.FirstStart].name != "z0_start" || v[u.FirstStart].Start != start[0] {
		t.Errorf("the FMU's variables are %+v", v)
	}
	if _, err := Probed(model, nil, testmodel.Masked); err == nil || !strings.Contains(err.Error(), "u[0,5] is masked") {
		t.Errorf("a probe in the mask gives %v", err)
	}
	if err := FMU(model, filepath.Join(t.TempDir(), "twin.fmu")); err == nil || !strings.Contains(err.Error(), "--probe") {
		t.Errorf("an FMU of every cell gives %v", err)
	}
}
