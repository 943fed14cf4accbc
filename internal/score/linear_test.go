package score

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

const interval = 0.01

// tabulate is a run of rows, each the outputs and then the given number of inputs.
func tabulate(rows, inputs int, row func(t float64) []float64) dataset.Run {
	var run dataset.Run
	for i := range rows {
		t := float64(i) * interval
		values := row(t)
		run.Times = append(run.Times, t)
		appendRow(&run.Outputs, values[:len(values)-inputs])
		appendRow(&run.Inputs, values[len(values)-inputs:])
	}
	return run
}

// linearRMSE fits on the runs of seeds 0 to 3, and is the first column's free-run error on that of seed 4.
func linearRMSE(t *testing.T, history int, periods []float64, runOf func(seed float64) dataset.Run) (float64, *linear) {
	t.Helper()
	search := linearSearch{
		train: []dataset.Run{runOf(0), runOf(1), runOf(2)}, validation: []dataset.Run{runOf(3)},
		periods: periods, interval: interval, oneUnit: len(periods) > WidestTable,
	}
	l, err := search.best(t.Context(), history)
	if err != nil || l == nil {
		t.Fatalf("no linear model: %v", err)
	}
	test := runOf(4)
	if l.History > history || !l.fits(len(periods), test.Inputs.Columns, interval) {
		t.Fatalf("the model is misshapen, or sees %d rows where %d are allowed", l.History, history)
	}
	var squares average
	free, row := l.start(test.Slice(0, history), test), make([]float64, len(periods))
	for i := history; i < test.Len(); i++ {
		free.forecast(row, test.Times[i])
		squares.add(math.Pow(difference(row[0], test.Outputs.Row(i)[0], periods[0]), 2))
	}
	return math.Sqrt(squares.value()), l
}

func TestLinearModelSolvesAnOscillatorFromPositionsWithGaps(t *testing.T) {
	rmse, _ := linearRMSE(t, 2, []float64{0}, func(seed float64) dataset.Run {
		run := tabulate(600, 0, func(t float64) []float64 { return []float64{1e9 * (3 + math.Exp(-0.2*t)*math.Sin(5*t+seed))} })
		run.Outputs.Values[100], run.Outputs.Values[301] = gap, gap
		return run
	})
	near(t, "RMSE over amplitude", rmse/1e9, 0, 1e-6)
}

func TestLinearModelFollowsHeldInputs(t *testing.T) {
	rmse, _ := linearRMSE(t, 1, []float64{0}, func(seed float64) dataset.Run {
		random, x := rand.New(rand.NewPCG(uint64(seed), 0)), seed
		return tabulate(400, 1, func(float64) []float64 {
			row := []float64{x, random.NormFloat64()}
			x = 0.9*x + 0.5*row[1]
			return row
		})
	})
	near(t, "RMSE", rmse, 0, 1e-6)
}

func TestLinearModelTurnsThroughAWrappedAngle(t *testing.T) {
	rmse, _ := linearRMSE(t, 1, []float64{360, 0}, func(seed float64) dataset.Run {
		rate := 100 + 70*seed
		return tabulate(500, 0, func(t float64) []float64 { return []float64{math.Mod(rate*t, 360), rate} })
	})
	near(t, "RMSE in degrees", rmse, 0, 1e-4)
}

// One step of a noisy, finely sampled signal says almost nothing of its motion.
func TestLinearModelTakesALongerStrideOnNoisyData(t *testing.T) {
	const noise = 0.02
	rmse, l := linearRMSE(t, 100, []float64{0}, func(seed float64) dataset.Run {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		return tabulate(1500, 0, func(t float64) []float64 { return []float64{math.Sin(3*t+seed) + noise*random.NormFloat64()} })
	})
	near(t, "RMSE", rmse, noise, 2*noise)
	if l.Step <= interval {
		t.Errorf("step is %v, want more than one row", l.Step)
	}
}

func TestLinearModelOfAFieldIsOfLowRank(t *testing.T) {
	const columns = 200
	rmse, l := linearRMSE(t, 1, make([]float64, columns), func(seed float64) dataset.Run {
		return tabulate(80, 0, func(t float64) []float64 {
			wave := make([]float64, columns)
			for j := range wave {
				wave[j] = (1 + seed) * math.Sin(2*math.Pi*float64(j)/columns-4*t+seed)
			}
			return wave
		})
	})
	near(t, "RMSE", rmse, 0, 1e-4)
	if rank := l.Space.rank(); rank != 2 {
		t.Errorf("a travelling wave has rank %d, want 2", rank)
	}
}
