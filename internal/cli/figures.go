package cli

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

const horizonLabel = "time since the forecast began (s)"

// drawEvaluation writes the figures of eval -o.
func drawEvaluation(c *console, folder string, model *learned.Model, set dataset.Set, r *score.Report, fields []*fieldFigure) error {
	info := model.Info()
	save := func(name string, columns int, charts []plots.Chart) error {
		if len(charts) == 0 {
			return nil
		}
		return plots.Save(filepath.Join(folder, name), columns, charts...)
	}
	if err := save("latent.png", 2, latentCharts(r)); err != nil {
		return err
	}
	if err := save("error.png", 1, errorCharts(r)); err != nil {
		return err
	}
	if info.HasFrames() {
		return animate(c, filepath.Join(folder, "forecast.gif"), model, set, r)
	}
	if err := drawFields(c, folder, fields, model, set, r.History); err != nil {
		return err
	}
	return save("forecast.png", len(r.Traces), forecastCharts(r, labelsOf(model), len(fields) > 0))
}

// unitsOf gives each column's unit by its name: that of the recording, or else what an angle's period shows.
func unitsOf(columns []dataset.Column) map[string]string {
	units := map[string]string{}
	for _, column := range columns {
		units[column.Name] = cmp.Or(column.Unit, map[float64]string{2 * math.Pi: "rad", 360: "deg", 1: "turns"}[column.Period])
	}
	for _, column := range columns {
		if unit := units[column.RateOf]; unit != "" && column.RateGain == 1 {
			units[column.Name] = cmp.Or(column.Unit, unit+"/s")
		}
	}
	return units
}

// labelsOf names each output with its unit, as far as that is known.
func labelsOf(model *learned.Model) []string {
	outputs := model.Info().Outputs
	units := unitsOf(outputs)
	if s, _ := storedScenario(model); s != nil && s.Simulation != nil {
		for _, variable := range s.Simulation.Columns() {
			units[variable.Name] = cmp.Or(variable.Unit, "no unit")
		}
	}
	labels := make([]string, len(outputs))
	for i, column := range outputs {
		// A name that ends in a bracket has its unit already.
		if labels[i] = column.Name; !strings.HasSuffix(column.Name, ")") && !strings.HasSuffix(column.Name, "]") {
			labels[i] += " (" + cmp.Or(units[column.Name], "as recorded") + ")"
		}
	}
	return labels
}

func titleOf(trace *score.Trace) string { return "Run " + filepath.Base(trace.Run) }

func columnOf(table dataset.Table, j int) []float64 {
	column := make([]float64, table.Len())
	for i := range column {
		column[i] = table.Row(i)[j]
	}
	return column
}

// forecastCharts has a column of charts for each traced run. Beside fields, a trace's later columns
// are their components, which have no label and are not drawn.
func forecastCharts(r *score.Report, labels []string, besideFields bool) []plots.Chart {
	var charts []plots.Chart
	if len(labels) > score.WidestTable && !besideFields {
		for _, trace := range r.Traces {
			charts = append(charts, fieldChart(trace))
		}
		return charts
	}
	for j, label := range labels {
		for _, trace := range r.Traces {
			truth, forecast := columnOf(trace.Truth, j), columnOf(trace.Forecast, j)
			chart := plots.Chart{Title: titleOf(trace), XLabel: horizonLabel, YLabel: label, Series: []plots.Series{
				{Name: "truth", X: trace.Times, Y: truth, Colour: plots.Ink},
				{Name: "forecast", X: trace.Times, Y: forecast, Colour: plots.Colour(1), Style: plots.Dashed},
			}}
			if trace.Low.Len() > 0 {
				chart.Bands = []plots.Band{{Name: bandName(r.Band), X: trace.Times, Low: columnOf(trace.Low, j), High: columnOf(trace.High, j), Colour: plots.Colour(1)}}
			}
			if r.Kind == score.Reconstruction {
				chart.XLabel, chart.YLabel = "true "+label, "reconstructed "+label
				chart.Series = []plots.Series{{X: truth, Y: forecast, Style: plots.Points}}
			}
			charts = append(charts, chart)
		}
	}
	return charts
}

