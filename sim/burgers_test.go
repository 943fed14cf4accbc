package sim

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestBurgersMeetsGoldenSolutions(t *testing.T) {
	var golden struct {
		Parameters Burgers
		Times      []float64
		Cases      []struct {
			Alpha float64
			Rows  [][]float64
		}
	}
	text, err := os.ReadFile("testdata/burgers.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &golden); err != nil || len(golden.Cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	system := &golden.Parameters
	for _, c := range golden.Cases {
		for _, substeps := range []int{1, 50} {
			state := make([]float64, system.Points)
			system.Begin(state, []float64{c.Alpha, 0})
			stepper := system.NewStepper()
			for i, want := range c.Rows {
				for step := 0; i > 0 && step < substeps; step++ {
					if err := stepper.Step(state, nil, (golden.Times[i]-golden.Times[i-1])/float64(substeps)); err != nil {
						t.Fatal(err)
					}
				}
				if off := floats.Distance(state, want, math.Inf(1)); !(off < 1e-9) {
					t.Errorf("α = %g, t = %g in %d substeps: off by %g", c.Alpha, golden.Times[i], substeps, off)
				}
			}
		}
	}
}

// With φ = a + exp(−4π²νt) cos 2π(x − ct), the field c − 2νφₓ/φ is an exact solution.
func TestBurgersCarriesAWaveAtItsMeanSpeed(t *testing.T) {
	const a, c, dt = 1.2, 0.7, 0.3
	system := &Burgers{Nu: 0.05, Points: 128}
	exact := func(time float64) []float64 {
		u := make([]float64, system.Points)
		height := math.Exp(-4 * math.Pi * math.Pi * system.Nu * time)
		for i := range u {
			sin, cos := math.Sincos(2 * math.Pi * (float64(i)/float64(len(u)) - c*time))
			u[i] = c + 4*math.Pi*system.Nu*height*sin/(a+height*cos)
		}
		return u
	}
	state := exact(0)
	if err := system.NewStepper().Step(state, nil, dt); err != nil {
		t.Fatal(err)
	}
	if off := floats.Distance(state, exact(dt), math.Inf(1)); !(off < 1e-11) {
		t.Errorf("off by %g", off)
	}
}

func TestBurgersNeverExceedsItsStartAtLowViscosity(t *testing.T) {
	system := &Burgers{Nu: 0.001, Points: 1024}
	state := make([]float64, system.Points)
	system.Begin(state, []float64{1, 0.3})
	if peak := floats.Norm(state, math.Inf(1)); !(peak > 0.8 && peak <= 1) {
		t.Errorf("the shock's height is %g", peak)
	}
}
