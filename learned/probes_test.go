package learned_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

// inField is the oscillator with its position and velocity as the two components of a field.
func inField(t testing.TB, rows, columns int) *learned.Model {
	return load(t, testmodel.InField(testmodel.Oscillator{}.Model(), 2, rows, columns))
}

func succeed(t testing.TB, errs ...error) { must(t, errors.Join(errs...)) }

func TestAFieldIsStartedFromAndGivenBackWithItsMaskAndDespiteGaps(t *testing.T) {
	model := inField(t, 20, 30)
	info, twin, want := model.Info(), model.NewTwin(), []float64{0.5, -0.25}
	if f := info.Fields[0]; len(info.Outputs) != 0 || info.OutputLen != 600 || f.Place(1, 2) != 32 || f.Place(1, 30) != -1 {
		t.Fatalf("the model is %+v", info)
	}
	row, got := make([]float64, 600), make([]float64, 2)
	succeed(t, twin.SetState(want), twin.Output(row))
	if !math.IsNaN(row[testmodel.Masked]) {
		t.Errorf("the masked cell is %v", row[testmodel.Masked])
	}
	row[testmodel.Masked] = 1e9
	for i := 100; i < 160; i++ {
		row[i] = math.NaN()
	}
	run := dataset.Run{Cells: dataset.CellsOf(dataset.Table{Columns: 600, Values: row})}
	for name, start := range map[string]func() error{"Reset": func() error { return twin.Reset(row) }, "Follow": func() error { return twin.Follow(run) }} {
		succeed(t, twin.SetState(make([]float64, 2)), start(), twin.State(got))
		if math.Hypot(got[0]-want[0], got[1]-want[1]) > 1e-4 {
			t.Errorf("%s gives the state %v, want %v", name, got, want)
		}
	}
	if n := testing.AllocsPerRun(5, func() { succeed(t, twin.Observe(row), twin.Output(row)) }); n > 0 {
		t.Errorf("a whole row takes %v allocations", n)
	}
	row[7] = math.Inf(1)
	if err := twin.Reset(row); err == nil || !strings.Contains(err.Error(), "[0 7]") {
		t.Errorf("an infinite cell gives %v", err)
	}
}

func TestAFieldThatDoesNotFitItsModelIsRefused(t *testing.T) {
	model := inField(t, 4, 6)
	basis := *model.Bases()[0]
	basis.Shape = []int{4, 7}
	if _, err := model.WithBases(append(model.Bases()[:0:0], &basis)); err == nil {
		t.Error("a shape of 28 cells was given 24")
	}
	var file bytes.Buffer
	_, err := model.Reduced().WriteTo(&file)
	succeed(t, err)
	if reduced, err := learned.Read(&file); err != nil || reduced.Info().OutputLen != 2 {
		t.Errorf("the reduced model is read back with %v", err)
	}
}

// One cell cannot fix two components. It takes the motion to.
func TestOneNoisyProbeFindsTheWholeField(t *testing.T) {
	const place, noise = 40, 0.02
	model, rng := inField(t, 20, 30), rand.New(rand.NewPCG(1, 2))
	rig, twin := model.NewTwin(), model.NewTwin()
	sensor, err := rig.NewProbes(place)
	succeed(t, err)
	probe, err := twin.NewProbes(place)
	succeed(t, err, rig.SetState([]float64{0.8, 0.3}), twin.SetState([]float64{-0.5, -0.5}))
	value, truth, row := make([]float64, 1), make([]float64, 600), make([]float64, 600)
	follow := func() {
		succeed(t, rig.Step(testmodel.Interval, nil), twin.Step(testmodel.Interval, nil), sensor.Output(value))
		value[0] += noise * rng.NormFloat64()
		succeed(t, probe.Observe(value))
	}
	if n := testing.AllocsPerRun(100, follow); n > 0 {
		t.Errorf("a step with probes takes %v allocations", n)
	}
	succeed(t, rig.Output(truth), twin.Output(row), probe.Output(value))
	if math.Abs(value[0]-row[place]) > 1e-5 {
		t.Errorf("the probe is %v, and its cell %v", value[0], row[place])
	}
	for i := range row {
		if math.Abs(row[i]-truth[i]) > 2*noise {
			t.Fatalf("cell %d is %v, and the rig's is %v", i, row[i], truth[i])
		}
	}
}
