package render

import (
	"slices"
	"testing"

	"github.com/doppel/doppel/sim"
)

func TestCurveRisesWithItsField(t *testing.T) {
	scene, err := New(&sim.Burgers{Nu: 0.1, Points: 20}, Options{Scale: 40}, nil)
	if err != nil {
		t.Fatal(err)
	}
	frame := scene.NewFrame()
	scene.Draw(frame, slices.Repeat([]float64{0.5}, 20))
	background := frame.RGBAAt(0, 0)
	for x := 5; x < 123; x++ {
		if frame.RGBAAt(x, 44) == background || frame.RGBAAt(x, 50) != background {
			t.Fatalf("in column %d the line is not 20 pixels above the middle", x)
		}
	}
}
