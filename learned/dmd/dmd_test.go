package dmd

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestRecoversADrivenDampedWave(t *testing.T) {
	t.Run("small", func(t *testing.T) { recoverWave(t, 30, 40) })
	t.Run("sketched", func(t *testing.T) { recoverWave(t, 520, 520) })
}

func recoverWave(t *testing.T, pairs, width int) {
	factor := cmplx.Rect(0.9, 0.4)
	wave := func(amplitude complex128) []float64 {
		row := make([]float64, width)
		for i := range row {
			row[i] = real(amplitude * cmplx.Rect(1, 2*math.Pi*float64(i)/float64(width)))
		}
		return row
	}
	rng := rand.New(rand.NewPCG(1, 2))
	now, next, inputs := mat.NewDense(pairs, width, nil), mat.NewDense(pairs, width, nil), mat.NewDense(pairs, 1, nil)
	amplitude := 1 + 0i
	for i := range pairs {
		inputs.Set(i, 0, rng.NormFloat64())
		now.SetRow(i, wave(amplitude))
		amplitude = factor*amplitude + complex(inputs.At(i, 0), 0)
		next.SetRow(i, wave(amplitude))
	}
	snapshots, err := New(now, next, inputs)
	if err != nil || snapshots.Rank() != 2 {
		t.Fatalf("the rank is not 2, or %v", err)
	}
	model := snapshots.Fit(5)
	if !mat.EqualApprox(model.Step(now, inputs), next, 1e-12) {
		t.Error("the model does not reproduce the next snapshots")
	}
	if got := model.Eigenvalues(); len(got) != 2 || cmplx.Abs(got[0]-factor) > 1e-12 {
		t.Errorf("the eigenvalues are %v, want %v and its conjugate", got, factor)
	}
}
