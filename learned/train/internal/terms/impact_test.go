package terms

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

const gravity, floor, kept = 9.81, 0.4, 0.75

// dropped is the height and speed of a ball, a time after it was let go so far above the floor.
func dropped(top, t float64) []float64 {
	speed := math.Sqrt(2 * gravity * top)
	for t += speed / gravity; speed > 1e-9; speed *= kept {
		if t < 2*speed/gravity {
			return []float64{floor + speed*t - gravity*t*t/2, speed - gravity*t}
		}
		t -= 2 * speed / gravity
	}
	return []float64{floor, 0}
}

// drop logs so many of a ball's columns.
func drop(top float64, rows, columns int) dataset.Run {
	return recipetest.Logged(rows, 0, recipetest.AtRate(50), func(t float64) []float64 { return dropped(top, t)[:columns] })
}

// wantWalls checks the place and the restitution of each wall.
func wantWalls(t *testing.T, e *recipe.Entry, places, restitutions []float64, tolerance float64) {
	t.Helper()
	d := e.Dynamics
	if second, ok := d.(secondOrder); ok {
		d = second.Dynamics
	}
	box, ok := d.(boxed)
	if !ok || len(box.walls[0].sides) != len(places) {
		t.Fatalf("got %s, want %d walls", e.Detail, len(places))
	}
	b := box.walls[0]
	for i, place := range places {
		recipetest.WantNear(t, "a wall's place", e.Header.Outputs[b.position].FromTape(b.places.Values[i]), place, tolerance)
		recipetest.WantNear(t, "its restitution", float64(b.restitutions.Values[i]), restitutions[i], tolerance)
	}
}

func TestABallBouncesAtAnyStepAndComesToRest(t *testing.T) {
	e := fitted(t, "height speed", "", drop(1, 200, 2), drop(2, 200, 2), drop(1.4, 200, 2))
	wantTerms(t, e, map[string]float64{"height: speed": 1, "speed:": -gravity}, 1e-4)
	wantWalls(t, e, []float64{floor}, []float64{kept}, 1e-4)

	// The last bounces of this drop, which ends at 4.12 s, are many to a step.
	const top = 1.7
	for _, time := range []float64{2, 4.1} {
		for _, steps := range []int{1, 7, 333, 20_000} {
			got, want := recipetest.CarriedOn(t, e.Built, drop(top, 1, 2), steps, time/float64(steps)), dropped(top, time)
			what := fmt.Sprintf("after %g s in %d steps, the ", time, steps)
			recipetest.WantNear(t, what+"height", got[0], want[0], 2e-3)
			recipetest.WantNear(t, what+"speed", got[1], want[1], 0.05)
		}
	}
	rest := recipetest.CarriedOn(t, e.Built, drop(top, 1, 2), 1, 5)
	recipetest.WantNear(t, "the height at rest", rest[0], floor, 1e-4)
	recipetest.WantNear(t, "the speed at rest", rest[1], 0, 1e-6)
	if later := recipetest.CarriedOn(t, e.Built, drop(top, 1, 2), 10_001, 0.013); !slices.Equal(later, rest) {
		t.Errorf("the ball moved from %v to %v while at rest", rest, later)
	}
}

func TestABallIsLearnedFromItsHeightAlone(t *testing.T) {
	e := fitted(t, "height", "", drop(1, 200, 1), drop(2, 200, 1), drop(1.4, 200, 1))
	wantWalls(t, e, []float64{floor}, []float64{kept}, 1e-3)
	// The first impact is between rows 29 and 30.
	for _, rows := range []int{2, 35} {
		got := recipetest.CarriedOn(t, e.Built, drop(1.7, rows, 1), 101-rows, 0.02)
		recipetest.WantNear(t, fmt.Sprintf("the height at 2 s, from %d rows", rows), got[0], dropped(1.7, 2)[0], 5e-3)
	}
}

func TestADrivenSpringBetweenTwoStopsIsLearnedThroughNoise(t *testing.T) {
	const low, high, parts = -0.3, 0.5, 200
	rng := rand.New(rand.NewPCG(1, 2))
	var x, v, force float64
	run := recipetest.Logged(2000, 1, recipetest.AtRate(50), func(float64) []float64 {
		if rng.IntN(20) == 0 {
			force = 28*rng.Float64() - 14
		}
		row := []float64{x + 0.002*rng.NormFloat64(), v + 0.01*rng.NormFloat64(), force}
		for range parts {
			h, a := 0.02/parts, force-12*x-0.8*v
			// The lower stop springs back, and the upper one is dead.
			if x, v = x+h*v+h*h*a/2, v+h*a; x < low {
				x, v = low, max(v, -0.6*v)
			} else if x > high {
				x, v = high, min(v, 0)
			}
		}
		return row
	})
	e := fitted(t, "x v", "force", run)
	wantTerms(t, e, map[string]float64{"x: v": 1, "v: x": -12, "v: v": -0.8, "v: force": 1}, 0.02)
	wantWalls(t, e, []float64{low, high}, []float64{0.6, 0}, 0.01)

	start := recipetest.Logged(1, 1, recipetest.AtRate(50), func(float64) []float64 { return []float64{high, 0, 0} })
	for force, want := range map[float64]float64{10: high, 3: 0.25, -10: low} {
		got := recipetest.CarriedOn(t, e.Built, start, 1, 30, force)
		recipetest.WantNear(t, fmt.Sprint("the place of rest under a force of ", force), got[0], want, 0.005)
		recipetest.WantNear(t, "the speed there", got[1], 0, 1e-3)
	}
}

// The first fits, on short windows, may put a restitution that is near 1 above it.
func TestAPuckKeepsItsShareOfSpeedAtEachOfTwoLivelyWalls(t *testing.T) {
	const width = 116
	for _, kept := range []float64{0.98, 1} {
		rng := rand.New(rand.NewPCG(1, 2))
		x, v := 14.0, 55.0
		run := recipetest.Logged(360, 0, recipetest.AtRate(30), func(float64) []float64 {
			row := []float64{x + 0.1*rng.NormFloat64()}
			x += v / 30
			if wall := min(max(x, 0), width); x != wall {
				x, v = wall-kept*(x-wall), -kept*v
			}
			return row
		})
		e := fitted(t, "x", "", run)
		box, ok := e.Dynamics.(secondOrder)
		if !ok {
			t.Fatalf("got %s, want a second-order flow", e.Detail)
		}
		for _, got := range box.Dynamics.(boxed).walls[0].restitutions.Values {
			if got > 1 || math.Abs(float64(got)-kept) > 0.003 {
				t.Errorf("got %s and a restitution of %v, want %v", e.Detail, got, kept)
			}
		}
	}
}

func TestASmoothSwingHasNoWalls(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	run := recipetest.Logged(600, 0, recipetest.AtRate(20), func(t float64) []float64 {
		return []float64{recipetest.RingDown(t, 1, 0)[0] + 0.02*rng.NormFloat64()}
	})
	table, err := recipe.NewTable(dataset.HoldOut(dataset.Set{Outputs: make([]dataset.Column, 1), Runs: []dataset.Run{run}}), false, 2)
	if err != nil {
		t.Fatal(err)
	}
	if w := findWalls(table.Series, hiddenRates(table.Series)); w != nil {
		t.Errorf("found walls at %v", w[0].places.Values)
	}
}