// fieldChart draws a few of a field's rows as curves, with the model's dashed over them.
func fieldChart(trace *score.Trace) plots.Chart {
	chart := plots.Chart{Title: titleOf(trace) + ": truth solid, model dashed", XLabel: "column", YLabel: "value (as recorded)"}
	places := make([]float64, trace.Truth.Columns)
	for j := range places {
		places[j] = float64(j)
	}
	if trace.Low.Len() > 0 {
		chart.Title += ", band shaded"
	}
	rows := trace.Truth.Len()
	shown := min(mappedMoments, rows)
	for k := range shown {
		i := k * (rows - 1) / max(1, shown-1)
		name := fmt.Sprintf("sample %d", k+1)
		if trace.Times != nil {
			name = fmt.Sprintf("%.3g s", trace.Times[i])
		}
		chart.Series = append(chart.Series,
			plots.Series{Name: name, X: places, Y: trace.Truth.Row(i), Colour: plots.Colour(k)},
			plots.Series{X: places, Y: trace.Forecast.Row(i), Colour: plots.Colour(k), Style: plots.Dashed})
		if trace.Low.Len() > 0 {
			chart.Bands = append(chart.Bands, plots.Band{X: places, Low: trace.Low.Row(i), High: trace.High.Row(i), Colour: plots.Colour(k)})
		}
	}
	return chart
}

func errorCharts(r *score.Report) []plots.Chart {
	if len(r.Growth) == 0 {
		return nil
	}
	chart := plots.Chart{Title: "Error against horizon, over " + words.Count(r.Runs, "run"), XLabel: horizonLabel, LogY: true}
	chart.YLabel = "squared error (share of the training variance)"
	if r.Kind == score.Frames {
		chart.YLabel = "mean squared error (pixels from 0 to 1)"
	}
	// A linear model that blows up, or a stretch that happens to be exact, would flatten the rest.
	floor, ceiling := 1e-3*min(r.Epsilon, slices.Max(r.Growth[0].MSE)), 1e3*r.Epsilon
	end := 0.0
	for _, growth := range r.Growth {
		mse := slices.Clone(growth.MSE)
		for i := range mse {
			if mse[i] < floor || mse[i] > ceiling && growth.Name != r.Growth[0].Name {
				mse[i] = math.NaN()
			}
		}
		chart.Series = append(chart.Series, plots.Series{Name: growth.Name, X: growth.Horizon, Y: mse})
		end = slices.Max(growth.Horizon)
	}
	chart.Series = append(chart.Series,
		plots.Series{Name: "valid below", X: []float64{0, end}, Y: []float64{r.Epsilon, r.Epsilon}, Colour: plots.Ink, Style: plots.Dashed})
	return []plots.Chart{chart}
}

// latentCharts shows the first run's codes against each other, and against time.
func latentCharts(r *score.Report) []plots.Chart {
	if len(r.Traces) == 0 || r.Traces[0].Codes.Len() == 0 {
		return nil
	}
	trace := r.Traces[0]
	label := func(j int) string { return latentName(j) + " (latent units)" }
	chart := func(xLabel, yLabel string, xy func(codes dataset.Table) (x, y []float64)) plots.Chart {
		truth := plots.Series{Style: plots.Points}
		truth.X, truth.Y = xy(trace.Codes)
		series := []plots.Series{truth}
		if trace.Times != nil {
			forecast := plots.Series{Name: "forecast", Colour: plots.Colour(1), Style: plots.Dashed}
			forecast.X, forecast.Y = xy(trace.ForecastCodes)
			series = []plots.Series{{Name: "truth, encoded", X: truth.X, Y: truth.Y, Colour: plots.Ink}, forecast}
		}
		return plots.Chart{Title: titleOf(trace), XLabel: xLabel, YLabel: yLabel, Series: series}
	}

	var charts []plots.Chart
	shown := min(4, trace.Codes.Columns)
	for j := 0; j+1 < shown; j += 2 {
		charts = append(charts, chart(label(j), label(j+1), func(codes dataset.Table) (x, y []float64) {
			return columnOf(codes, j), columnOf(codes, j+1)
		}))
	}
	for j := 0; j < shown && trace.Times != nil; j++ {
		charts = append(charts, chart(horizonLabel, label(j), func(codes dataset.Table) (x, y []float64) {
			return trace.Times, columnOf(codes, j)
		}))
	}
	return charts
}
