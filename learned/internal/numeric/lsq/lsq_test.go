package lsq

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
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
	for _, size := range [][2]int{{1, 1}, {2, 3}, {7, 515}, {9, 1024}} {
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
