package main

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned"
)

func TestPendulumSwingsUpAndStays(t *testing.T) {
	model, err := learned.Open("../../assets/models/driven-pendulum.doppel")
	if err != nil {
		t.Fatal(err)
	}
	err = swingUp(model, 0, func(time, tilt, torque float64) {
		if math.Abs(torque) > maxTorque+1e-9 || time > 4 && math.Abs(tilt) > 0.1 {
			t.Fatalf("at %.2f s the rod is %.3f rad from upright, under %.2f N·m", time, tilt, torque)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestMotorCannotLiftItDirectly(t *testing.T) {
	plant, state := rod.NewStepper(), []float64{0, 0}
	for range ticks {
		if err := plant.Step(state, []float64{maxTorque}, tick); err != nil || state[0] > 2 {
			t.Fatalf("full torque takes the rod to %v rad (%v)", state[0], err)
		}
	}
}
