package manifold

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var (
	bottle = Klein{A: 1.6, B: 1}
	torus  = Product{Sphere(1), Sphere(1)}
)

type projection struct {
	W, Z     []float64
	Jacobian [][]float64
}

func goldenProjections(t *testing.T, surface string) []projection {
	t.Helper()
	text, err := os.ReadFile("testdata/klein_projection.json")
	if err != nil {
		t.Fatal(err)
	}
	var file map[string]json.RawMessage
	var golden struct{ Points []projection }
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(file[surface], &golden); err != nil || len(golden.Points) == 0 {
		t.Fatalf("no points for %s: %v", surface, err)
	}
	return golden.Points
}

func project(m Manifold, w []float64) []float64 {
	z := make([]float64, len(w))
	m.Project(z, w)
	return z
}

// worstErrors are the largest differences of m's points and Jacobians from the golden ones.
func worstErrors(m Manifold, golden []projection) (point, jacobian float64) {
	for _, want := range golden {
		point = max(point, floats.Distance(project(m, want.W), want.Z, math.Inf(1)))
		jacobian = max(jacobian, floats.Distance(m.Jacobian(want.W).RawMatrix().Data, slices.Concat(want.Jacobian...), math.Inf(1)))
	}
	return point, jacobian
}

func TestProjectionsMeetGoldenValues(t *testing.T) {
	for name, m := range map[string]Manifold{"klein": bottle, "torus": torus, "sphere": Sphere(2)} {
		point, jacobian := worstErrors(m, goldenProjections(t, name))
		t.Logf("%s: point %.1e, Jacobian %.1e", name, point, jacobian)
		if !(point < 1e-9 && jacobian < 1e-7) {
			t.Errorf("%s: points are off by %g and Jacobians by %g", name, point, jacobian)
		}
	}
}

func TestAmbiguousPointsGiveFiniteResults(t *testing.T) {
	ring, err := NewCloud(circlePoints(100), 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		m Manifold
		w []float64
	}{
		{Sphere(2), []float64{0, 0, 0}},
		{torus, []float64{0, 0, 1, 1}},
		{bottle, []float64{0, 0, 0, 0}},
		{bottle, []float64{1.6, 0, 0, 0}},
		{ring, []float64{0, 0}},
	} {
		z := project(c.m, c.w)
		if off := floats.Distance(z, project(c.m, z), 2); !(off < 1e-3) {
			t.Errorf("%T at %v: %v is %g off the manifold", c.m, c.w, z, off)
		}
		if size := mat.Norm(c.m.Jacobian(c.w), 2); !(size < 1e7) {
			t.Errorf("%T at %v: the Jacobian has norm %g", c.m, c.w, size)
		}
	}
}

func TestParse(t *testing.T) {
	for description, want := range map[string][2]int{
		"torus": {2, 4}, "Circle * R2": {3, 4}, "sphere*klein": {4, 7}, "r10": {10, 10},
	} {
		m, err := Parse(description, nil)
		if err != nil || m.Dim() != want[0] || m.Ambient() != want[1] {
			t.Errorf("%q gives %v, %v; want sizes %v", description, m, err, want)
		}
	}
	for description, want := range map[string]string{
		"donut": `"donut" is unknown`, "R0": "unknown", "circle*": "unknown", "cloud": "needs the points", "R999": "limit",
	} {
		if _, err := Parse(description, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives error %v, want %q", description, err, want)
		}
	}
}

func TestAnglesNameTheNearestPoint(t *testing.T) {
	for _, name := range []string{"torus", "sphere", "klein"} {
		m, _ := Parse(name, nil)
		for _, want := range goldenProjections(t, name) {
			u1, u2 := m.Surface().Angles(want.W)
			z := make([]float64, m.Ambient())
			if m.Surface().Point(z, u1, u2); !floats.EqualApprox(z, want.Z, 1e-9) {
				t.Errorf("%s: angles (%g, %g) give %v, want %v", name, u1, u2, z, want.Z)
			}
		}
	}
}
