package learned_test

import (
	"fmt"
	"log"
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// The examples run a mass on a spring, ẍ = −9(x − 10) + 1.5u, with outputs x and v and input u.
const spring = "testdata/spring.doppel"

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	model, err := learned.Open(spring)
	check(err)
	twin := model.NewTwin()
	check(twin.Reset([]float64{11, 0}))

	input, output := []float64{0}, make([]float64, model.Info().OutputLen)
	for range 60 {
		check(twin.Step(1.0/60, input))
	}
	check(twin.Output(output))
	fmt.Printf("after a second: x = %.3f, v = %.3f\n", output[0], output[1])
	// Output: after a second: x = 9.010, v = -0.423
}

// Saving the state lets a host try one future and then another.
func ExampleTwin_SetState() {
	model, err := learned.Open(spring)
	check(err)
	twin := model.NewTwin()
	check(twin.Reset([]float64{10, 0}))

	saved, output := make([]float64, model.Info().State), make([]float64, 2)
	check(twin.State(saved))
	for _, push := range []float64{-3, 3} {
		check(twin.SetState(saved))
		check(twin.Step(math.Pi/3, []float64{push}))
		check(twin.Output(output))
		fmt.Printf("u = %2.0f takes it to %.2f\n", push, output[0])
	}
	// Output:
	// u = -3 takes it to 9.00
	// u =  3 takes it to 11.00
}

// A twin that starts in the wrong place finds the rig that it is shown.
func ExampleTwin_Observe() {
	model, err := learned.Open(spring)
	check(err)
	twin := model.NewTwin()
	check(twin.Reset([]float64{9, 0}))

	for tick := 1.0; tick <= 50; tick++ {
		sin, cos := math.Sincos(3 * tick / 50)
		check(twin.Step(1.0/50, []float64{0}))
		check(twin.Observe([]float64{10 + cos, -3 * sin}))
	}
	output := make([]float64, 2)
	check(twin.Output(output))
	fmt.Printf("twin %.3f, rig %.3f\n", output[0], 10+math.Cos(3))
	// Output: twin 9.010, rig 9.010
}

func ExampleTwin_Linearize() {
	model, err := learned.Open(spring)
	check(err)
	twin := model.NewTwin()
	check(twin.Reset([]float64{10, 0}))

	n := model.Info().State
	a, b := make([]float64, n*n), make([]float64, n)
	check(twin.Linearize(a, b, 0.1, []float64{0}))
	fmt.Printf("A = %.3f\nB = %.3f\n", a, b)
	// Output:
	// A = [0.955 0.296 -0.296 0.955]
	// B = [0.004 0.025]
}

func ExampleTwin_Distance() {
	model, err := learned.Open(spring)
	check(err)
	twin := model.NewTwin()
	for _, x := range []float64{11, 14} {
		check(twin.Reset([]float64{x, 0}))
		fmt.Printf("x = %v is within training: %v\n", x, twin.Distance() <= 1)
	}
	// Output:
	// x = 11 is within training: true
	// x = 14 is within training: false
}

// A batch tries many inputs at once from one state.
func ExampleBatch() {
	model, err := learned.Open(spring)
	check(err)
	twin := model.NewTwin()
	check(twin.Reset([]float64{10, 0}))

	pushes, output := []float64{0, 1.5, 3}, make([]float64, 2)
	batch, err := model.NewBatch(len(pushes))
	check(err)
	check(batch.Fill(twin))
	check(batch.Step(math.Pi/3, pushes))
	for i, push := range pushes {
		check(batch.Output(i, output))
		fmt.Printf("u = %.1f takes it to %.2f\n", push, output[0])
	}
	// Output:
	// u = 0.0 takes it to 10.00
	// u = 1.5 takes it to 10.50
	// u = 3.0 takes it to 11.00
}

// A log may have uneven time stamps and gaps.
func ExampleTwin_Follow() {
	model, err := learned.Open(spring)
	check(err)
	twin, gap := model.NewTwin(), math.NaN()
	check(twin.Follow(dataset.Run{
		Times:   []float64{0, 0.07, 0.1},
		Outputs: dataset.Table{Columns: 2, Values: []float64{11, 0, 10.978, gap, gap, gap}},
		Inputs:  dataset.Table{Columns: 1, Values: []float64{0, 0, 0}},
	}))
	output := make([]float64, 2)
	check(twin.Output(output))
	fmt.Printf("x = %.3f, v = %.2f\n", output[0], output[1])
	// Output: x = 10.955, v = -0.89
}
