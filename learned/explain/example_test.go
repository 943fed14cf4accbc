package explain_test

import (
	"fmt"
	"log"
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/explain"
)

// The rod is 0.5 m long, so upright it falls with 3g/2l = 29.4 rad/s² for each radian.
func ExampleModel() {
	model, err := learned.Open("../../assets/models/driven-pendulum.doppel")
	if err != nil {
		log.Fatal(err)
	}
	e, err := explain.Model(model, explain.Options{Point: map[string]float64{"theta1": math.Pi}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %v: %.1f and %.1f\n", e.Equilibria[0].Stability, e.Linear.States, e.Linear.A[1][0], e.Linear.B[1][0])
	// Output: unstable [theta1 omega1]: 29.4 and 12.0
}
