package manifold

import (
	"math"
	"math/rand/v2"
	"testing"
)

func mapRows(points [][]float64, f func(z []float64) []float64) (rows [][]float64) {
	for _, z := range points {
		rows = append(rows, f(z))
	}
	return rows
}

func arm(z []float64) []float64 { return []float64{z[0], z[1], z[0] + z[2]/2, z[1] + z[3]/2} }

func TestAlignWindsAsTheDataDoes(t *testing.T) {
	for name, c := range map[string]struct {
		m     Manifold
		noise float64
		bend  func(z []float64) []float64
	}{
		"arm":   {torus, 0.075, arm},
		"klein": {bottle, 0.075, func(z []float64) []float64 { return []float64{z[2] + z[0]/3, z[1], -z[3], z[0]} }},
		"doughnut": {torus, 0.02, func(z []float64) []float64 {
			return []float64{(2 + z[2]) * z[0], (2 + z[2]) * z[1], z[3]}
		}},
		"trefoil": {Sphere(1), 0, func(z []float64) []float64 {
			a := math.Atan2(z[1], z[0])
			return []float64{math.Sin(a) + 2*math.Sin(2*a), math.Cos(a) - 2*math.Cos(2*a), math.Sin(3 * a)}
		}},
		"bent sphere": {Sphere(2), 0.01, func(z []float64) []float64 { return []float64{z[0], z[1] + z[0]*z[0], z[2]} }},
	} {
		rng := rand.New(rand.NewPCG(2, 8))
		rows := mapRows(samples(c.m, 3000, c.noise, rng), c.bend)
		rows = pick(rows, Landmarks(rows, 1000))
		distortion := Distortion(rows, Align(c.m, rows, rng))
		if !(distortion < Torn) {
			t.Errorf("%s: distortion is %g", name, distortion)
		}
	}
}

func TestDistortionFindsTearsAndFolds(t *testing.T) {
	points := samples(torus, 3000, 0, rand.New(rand.NewPCG(9, 10)))
	points = pick(points, Landmarks(mapRows(points, arm), 1000))
	wind := func(turns float64) [][]float64 {
		return mapRows(points, func(z []float64) []float64 {
			sin, cos := math.Sincos(turns * math.Atan2(z[3], z[2]))
			return []float64{z[0], z[1], cos, sin}
		})
	}
	for turns, torn := range map[float64]bool{1: false, -1: false, 0: true, 0.6: true, 2: true} {
		distortion := Distortion(mapRows(points, arm), wind(turns))
		if distortion > Torn != torn {
			t.Errorf("%g turns have distortion %g", turns, distortion)
		}
	}
}
