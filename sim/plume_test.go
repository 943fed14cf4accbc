package sim

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// Far from the edges, a Gaussian patch drifts with the wind while its variance grows by 2κt.
func TestAPatchDriftsAndSpreadsToSecondOrder(t *testing.T) {
	const crosswind, dt = 0.4, 0.15
	miss := func(rows int) float64 {
		p := &Plume{Wind: 1, Diffusivity: 0.02, Radius: 0.05, Rows: rows}
		exact := func(time float64) []float64 {
			field, variance := make([]float64, len(p.Columns())), 0.0025+2*p.Diffusivity*time
			for i := range field {
				x, y := p.centre(i)
				r := math.Hypot(x-0.5-p.Wind*time, y-0.5-crosswind*time)
				field[i] = 0.0025 / variance * math.Exp(-r*r/(2*variance))
			}
			return field
		}
		state := exact(0)
		if err := p.NewStepper().Step(state, []float64{0, crosswind}, dt); err != nil {
			t.Fatal(err)
		}
		return floats.Distance(state, exact(dt), math.Inf(1))
	}
	if coarse, fine := miss(32), miss(64); coarse > 0.02 || coarse/fine < 3.6 || coarse/fine > 4.4 {
		t.Errorf("it is off by %.3g K with 32 rows, and by %.3g K with 64", coarse, fine)
	}
}

// Until any has left, the heat in the air is all that the heater gave: ∫T dA = 2πσ² (Q + q) t.
func TestThePlumeConservesHeat(t *testing.T) {
	const heat, dt = 100, 0.1
	p := &Plume{Wind: 1, Diffusivity: 0.02, Heat: 60, Radius: 0.05, Rows: 32}
	state := make([]float64, len(p.Columns()))
	if err := p.NewStepper().Step(state, []float64{heat - p.Heat, -0.3}, dt); err != nil {
		t.Fatal(err)
	}
	got, want := floats.Sum(state)/32/32, 2*math.Pi*p.Radius*p.Radius*heat*dt
	if math.Abs(got/want-1) > 1e-4 || floats.Min(state) < 0 {
		t.Errorf("the air holds %v K·m², want %v, and is as cold as %v K", got, want, floats.Min(state))
	}
	if err := p.NewStepper().Step(state, []float64{0, 2}, dt); err == nil || !strings.Contains(err.Error(), "more rows") {
		t.Errorf("a crosswind too fast for the cells gave %v", err)
	}
}
