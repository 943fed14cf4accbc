package rollout

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// The laws below hold for any weights, so they are tested on random ones, with an input held.
var (
	lawMotion = dynamics.Motion{Code: 2, Inputs: 1, Pace: 1, Width: 16, Depth: 2}
	lawState  = []float32{0.3, -0.8, 0.5, 0.2}
	lawInput  = []float32{0.4}
)

func scrambled[D nets.Dynamics](build func(*rand.Rand, dynamics.Motion) D) D {
	rng := rand.New(rand.NewPCG(3, 0))
	d := build(rng, lawMotion)
	for _, w := range d.Weights() {
		*w = *nets.Normal(rng, 0.4, w.Shape...)
	}
	return d
}

// compileStep compiles a graph with the arguments of a step.
func compileStep(t *testing.T, dynamics nets.Dynamics, size int, choose func(*recipe.Model, *nets.Scope, []*graph.Node) []*graph.Node) *fit.Function {
	t.Helper()
	d := &recipe.Model{Header: format.Header{State: size}, Dynamics: dynamics, Unit: 1}
	f, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node { return choose(d, s, args) }, []int{1, size}, []int{1}, []int{1, 1})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func stepJacobian(t *testing.T, dynamics nets.Dynamics, dt float32) *mat.Dense {
	n := len(lawState)
	values := compileStep(t, dynamics, n, (*recipe.Model).Jacobian).Call(lawState, []float32{dt}, lawInput)
	return mat.NewDense(n, n, numeric.DoubleRows(&numeric.Table{Width: n * n, Floats: values})[0])
}

// after is the state after equal steps that last the given time.
func after(step *fit.Function, state []float32, time float32, steps int) []float64 {
	for range steps {
		state = slices.Clone(step.Call(state, []float32{time / float32(steps)}, lawInput))
	}
	return numeric.DoubleRows(&numeric.Table{Width: len(state), Floats: state})[0]
}

func TestHNNConservesItsHamiltonian(t *testing.T) {
	hnn := scrambled(dynamics.NewHNN)
	step := compileStep(t, hnn, len(lawState), (*recipe.Model).Step)
	path := [][]float64{after(step, lawState, 0, 0), after(step, lawState, 1, 20), after(step, lawState, 10, 200)}
	h := recipetest.MapRows(t, func(s *nets.Scope, states *graph.Node) *graph.Node {
		return hnn.Hamiltonian(s, states, graph.BroadcastToDims(s.Row(lawInput), states.Shape().Dim(0), 1))
	}, path)
	for i := 1; i < len(path); i++ {
		// A free particle would conserve it too, so the momentum must have changed.
		if pushed := floats.Distance(path[i][2:], path[0][2:], 2); pushed < 0.1 || math.Abs(h[i][0]-h[0][0]) > 1e-5 {
			t.Errorf("H went from %v to %v, while p moved by %v", h[0], h[i], pushed)
		}
	}
}

func TestSympNetIsSymplectic(t *testing.T) {
	omega := mat.NewDense(4, 4, []float64{0, 0, 1, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, -1, 0, 0})
	defect := func(d nets.Dynamics, dt float32) float64 {
		var m mat.Dense
		jacobian := stepJacobian(t, d, dt)
		m.Product(jacobian.T(), omega, jacobian)
		m.Sub(&m, omega)
		return mat.Norm(&m, math.Inf(1))
	}
	for _, dt := range []float32{0.1, 1, 2} {
		if d := defect(scrambled(dynamics.NewSympNet), dt); d > 1e-5 {
			t.Errorf("at dt = %v, JᵀΩJ is %v from Ω", dt, d)
		}
	}
	if d := defect(scrambled(dynamics.NewNeuralODE), 1); d < 0.1 {
		t.Errorf("a neural ODE is within %v of symplectic, so this test cannot tell", d)
	}
}

func TestCouplingPreservesVolume(t *testing.T) {
	if det := mat.Det(stepJacobian(t, scrambled(dynamics.NewCoupling), 1)); math.Abs(det-1) > 1e-5 {
		t.Errorf("the Jacobian's determinant is %v", det)
	}
}

func TestNeuralODEConvergesAtSecondOrder(t *testing.T) {
	step := compileStep(t, scrambled(dynamics.NewNeuralODE), len(lawState), (*recipe.Model).Step)
	exact := after(step, lawState, 1, 256)
	if order := math.Log2(floats.Distance(after(step, lawState, 1, 16), exact, 2) / floats.Distance(after(step, lawState, 1, 32), exact, 2)); math.Abs(order-2) > 0.2 {
		t.Errorf("the order is %v", order)
	}
}

func TestAGatedForceGrowsNoFasterThanTheState(t *testing.T) {
	step := compileStep(t, scrambled(func(rng *rand.Rand, m dynamics.Motion) *dynamics.SecondOrder {
		d := dynamics.NewSecondOrder(rng, m)
		d.AddGates(rng)
		return d
	}), len(lawState), (*recipe.Model).Step)
	push := func(size float32) float64 {
		return floats.Norm(after(step, []float32{size, -size, 0, 0}, 1e-9, 1)[2:], 2)
	}
	if growth := push(1e4) / push(1e3); math.Abs(growth-10) > 0.5 {
		t.Errorf("ten times as far out, the force is %v times as large", growth)
	}
}

func TestHybridRedrawsEveryStepAndProjectsEveryPeriod(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	scheme := dynamics.NewHybrid(rng, lawMotion)
	// The predictor starts as q ← q + v. Here redrawing adds 10 to a code, and projecting gives 0.
	scheme.Redraw = func(_ *nets.Scope, codes *graph.Node) *graph.Node { return graph.AddScalar(codes, 10) }
	scheme.Squeeze, scheme.Expand, scheme.Period = nets.NewMLP(rng, 4, 1), nets.NewMLP(rng, 1, 4).Silent(), 3
	step := compileStep(t, scheme, 5, (*recipe.Model).Step)
	for steps, want := range [][]float64{{1, 2, 3, 4}, {14, 16, 3, 4}, {27, 30, 3, 4}, {0, 0, 0, 0}, {10, 10, 0, 0}, {20, 20, 0, 0}, {0, 0, 0, 0}} {
		if got := after(step, []float32{1, 2, 3, 4, 0}, float32(steps), steps)[:4]; !floats.Equal(got, want) {
			t.Errorf("after %d steps the pair is %v, want %v", steps, got, want)
		}
	}
}
