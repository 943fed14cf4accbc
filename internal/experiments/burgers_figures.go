package experiments

import (
	"cmp"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/baseline"
	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/sim"
)

// burgersFigures draws forecasts of one system.
type burgersFigures struct {
	system *sim.Burgers
	// models are by cell.
	models map[string]*learned.Model
}

func drawBurgers(r *results, report *Report) error {
	system, err := r.trials["vae"].burgers()
	if err != nil {
		return err
	}
	f := burgersFigures{system, map[string]*learned.Model{}}
	for _, name := range []string{"vae", "linear", "pairs", "gamma-0"} {
		if f.models[name], err = r.trials[name].model(); err != nil {
			return err
		}
	}
	for _, figure := range []struct {
		name, caption string
		columns       int
		charts        func() ([]plots.Chart, error)
	}{
		{"predictions", "Forecasts (dashed) from t = 0, over the exact solutions.", 3, f.predictions},
		{"latent", "Codes of exact solutions. Each arc runs through α at one time, and each grey line through time at one α. With γ > 0 those lines point at the origin, as decay needs.", 2, f.latent},
		{"extrapolation", "Forecasts (dashed) from starts, and to times, that training never saw.", 2, f.extrapolation},
	} {
		charts, err := figure.charts()
		if err != nil {
			return err
		}
		if err := r.draw(report, figure.name, figure.caption, figure.columns, charts...); err != nil {
			return err
		}
	}
	return nil
}

// field is the solution for α at time t, as a matrix of one row.
func (f burgersFigures) field(alpha, t float64) *mat.Dense {
	u := mat.NewDense(1, f.system.Points, nil)
	f.system.Begin(u.RawRowView(0), []float64{alpha, t})
	return u
}

// compare draws the forecasts for t = 0.25, 0.5, … over the solution from start, and titles the
// chart with the last one's error.
func (f burgersFigures) compare(title string, start *mat.Dense, forecast []*mat.Dense) (plots.Chart, error) {
	x := floats.Span(make([]float64, f.system.Points+1), 0, 1)
	chart := plots.Chart{XLabel: "x", YLabel: "u", Series: []plots.Series{{Name: "t = 0", X: x, Y: start.RawRowView(0), Colour: grey}}}
	truth, stepper := start, f.system.NewStepper()
	for step, guess := range forecast {
		truth = mat.DenseCopyOf(truth)
		if err := stepper.Step(truth.RawRowView(0), nil, baseline.Interval); err != nil {
			return chart, err
		}
		name := fmt.Sprint("t = ", float64(step+1)*baseline.Interval)
		chart.Series = append(chart.Series,
			plots.Series{Name: name, X: x, Y: truth.RawRowView(0), Colour: plots.Shade(float64(step) / float64(len(forecast)-1))},
			plots.Series{X: x, Y: guess.RawRowView(0), Style: plots.Dashed, Colour: plots.Colour(2)})
		chart.Title = fmt.Sprintf("%s: error %.2g%% at %s", title, 100*baseline.RelativeError(guess, truth), name)
	}
	return chart, nil
}

// compareModel is compare for the named cell's model.
func (f burgersFigures) compareModel(cell, title string, start *mat.Dense, steps int) (plots.Chart, error) {
	path, err := unroll(f.models[cell], start, steps)
	if err != nil {
		return plots.Chart{}, err
	}
	return f.compare(title, start, path[1:])
}

func (f burgersFigures) predictions() (charts []plots.Chart, err error) {
	dmd, err := forecastByDMD(f.system)
	if err != nil {
		return nil, err
	}
	for _, alpha := range []float64{0, 0.5, 1} {
		start, at := f.field(alpha, 0), fmt.Sprint(", α = ", alpha)
		var row [3]plots.Chart
		var errs [3]error
		row[0], errs[0] = f.compareModel("vae", "VAE"+at, start, baseline.Steps)
		row[1], errs[1] = f.compareModel("linear", "Linear VAE"+at, start, baseline.Steps)
		row[2], errs[2] = f.compare("DMD"+at, start, dmd(start))
		if err := cmp.Or(errs[:]...); err != nil {
			return nil, err
		}
		charts = append(charts, row[:]...)
	}
	return charts, nil
}

func (f burgersFigures) extrapolation() (charts []plots.Chart, err error) {
	unlike := mat.NewDense(1, f.system.Points, nil)
	unlike.Apply(func(_, i int, _ float64) float64 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(f.system.Points))
		return 0.5*sin + 0.4*cos
	}, unlike)
	for _, c := range []struct {
		title string
		start *mat.Dense
		steps int
	}{
		{"α = −0.2", f.field(-0.2, 0), baseline.Steps},
		{"α = 1.2", f.field(1.2, 0), baseline.Steps},
		{"0.5 sin 2πx + 0.4 cos 2πx", unlike, baseline.Steps},
		{"α = 0.5", f.field(0.5, 0), 2 * baseline.Steps},
	} {
		chart, err := f.compareModel("vae", c.title, c.start, c.steps)
		if err != nil {
			return nil, err
		}
		charts = append(charts, chart)
	}
	return charts, nil
}

func (f burgersFigures) latent() ([]plots.Chart, error) {
	with, err := f.arcs("γ = 0.5", f.models["pairs"])
	if err != nil {
		return nil, err
	}
	without, err := f.arcs("γ = 0", f.models["gamma-0"])
	return []plots.Chart{with, without}, err
}

// arcs draws the first and last coordinates of the codes of a grid in α and t.
func (f burgersFigures) arcs(title string, model *learned.Model) (plots.Chart, error) {
	const alphas, perInterval, alphaStride = 41, 5, 4
	const times = baseline.Steps*perInterval + 1
	x, y := mat.NewDense(times, alphas, nil), mat.NewDense(times, alphas, nil)
	twin, code := model.NewTwin(), make([]float64, model.Info().Code)
	for i := range times {
		for j := range alphas {
			if err := twin.Embed(code, f.field(float64(j)/(alphas-1), float64(i)*baseline.Interval/perInterval).RawRowView(0)); err != nil {
				return plots.Chart{}, err
			}
			x.Set(i, j, code[0])
			y.Set(i, j, code[len(code)-1])
		}
	}
	chart := plots.Chart{Title: title, XLabel: "z1", YLabel: "z2"}
	for j := 0; j < alphas; j += alphaStride {
		chart.Series = append(chart.Series, plots.Series{X: mat.Col(nil, j, x), Y: mat.Col(nil, j, y), Colour: grey})
	}
	for i := 0; i < times; i += perInterval {
		name := fmt.Sprint("t = ", float64(i/perInterval)*baseline.Interval)
		chart.Series = append(chart.Series, plots.Series{Name: name, X: x.RawRowView(i), Y: y.RawRowView(i), Colour: plots.Shade(float64(i) / (times - 1))})
	}
	chart.Series = append(chart.Series,
		plots.Series{Name: "α = 0", X: mat.Col(nil, 0, x), Y: mat.Col(nil, 0, y), Style: plots.Points, Colour: plots.Colour(2)},
		plots.Series{Name: "origin", X: []float64{0}, Y: []float64{0}, Style: plots.Points, Colour: plots.Ink})
	return chart, nil
}

// grey is for lines that give context.
var grey = color.Gray{Y: 180}
