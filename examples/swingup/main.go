// Swingup swings a simulated pendulum up and balances it, with a motor too weak to lift it
// directly. The controller knows no physics: it plans with a learned twin alone.
//
//	go run ./examples/swingup assets/models/driven-pendulum.doppel
package main

import (
	"fmt"
	"log"
	"math"
	"os"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/sim"
)

const (
	// maxTorque is in N·m. Holding the rod level takes 2.45.
	maxTorque = 1.5
	// tick is the seconds between decisions, and ticks is how many the example makes.
	tick, ticks = 0.04, 150
)

// rod is the true pendulum, that of the driven-pendulum scenario.
var rod = &sim.Chain{Gravity: sim.EarthGravity, Lengths: []float64{0.5}, Masses: []float64{1}, JointDamping: []float64{0.01}}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: swingup MODEL")
	}
	model, err := learned.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	err = swingUp(model, 0, func(time, tilt, torque float64) {
		fmt.Printf("%.2f s %7.3f rad from upright %6.2f N·m\n", time, tilt, torque)
	})
	if err != nil {
		log.Fatal(err)
	}
}

// swingUp runs the control loop from hanging at rest, and reports each tick.
func swingUp(model *learned.Model, seed uint64, report func(time, tilt, torque float64)) error {
	controller, err := newController(model, seed)
	if err != nil {
		return err
	}
	plant, measured := rod.NewStepper(), []float64{0, 0}
	for i := range ticks {
		torque, err := controller.decide(measured)
		if err != nil {
			return err
		}
		if err := plant.Step(measured, []float64{torque}, tick); err != nil {
			return err
		}
		report(float64(i+1)*tick, math.Remainder(measured[0]-math.Pi, 2*math.Pi), torque)
	}
	return nil
}
