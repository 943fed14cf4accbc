package sim

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
)

// ArmPoints samples the elbow (x1, x2) and the hand (x3, x4) of a planar arm of two links, whose
// angles are measured from the x axis. The points lie on a torus in R⁴.
type ArmPoints struct {
	Lengths []float64 `toml:"lengths"`
	// Noise is the standard deviation of the Gaussian noise on each coordinate.
	Noise float64 `toml:"noise"`
}

func (a *ArmPoints) Check() error {
	return cmp.Or(positive.checkList("lengths", a.Lengths, 2, "link"), notNegative.check("noise", a.Noise))
}

func (a *ArmPoints) Columns() []Variable { return numbered(Variable{Name: "x", Unit: "m"}, 4) }
func (a *ArmPoints) Starts() []Variable  { return twoAngles("theta") }

func (a *ArmPoints) Sample(point, start []float64, random *rand.Rand) {
	sin1, cos1 := math.Sincos(start[0])
	sin2, cos2 := math.Sincos(start[1])
	point[0], point[1] = a.Lengths[0]*cos1, a.Lengths[0]*sin1
	point[2], point[3] = point[0]+a.Lengths[1]*cos2, point[1]+a.Lengths[1]*sin2
	addNoise(point, a.Noise, random)
}

// KleinPoints samples two points, (x1, x2) and (x3, x4), that together lie on a Klein bottle:
//
//	x = ((A + B cos u₂) cos u₁, (A + B cos u₂) sin u₁, B sin u₂ cos(u₁/2), B sin u₂ sin(u₁/2))
type KleinPoints struct {
	A float64 `toml:"a"`
	B float64 `toml:"b"`
	// Noise is the standard deviation of the Gaussian noise on each coordinate.
	Noise float64 `toml:"noise"`
}

func (k *KleinPoints) Check() error {
	if err := cmp.Or(positive.check("a", k.A), positive.check("b", k.B), notNegative.check("noise", k.Noise)); err != nil {
		return err
	}
	if k.A <= k.B {
		return fmt.Errorf("a is %v: give more than b, %v, or the bottle meets itself", k.A, k.B)
	}
	return nil
}

func (k *KleinPoints) Columns() []Variable { return numbered(Variable{Name: "x", Unit: "m"}, 4) }
func (k *KleinPoints) Starts() []Variable  { return twoAngles("u") }

func (k *KleinPoints) Sample(point, start []float64, random *rand.Rand) {
	radius, height := k.A+k.B*math.Cos(start[1]), k.B*math.Sin(start[1])
	point[0], point[1] = radius*math.Cos(start[0]), radius*math.Sin(start[0])
	point[2], point[3] = height*math.Cos(start[0]/2), height*math.Sin(start[0]/2)
	addNoise(point, k.Noise, random)
}

func twoAngles(name string) []Variable {
	return numbered(Variable{Name: name, Unit: "rad", Angle: true}, 2)
}

func addNoise(point []float64, deviation float64, random *rand.Rand) {
	for i := range point {
		point[i] += deviation * random.NormFloat64()
	}
}
