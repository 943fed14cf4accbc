package main

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/doppel/doppel/sim"
)

func TestTwinSwingsLikeThePendulum(t *testing.T) {
	var printed bytes.Buffer
	if err := swing(&printed, "../../assets/models/driven-pendulum.doppel"); err != nil {
		t.Fatal(err)
	}
	rod := &sim.Chain{Gravity: sim.EarthGravity, Lengths: []float64{0.5}, Masses: []float64{1}, JointDamping: []float64{0.01}}
	stepper, truth := rod.NewStepper(), []float64{0.5, 0}
	for range 60 {
		var time, angle float64
		if _, err := fmt.Fscanf(&printed, "%f s %f rad\n", &time, &angle); err != nil {
			t.Fatal(err)
		}
		if err := stepper.Step(truth, nil, 1.0/60); err != nil || math.Abs(angle-truth[0]) > 0.02 {
			t.Fatalf("at %v s the twin is at %v and the pendulum at %v (%v)", time, angle, truth[0], err)
		}
	}
}
