package baseline

import (
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/dmd"
	"github.com/doppel/doppel/sim"
)

// Snapshots are what DMD and POD learn from: the pairs (u(t), u(t + Interval)) for every α of the
// test and t = 0, 0.05, …, 0.75.
func Snapshots(system *sim.Burgers) (*dmd.Snapshots, error) {
	const perInterval = 5
	const starts = (Steps-1)*perInterval + 1
	all := mat.NewDense((starts+perInterval)*Alphas, system.Points, nil)
	from := func(start, count int) *mat.Dense {
		return all.Slice(start*Alphas, (start+count)*Alphas, 0, system.Points).(*mat.Dense)
	}
	for i := range starts + perInterval {
		from(i, 1).Copy(Solution(system, float64(i)*Interval/perInterval))
	}
	return dmd.New(from(0, starts), from(perInterval, starts), nil)
}

// DMD forecasts by exact dynamic mode decomposition of the given rank.
func DMD(snapshots *dmd.Snapshots, rank int) Forecaster {
	model := snapshots.Fit(rank)
	return repeat(func(fields *mat.Dense) *mat.Dense { return model.Step(fields, nil) })
}
