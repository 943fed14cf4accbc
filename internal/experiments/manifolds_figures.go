package experiments

import (
	"cmp"
	"fmt"
	"math"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/manifold"
)

// drawSurface shows the coordinates that the tuned model learned, beside those learned in R².
func drawSurface(r *results, report *Report, s surface) error {
	tuned := r.trials[s.name+"-tuned"]
	test, err := newPointTest(tuned)
	if err != nil {
		return err
	}
	model, err := tuned.model()
	if err != nil {
		return err
	}
	plane, err := r.trials[s.name+"-r2"].model()
	if err != nil {
		return err
	}
	m, err := manifold.Parse(model.Info().Manifold, nil)
	if err != nil || m.Surface() == nil {
		return fmt.Errorf("the figures need a torus, a sphere or a Klein bottle, and the manifold is %q", model.Info().Manifold)
	}

	var charts [6]plots.Chart
	var errs [6]error
	for angle := range 2 {
		charts[3*angle], errs[3*angle] = codeChart(test, model, angle, m.Surface().Angles, "Latent angles", "first latent angle (rad)", "second latent angle (rad)")
		charts[3*angle+1], errs[3*angle+1] = motionChart(model, m.Surface(), angle)
		charts[3*angle+2], errs[3*angle+2] = codeChart(test, plane, angle, func(z []float64) (float64, float64) { return z[0], z[1] }, "Codes in R²", "z1", "z2")
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	caption := s.title + ". Left: the codes of clean points, coloured by a true angle that training never saw. " +
		"Middle: what the decoder draws as one latent angle makes a full turn. Right: the codes in R², where the surface has to tear."
	return r.draw(report, s.name, caption, 3, charts[:]...)
}

// codeChart scatters the codes of a grid of clean points, shaded by true angle 0 or 1.
func codeChart(test pointTest, model *learned.Model, angle int, place func(code []float64) (x, y float64), title, xLabel, yLabel string) (plots.Chart, error) {
	const side, shades = 48, 6
	chart := plots.Chart{Title: fmt.Sprintf("%s, by true angle %d", title, angle+1), XLabel: xLabel, YLabel: yLabel}
	for i := range shades {
		name := fmt.Sprintf("%d–%d°", 360/shades*i, 360/shades*(i+1))
		chart.Series = append(chart.Series, plots.Series{Name: name, Style: plots.Points, Colour: plots.Colour(i)})
	}
	twin, code := model.NewTwin(), make([]float64, model.Info().Code)
	for i, point := range angleGrid(side, test.width, test.point) {
		if err := twin.Embed(code, point); err != nil {
			return chart, err
		}
		series := &chart.Series[[]int{i / side, i % side}[angle]*shades/side]
		x, y := place(code)
		series.X, series.Y = append(series.X, x), append(series.Y, y)
	}
	return chart, nil
}

// motionChart draws the two decoded points, joined to the origin as an arm, while latent angle 0 or 1
// turns and the other is held.
func motionChart(model *learned.Model, surface manifold.Surface, angle int) (plots.Chart, error) {
	const steps, armEvery, held = 96, 8, 1.0
	chart := plots.Chart{Title: fmt.Sprintf("Decoded along latent angle %d", angle+1), XLabel: "x (m)", YLabel: "y (m)"}
	first, second := plots.Series{Name: "(x1, x2)", Colour: plots.Colour(0)}, plots.Series{Name: "(x3, x4)", Colour: plots.Colour(1)}
	twin, code, x := model.NewTwin(), make([]float64, model.Info().Code), make([]float64, model.Info().OutputLen)
	for i := range steps + 1 {
		angles := []float64{held, held}
		angles[angle] = 2 * math.Pi * float64(i) / steps
		surface.Point(code, angles[0], angles[1])
		if err := cmp.Or(twin.SetState(code), twin.Output(x)); err != nil {
			return chart, err
		}
		first.X, first.Y = append(first.X, x[0]), append(first.Y, x[1])
		second.X, second.Y = append(second.X, x[2]), append(second.Y, x[3])
		if i%armEvery == 0 {
			chart.Series = append(chart.Series, plots.Series{X: []float64{0, x[0], x[2]}, Y: []float64{0, x[1], x[3]}, Colour: grey})
		}
	}
	chart.Series = append(chart.Series, first, second)
	return chart, nil
}
