package experiments

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
)

func cpaeReport(r *results) (*Report, error) {
	report := &Report{Title: "Prediction from pixels: the table of Zhu, Pan and Li (2025)"}
	var growth []plots.Chart
	for _, s := range clipSystems {
		report.Tables = append(report.Tables, s.table(r))
		growth = append(growth, s.growthChart(r))
	}
	report.Tables[0].Note = "Each unseen clip is forecast from its first two frames. VPT is the percentage of a forecast before its " +
		"mean squared error first exceeds ε, ± its standard deviation over clips. VPF is the percentage of clips in which it never does. " +
		"The published ε is not known. The published double pendulum and swing stick were filmed, while ours are simulated. " +
		"The published networks are scaled down here, to about two minutes of one core each."
	ablated := Table{Title: "What each part of our default is worth", Note: "On the double pendulum.", Columns: validityColumns(), format: "%.1f"}
	for _, m := range append([]clipMethod{defaultMethod}, ablations...) {
		ablated.Rows = append(ablated.Rows, validityRow(r, m.label, clipSystem{scenario: ablatedSystem}.cellOf(m), byModel))
	}
	report.Tables = append(report.Tables, ablated, lostTable(r),
		encoderTable(r, 0, "Reconstruction", "The mean squared error of unseen frames that are encoded and decoded again.", "%.1e"),
		encoderTable(r, 1, "Continuity", "The largest step of a latent path over its median step, in the worst unseen clip.", "%.1f"))

	if err := r.draw(report, "errors", "The error of forecasts, averaged over the unseen clips.", 2, growth...); err != nil {
		return nil, err
	}
	for _, s := range clipSystems {
		if err := s.drawForecasts(r, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func validityColumns() (columns []string) {
	for _, measure := range []string{"VPT", "VPF"} {
		for _, epsilon := range score.ClipThresholds {
			columns = append(columns, fmt.Sprint(measure, " ", epsilon))
		}
	}
	return columns
}

// validityRow has the figures of validityColumns for one of a cell's forecasters.
func validityRow(r *results, label, cell, forecaster string) Row {
	unknown := slices.Repeat([]Number{Number(math.NaN())}, len(score.ClipThresholds))
	return Row{
		Label:      label,
		Ours:       slices.Concat(r.of(cell, forecaster+vpt), r.of(cell, forecaster+vpf)),
		Deviations: slices.Concat(r.of(cell, forecaster+vptDeviation), unknown),
	}
}

func (s clipSystem) table(r *results) Table {
	t := Table{Title: s.title, Note: "Columns are by ε.", Columns: append(validityColumns(), "published VPT", "published VPF"), format: "%.1f"}
	for _, m := range clipMethods {
		row := validityRow(r, m.label, s.cellOf(m), byModel)
		if p, ok := s.published[m.name]; ok {
			row.Ours, row.Deviations = append(row.Ours, p[0], p[2]), append(row.Deviations, p[1])
		}
		t.Rows = append(t.Rows, row)
	}
	t.Rows = append(t.Rows,
		validityRow(r, "Mean frame", s.cellOf(defaultMethod), byMean), validityRow(r, "Frozen frame", s.cellOf(defaultMethod), byFrozen))
	return t
}

// headlineVPT is a cell's at [score.ClipEpsilon].
func (r *results) headlineVPT(cell string) Number {
	return r.of(cell, byModel+vpt)[slices.Index(score.ClipThresholds, score.ClipEpsilon)]
}

func lostTable(r *results) Table {
	t := Table{
		Title: "The share of the horizon that is lost", Note: fmt.Sprintf("100 − VPT at ε = %v.", score.ClipEpsilon),
		Columns: []string{"our default", "the best other method", "ratio"}, format: "%.2f",
	}
	for _, s := range clipSystems {
		lost := func(m clipMethod) Number { return 100 - r.headlineVPT(s.cellOf(m)) }
		best := Number(100)
		for _, m := range rivalMethods {
			best = min(best, lost(m))
		}
		t.Rows = append(t.Rows, Row{Label: s.title, Ours: []Number{lost(defaultMethod), best, lost(defaultMethod) / best}})
	}
	return t
}

// encoderTable has one of the encoderScores, by method and system.
func encoderTable(r *results, index int, title, note, format string) Table {
	t := Table{Title: title, Note: note, format: format}
	for _, s := range clipSystems {
		t.Columns = append(t.Columns, s.title)
	}
	for _, m := range clipMethods {
		row := Row{Label: m.label}
		for _, s := range clipSystems {
			row.Ours = append(row.Ours, r.of(s.cellOf(m), encoderScores)[index])
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (s clipSystem) growthChart(r *results) plots.Chart {
	chart := plots.Chart{Title: s.title, XLabel: "horizon (s)", YLabel: "mean squared error", LogY: true}
	for _, m := range clipMethods {
		chart.Series = append(chart.Series, r.series(m.label, s.cellOf(m), horizons, byModel+errorByHorizon))
	}
	mean := r.series("Mean frame", s.cellOf(defaultMethod), horizons, byMean+errorByHorizon)
	mean.Colour = grey
	chart.Series = append(chart.Series, mean, plots.Series{
		Name: fmt.Sprint("ε = ", score.ClipEpsilon), X: mean.X, Y: slices.Repeat([]float64{score.ClipEpsilon}, len(mean.X)),
		Style: plots.Dashed, Colour: plots.Ink,
	})
	return chart
}

// drawForecasts sets each method's forecast of the first unseen clip under the truth.
func (s clipSystem) drawForecasts(r *results, report *Report) error {
	const seen, columns = 2, 7
	test, err := r.trials[s.cellOf(defaultMethod)].Test()
	if err != nil {
		return err
	}
	run := test.Runs[0]
	var shown []int
	for i := range columns {
		shown = append(shown, seen+i*(run.Len()-1-seen)/(columns-1))
	}
	shown = slices.Compact(shown)
	var headings []string
	strips := []plots.Strip{{Label: "Truth"}}
	for frame, err := range run.Frames.Read(shown) {
		if err != nil {
			return err
		}
		headings = append(headings, fmt.Sprint("frame ", shown[len(headings)]+1))
		strips[0].Pictures = append(strips[0].Pictures, &image.RGBA{Pix: slices.Clone(frame.Pix), Stride: frame.Stride, Rect: frame.Rect})
	}
	for _, m := range clipMethods {
		pictures, err := forecastFrames(r.trials[s.cellOf(m)], run, seen, shown)
		if err != nil {
			return err
		}
		strips = append(strips, plots.Strip{Label: m.label, Pictures: pictures})
	}
	return plots.SaveStrips(r.figure(report, s.scenario, s.title+": forecasts of the first unseen clip."), headings, strips...)
}

// forecastFrames draws the shown frames of a run from its first seen, for as long as the forecast is finite.
func forecastFrames(t *trial, run dataset.Run, seen int, shown []int) ([]image.Image, error) {
	model, err := t.model()
	if err != nil {
		return nil, err
	}
	rollout := score.NewRollout(model)
	if err := rollout.Start(run.Slice(0, seen)); err != nil {
		return nil, err
	}
	var pictures []image.Image
	for i := seen; i < run.Len() && rollout.AdvanceTo(run, i) == nil; i++ {
		if !slices.Contains(shown, i) {
			continue
		}
		picture := image.NewRGBA(image.Rectangle{Max: run.Frames.Size()})
		if rollout.OutputFrame(picture) != nil {
			break
		}
		pictures = append(pictures, picture)
	}
	return pictures, nil
}
