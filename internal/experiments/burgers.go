package experiments

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/baseline"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/sim"
)

// The measures of a Burgers cell: its errors from t = 0.25, and for a VAE also those from t = 0.
const forecastErrors, allErrors = "forecast", "reconstruction_and_forecast"

// linearRank is that of the paper's DMD and POD.
const linearRank = 3

// The published figures are those of Table 1 of Lopez and Atzberger (2021).
var (
	publishedVAE   = []Number{4.44e-3, 5.54e-3, 6.30e-3, 7.26e-3}
	burgersMethods = []entry{
		{"VAE, 2 dimensions", "vae", publishedVAE},
		{"VAE, the paper's networks", "paper", publishedVAE},
		{"Linear VAE, 2", "linear", []Number{9.79e-2, 1.21e-1, 1.17e-1, 1.23e-1}},
		{"DMD, 3", "dmd", []Number{2.21e-1, 1.79e-1, 1.56e-1, 1.49e-1}},
		{"POD, 3", "pod", []Number{3.24e-1, 4.28e-1, 4.87e-1, 5.41e-1}},
		{"Cole-Hopf, 2", "cole-hopf-2", []Number{5.18e-1, 4.17e-1, 3.40e-1, 1.33e-1}},
		{"Cole-Hopf, 4", "cole-hopf-4", []Number{5.78e-1, 6.33e-2, 9.14e-3, 1.58e-3}},
		{"Cole-Hopf, 6", "cole-hopf-6", []Number{1.48e-1, 2.55e-3, 9.25e-5, 7.47e-6}},
	}
	gammaSweep = []entry{
		{"γ = 0", "gamma-0", []Number{1.600e-1, 6.906e-3, 1.715e-1, 3.566e-1, 5.551e-1}},
		{"γ = 0.5", "pairs", []Number{1.383e-2, 1.209e-2, 1.013e-2, 9.756e-3, 1.070e-2}},
		{"γ = 2", "gamma-2", []Number{1.337e-2, 1.303e-2, 9.202e-3, 8.878e-3, 1.118e-2}},
	}
	betaSweep = []entry{
		{"β = 0", "beta-0", []Number{1.292e-2, 1.173e-2, 1.073e-2, 1.062e-2, 1.114e-2}},
		{"β = 0.5", "beta-0.5", []Number{1.190e-2, 1.126e-2, 1.072e-2, 1.153e-2, 1.274e-2}},
		{"β = 1", "pairs", []Number{1.289e-2, 1.193e-2, 7.903e-3, 7.883e-3, 9.705e-3}},
		{"β = 4", "beta-4", []Number{1.836e-2, 1.677e-2, 8.987e-3, 8.395e-3, 8.894e-3}},
	}
)

func burgersCells() []cell {
	vae := func(name string, sets ...string) cell { return cell{name, "burgers", sets, measureBurgersVAE} }
	// The paper trains on pairs of rows. A longer horizon would hide what γ does.
	pairs := func(name string, beta, gamma float64, sets ...string) cell {
		return vae(name, append(sets, "model.horizon=1", fmt.Sprint("model.beta=", beta), fmt.Sprint("model.gamma=", gamma))...)
	}
	cells := []cell{
		pairs("paper", 1, 0.5, "model.layers=[400, 400]", "model.activation=relu"),
		vae("vae"),
		pairs("pairs", 1, 0.5), pairs("gamma-0", 1, 0), pairs("gamma-2", 1, 2),
		pairs("beta-0", 0, 0.5), pairs("beta-0.5", 0.5, 0.5), pairs("beta-4", 4, 0.5),
		pairs("linear", 1, 0.5, "model.encoder=linear-vae"),
		classical("dmd", forecastByDMD),
		classical("pod", func(system *sim.Burgers) (baseline.Forecaster, error) {
			snapshots, err := baseline.Snapshots(system)
			if err != nil {
				return nil, err
			}
			return baseline.POD(system, snapshots, linearRank), nil
		}),
	}
	for _, n := range []int{2, 4, 6} {
		cells = append(cells, classical(fmt.Sprint("cole-hopf-", n), func(system *sim.Burgers) (baseline.Forecaster, error) {
			return baseline.ColeHopf(system, n), nil
		}))
	}
	return cells
}

func forecastByDMD(system *sim.Burgers) (baseline.Forecaster, error) {
	snapshots, err := baseline.Snapshots(system)
	if err != nil {
		return nil, err
	}
	return baseline.DMD(snapshots, linearRank), nil
}

func (t *trial) burgers() (*sim.Burgers, error) {
	if system, ok := t.Simulation.System.(*sim.Burgers); ok && !t.Simulation.Rendered() {
		return system, nil
	}
	return nil, errors.New(`this experiment needs the states of a system of kind "burgers"`)
}

// classical is the cell of a baseline.
func classical(name string, build func(*sim.Burgers) (baseline.Forecaster, error)) cell {
	return cell{name: name, scenario: "burgers", measure: func(_ context.Context, t *trial) (measures, error) {
		system, err := t.burgers()
		if err != nil {
			return nil, err
		}
		forecast, err := build(system)
		if err != nil {
			return nil, err
		}
		return measures{forecastErrors: numbers(baseline.Errors(system, forecast))}, nil
	}}
}

func measureBurgersVAE(ctx context.Context, t *trial) (measures, error) {
	system, err := t.burgers()
	if err != nil {
		return nil, err
	}
	model, err := t.fit(ctx)
	if err != nil {
		return nil, err
	}
	path, err := unroll(model, baseline.Solution(system, 0), baseline.Steps)
	if err != nil {
		return nil, err
	}
	var errs []Number
	for step, fields := range path {
		errs = append(errs, Number(baseline.RelativeError(fields, baseline.Solution(system, float64(step)*baseline.Interval))))
	}
	return measures{allErrors: errs, forecastErrors: errs[1:]}, nil
}

// unroll encodes each row of start once, and decodes it after 0, 1, …, steps of the test's intervals.
func unroll(model *learned.Model, start *mat.Dense, steps int) ([]*mat.Dense, error) {
	count, points := start.Dims()
	path := make([]*mat.Dense, 1+steps)
	for step := range path {
		path[step] = mat.NewDense(count, points, nil)
	}
	twin := model.NewTwin()
	for i := range count {
		err := twin.Reset(start.RawRowView(i))
		for step := 0; step <= steps && err == nil; step++ {
			if err = twin.Output(path[step].RawRowView(i)); err == nil && step < steps {
				err = twin.Step(baseline.Interval, nil)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return path, nil
}

func burgersReport(r *results) (*Report, error) {
	const (
		metric = "Σ|error| / Σ|u| over 101 values of α. Each model reads u once, at t = 0, and then runs free."
		pairs  = "Our networks, trained on pairs of rows as in the paper. The column t = 0 is reconstruction."
		format = "%.2e"
	)
	times := []string{"t = 0", "t = 0.25", "t = 0.5", "t = 0.75", "t = 1"}
	report := &Report{Title: "Burgers' equation: Table 1 of Lopez and Atzberger (2021)", Tables: []Table{
		r.table("Methods", metric+" The paper's networks are 400-400 ReLU, here trained on pairs by our optimizer. "+
			"Cole-Hopf has poles at t = 0.25, and with 2 modes at t = 0.5, so those figures depend on the grid.",
			times[1:], format, burgersMethods, forecastErrors),
		r.table("The reconstruction regularisation γ", pairs, times, format, gammaSweep, allErrors),
		r.table("The prior's weight β", pairs, times, format, betaSweep, allErrors),
	}}
	return report, drawBurgers(r, report)
}
