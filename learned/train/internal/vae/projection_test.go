package vae

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/projection"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/record/recordtest"
)

var (
	kleinBottle = manifold.Klein{A: 1.6, B: 1}
	unitTorus   = manifold.Product{manifold.Sphere(1), manifold.Sphere(1)}
)

// withJacobian maps w [B, n] to its projection, followed by the rows of its Jacobian.
func withJacobian(m manifold.Manifold) nets.Mapping {
	projection := projection.New(m)
	return func(s *nets.Scope, w *graph.Node) *graph.Node {
		parts := []*graph.Node{projection.Project(s, w)}
		for i := range m.Ambient() {
			parts = append(parts, autodiff.Gradient(graph.ReduceAllSum(nets.Columns(parts[0], i, i+1)), w)[0])
		}
		return nets.Join(parts...)
	}
}

func cloudOf(t *testing.T, points [][]float64) *manifold.Cloud {
	t.Helper()
	cloud, err := manifold.NewCloud(points, 0)
	if err != nil {
		t.Fatal(err)
	}
	return cloud
}

func TestGraphProjectionsMeetGoldenValues(t *testing.T) {
	type surface struct {
		Points []struct {
			W, Z     []float64
			Jacobian [][]float64
		}
	}
	var golden struct{ Klein, Torus, Sphere surface }
	text, err := os.ReadFile("../../../manifold/testdata/klein_projection.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &golden); err != nil {
		t.Fatal(err)
	}
	grid := make([][]float64, 200*200)
	for i := range grid {
		grid[i] = make([]float64, 4)
		kleinBottle.Point(grid[i], float64(i/200)*math.Pi/100, float64(i%200)*math.Pi/100)
	}
	for name, c := range map[string]struct {
		m               manifold.Manifold
		want            surface
		point, jacobian float64
	}{
		"klein":  {kleinBottle, golden.Klein, 1e-5, 1e-4},
		"torus":  {unitTorus, golden.Torus, 1e-6, 1e-5},
		"sphere": {manifold.Sphere(2), golden.Sphere, 1e-6, 1e-5},
		"cloud":  {cloudOf(t, grid), golden.Klein, 1e-3, 0.1},
	} {
		var rows [][]float64
		for _, p := range c.want.Points {
			rows = append(rows, p.W)
		}
		point, jacobian := 0.0, 0.0
		for i, got := range recipetest.MapRows(t, withJacobian(c.m), rows) {
			want := c.want.Points[i]
			point = max(point, floats.Distance(got[:len(want.Z)], want.Z, math.Inf(1)))
			jacobian = max(jacobian, floats.Distance(got[len(want.Z):], slices.Concat(want.Jacobian...), math.Inf(1)))
		}
		t.Logf("%s: point %.1e, Jacobian %.1e", name, point, jacobian)
		if !(point < c.point && jacobian < c.jacobian) {
			t.Errorf("%s: points are off by %g and Jacobians by %g", name, point, jacobian)
		}
	}
}

func TestGraphProjectionsMatchTheGeometry(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, m := range map[string]manifold.Manifold{
		"product":        manifold.Product{kleinBottle, manifold.Flat(2), manifold.Sphere(1)},
		"circle cloud":   cloudOf(t, recipetest.NoisySamples(manifold.Sphere(1), 300, 0, rng)),
		"3-sphere cloud": cloudOf(t, recipetest.NoisySamples(manifold.Sphere(3), 2000, 0, rng)),
	} {
		rows := recipetest.NoisySamples(m, 200, 0.1, rng)
		for i, got := range recipetest.MapRows(t, withJacobian(m), rows) {
			z := make([]float64, m.Ambient())
			m.Project(z, rows[i])
			if off := floats.Distance(got, slices.Concat(z, m.Jacobian(rows[i]).RawMatrix().Data), math.Inf(1)); !(off < 1e-3) {
				t.Errorf("%s: at %v the graph is off by %g", name, rows[i], off)
				break
			}
		}
	}
}

func TestGraphProjectionsAreFiniteWithNoUniqueNearestPoint(t *testing.T) {
	ring := cloudOf(t, recipetest.NoisySamples(manifold.Sphere(1), 300, 0, rand.New(rand.NewPCG(1, 2))))
	m := manifold.Product{kleinBottle, manifold.Sphere(2), ring}
	rows := [][]float64{make([]float64, m.Ambient()), make([]float64, m.Ambient())}
	rows[1][0] = kleinBottle.A
	for i, got := range recipetest.MapRows(t, withJacobian(m), rows) {
		z := make([]float64, m.Ambient())
		m.Project(z, got[:len(z)])
		if !(floats.Norm(got, 1) < 1e8 && floats.Distance(z, got[:len(z)], 2) < 1e-3) {
			t.Errorf("%v projects to %v", rows[i], got)
		}
	}
}

func TestProjectionTapesMatchGoMLX(t *testing.T) {
	ring := cloudOf(t, recipetest.NoisySamples(manifold.Sphere(1), 300, 0, rand.New(rand.NewPCG(1, 2))))
	projection := projection.New(manifold.Product{kleinBottle, manifold.Sphere(2), ring})
	recordtest.Match(t, func(g *graph.Graph, in []*graph.Node) []*graph.Node {
		z := projection.Project(nets.NewScope(g, nil, nil), graph.AddScalar(in[0], 1.5))
		return []*graph.Node{z, autodiff.Gradient(graph.ReduceAllSum(z), in[0])[0]}
	}, []int{7, 9})
}
