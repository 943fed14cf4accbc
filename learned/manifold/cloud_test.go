package manifold

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func circlePoints(n int) (points [][]float64) {
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		points = append(points, []float64{cos, sin})
	}
	return points
}

// kleinGrid is the n×n points of the bottle that are evenly spaced in u₁ and u₂.
func kleinGrid(n int) [][]float64 {
	points := make([][]float64, n*n)
	step := 2 * math.Pi / float64(n)
	for i := range points {
		points[i] = make([]float64, 4)
		bottle.Point(points[i], step*float64(i/n), step*float64(i%n))
	}
	return points
}

// samples are n random points of m, with Gaussian noise.
func samples(m Manifold, n int, noise float64, rng *rand.Rand) [][]float64 {
	points := make([][]float64, n)
	for i := range points {
		points[i] = make([]float64, m.Ambient())
		m.Sample(points[i], rng)
		for k := range points[i] {
			points[i][k] += noise * rng.NormFloat64()
		}
	}
	return points
}

func TestKleinCloudMatchesTheExactBottle(t *testing.T) {
	cloud, err := NewCloud(kleinGrid(200), 0)
	if err != nil {
		t.Fatal(err)
	}
	point, jacobian := worstErrors(cloud, goldenProjections(t, "klein"))
	t.Logf("golden points: point %.1e, Jacobian %.1e", point, jacobian)
	if !(point < 1e-3 && jacobian < 0.1) {
		t.Errorf("points are off by %g and Jacobians by %g", point, jacobian)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	worst := 0.0
	for i, w := range samples(Flat(4), 4000, 0, rng) {
		u1 := 2 * math.Pi * rng.Float64()
		if i%2 == 0 {
			u1 = 0.02 * rng.NormFloat64() // Across the seam.
		}
		on := make([]float64, 4)
		bottle.Point(on, u1, 2*math.Pi*rng.Float64())
		floats.AddScaledTo(w, on, 0.075, w)
		worst = max(worst, floats.Distance(project(cloud, w), project(bottle, w), 2))
	}
	t.Logf("noisy points: %.1e", worst)
	if !(worst < 1e-3) {
		t.Errorf("noisy points are off by up to %g", worst)
	}
}

func TestCloudsOfAnySampling(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var globe [][]float64 // Its poles repeat, and its rows crowd near them.
	for i := range 31 {
		sin, cos := math.Sincos(math.Pi * float64(i) / 30)
		for _, p := range circlePoints(60) {
			globe = append(globe, []float64{sin * p[0], sin * p[1], cos})
		}
	}
	for name, c := range map[string]struct {
		exact     Manifold
		points    [][]float64
		tolerance float64
	}{
		"coarse circle": {Sphere(1), circlePoints(40), 5e-3},
		"random circle": {Sphere(1), samples(Sphere(1), 300, 0, rng), 1e-3},
		"globe":         {Sphere(2), globe, 2e-3},
		"random sphere": {Sphere(2), samples(Sphere(2), 500, 0, rng), 2e-2},
		"noisy sphere":  {Sphere(2), samples(Sphere(2), 2000, 0.003, rng), 5e-2},
		"random torus":  {torus, samples(torus, 2000, 0, rng), 2e-2},
		"3-sphere":      {Sphere(3), samples(Sphere(3), 3000, 0, rng), 2e-2},
		"coarse bottle": {bottle, kleinGrid(50), 2e-2},
	} {
		cloud, err := NewCloud(c.points, 0)
		if err != nil || cloud.Dim() != c.exact.Dim() {
			t.Errorf("%s: wrong dimension, or %v", name, err)
			continue
		}
		for _, w := range samples(c.exact, 200, 0.05, rng) {
			if off := floats.Distance(project(cloud, w), project(c.exact, w), 2); !(off < c.tolerance) {
				t.Errorf("%s: %v projects %g from the exact point", name, w, off)
				break
			}
		}
	}
}

func TestBadCloudsAreRefused(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		points [][]float64
		dim    int
		want   string
	}{
		{nil, 0, "has 0 points"},
		{circlePoints(5), 0, "too sparse"},
		{kleinGrid(6), 0, "too sparse"},
		{kleinGrid(12), 0, "too sparse"},
		{samples(Sphere(2), 40, 0, rng), 0, "too sparse"},
		{samples(Flat(3), 1000, 0, rng), 0, "fills all 3 dimensions"},
		{samples(Sphere(2), 1000, 0, rng), 1, "given as 1 but looks like 2"},
		{samples(torus, 2000, 0, rng), 3, "given as 3 but looks like 2"},
		{circlePoints(100), 2, "can be from 1 to 1"},
		{[][]float64{{1}, {2}}, 0, "dimension 1"},
		{append(circlePoints(100), []float64{1, 2, 3}), 0, "point 101 of the cloud has dimension 3"},
		{append(circlePoints(100), []float64{1, math.NaN()}), 0, "point 101 of the cloud has NaN in column 2"},
	} {
		if _, err := NewCloud(c.points, c.dim); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d points give error %v, want %q", len(c.points), err, c.want)
		}
	}
}
