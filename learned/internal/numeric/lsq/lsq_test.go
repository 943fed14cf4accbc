package lsq

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func randomColumns(count, rows int) [][]float64 {
	rng, x := rand.New(rand.NewPCG(1, 2)), NewColumns(count, rows)
	for _, column := range x {
		for i := range column {
			column[i] = rng.NormFloat64()
		}
	}
	return x
}

func TestGramIsTheDotProductsOfTheColumns(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {2, 3}, {3, 6}, {7, 515}, {9, 1024}, {70, 601}} {
		x := randomColumns(size[0], size[1])
		gram := Gram(x)
		for i := range x {
			for j := range x {
				if want := floats.Dot(x[i], x[j]); math.Abs(gram.At(i, j)-want) > 1e-10 {
					t.Fatalf("%v: entry %d, %d is %v, want %v", size, i, j, gram.At(i, j), want)
				}
			}
		}
	}
}

func TestRidgePassesOverARepeatedColumn(t *testing.T) {
	x := randomColumns(4, 50)
	copy(x[1], x[0])
	floats.AddScaledTo(x[3], x[0], -2, x[2])
	if got := Ridge(Gram(x), 3, 0).RawMatrix().Data; !floats.EqualApprox(got, []float64{1, 0, -2}, 1e-12) {
		t.Errorf("the weights are %v, want 1, 0 and -2", got)
	}
}

func TestRidgeFindsExactWeightsAtAnySizeAndOnAnyCores(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {5, 9}, {24, 2}, {26, 10}, {301, 41}} {
		n, targets := size[0], size[1]
		x, want := append(randomColumns(n, 2*n+3), NewColumns(targets, 2*n+3)...), randomColumns(targets, n)
		for k, weights := range want {
			// The last column repeats the first, and so is to get no weight.
			if n > 1 {
				copy(x[n-1], x[0])
				weights[n-1] = 0
			}
			AddProduct(x[n+k], x, weights)
		}
		solve := func(cores int) *mat.Dense {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			return Ridge(Gram(x), n, 0)
		}
		got := solve(1)
		for k := range want {
			if !floats.EqualApprox(mat.Col(nil, k, got), want[k], 1e-9) {
				t.Fatalf("%v: target %d has the weights %v, want %v", size, k, mat.Col(nil, k, got), want[k])
			}
		}
		if !mat.Equal(got, solve(5)) {
			t.Errorf("%v: one core and five give different weights", size)
		}
	}
}

func TestKernelsAgreeWithPlainLoops(t *testing.T) {
	for _, rows := range []int{0, 1, 4, 15, 16, 23, 2055} {
		x, weights := randomColumns(11, rows), randomColumns(1, 10)[0]
		got, want := slices.Clone(x[10]), slices.Clone(x[10])
		AddProduct(got, x, weights)
		if plainCombine(want, weights, x, 0); !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("the products of %d rows differ", rows)
		}
		singles := make([]float32, rows)
		for i := range singles {
			singles[i], want[i] = float32(i)/4, float64(i)/4
		}
		if Widen(got, singles); !slices.Equal(got, want) {
			t.Errorf("%d numbers are widened to %v", rows, got)
		}
	}
}

func TestStepwiseDropsAColumnThatStoodInForTwo(t *testing.T) {
	x := randomColumns(12, 80)
	y := floats.AddScaledTo(make([]float64, 80), x[3], 1.25, x[7])
	floats.AddScaledTo(x[0], y, 0.2, x[0])
	subsets := Stepwise(x, y, 8)
	if !slices.Equal(subsets[1].Columns, []int{0}) {
		t.Errorf("the best single column is %v, want the stand-in", subsets[1].Columns)
	}
	if s := subsets[2]; !slices.Equal(s.Columns, []int{3, 7}) || !floats.EqualApprox(s.Weights, []float64{1, 1.25}, 1e-12) || s.Squares > 1e-24 {
		t.Errorf("the best pair is %+v, want columns 3 and 7 with weights 1 and 1.25", s)
	}
}

func TestShootingFindsADecayAndEachOfItsStarts(t *testing.T) {
	const rate, rows = 0.3, 10
	starts := []float64{1, -2, 0.5, 3, 4}
	p := Shooting{Weights: []float64{1}, Starts: NewColumns(len(starts), 1), NewSimulator: func() Simulator {
		columns := NewColumns(3, rows)
		return func(i int, weights, start []float64, emit func([][]float64)) float64 {
			for k := range rows {
				left := math.Exp(-weights[0] * float64(k))
				columns[0][k], columns[1][k] = left, -float64(k)*start[0]*left
				columns[2][k] = start[0]*left - starts[i]*math.Exp(-rate*float64(k))
			}
			if emit != nil {
				emit(columns)
			}
			return floats.Dot(columns[2], columns[2])
		}
	}}
	p.Minimise(t.Context(), 30, 1e-6)
	if got := slices.Concat(p.Starts...); math.Abs(p.Weights[0]-rate) > 1e-10 || !floats.EqualApprox(got, starts, 1e-10) {
		t.Errorf("found a rate of %v from %v, want %v from %v", p.Weights[0], got, rate, starts)
	}
}

func BenchmarkGram(b *testing.B) {
	x := randomColumns(300, 4096)
	for b.Loop() {
		Gram(x)
	}
}

func BenchmarkRidge(b *testing.B) {
	gram := Gram(randomColumns(520, 1024))
	for b.Loop() {
		Ridge(gram, 400, 1e-8)
	}
}
