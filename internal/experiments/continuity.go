package experiments

import (
	"context"
	"fmt"
	"math"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
)

// The measures of a cell of circular motion, beside encoderScores: a latent path through time.
const pathTimes, firstCode, secondCode = "times", "z0", "z1"

// circlers are the autoencoders that learn circular motion.
var circlers = []clipMethod{
	{name: "cnn", label: "Plain autoencoder", sets: []string{"model.encoder=cnn", "model.latent=2"}},
	{name: "flat-cpae", label: "CpAE as published", sets: []string{"model.encoder=flat-cpae", "model.latent=2", "model.filter_size=12"}},
	defaultMethod,
}

const filterCell = "filter-sizes"

func continuityCells() (cells []cell) {
	for _, c := range circlers {
		cells = append(cells, cell{c.name, "circular-motion", c.sets, measureCircle})
	}
	return append(cells, cell{filterCell, "two-body", nil, measureFilterSizes})
}

// measureCircle scores a model of circular motion, and follows the code of one unseen clip.
func measureCircle(ctx context.Context, t *trial) (measures, error) {
	m, err := measureClips(ctx, t)
	if err != nil {
		return nil, err
	}
	model, err := t.model()
	if err != nil {
		return nil, err
	}
	test, err := t.Test()
	if err != nil {
		return nil, err
	}
	run, twin, code := test.Runs[0], model.NewTwin(), make([]float64, max(2, model.Info().Code))
	m[pathTimes] = numbers(run.Times)
	for frame, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
		if err == nil {
			err = twin.EmbedFrame(code[:model.Info().Code], frame)
		}
		if err != nil {
			return nil, err
		}
		m[firstCode], m[secondCode] = append(m[firstCode], Number(code[0])), append(m[secondCode], Number(code[1]))
	}
	return m, nil
}

func continuityReport(r *results) (*Report, error) {
	report := &Report{Title: "The continuity of latent states: the studies of Zhu, Pan and Li (2025)"}
	for _, study := range []func(*results, *Report) error{reportMovingPixel, reportFilterSizes, reportBound, reportCircle} {
		if err := study(r, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func reportCircle(r *results, report *Report) error {
	table := Table{
		Title: "Circular motion",
		Note: "A disc circles on a 48×48 frame. Continuity is the largest step of a latent path over its median step, " +
			"as `doppel eval` reports it, and turning is the angle through which one lap of the path turns, either way, in whole turns. " +
			"Both are 1 for a circle run at an even pace.",
		Columns: []string{"reconstruction error", "continuity", "turning", fmt.Sprint("VPT at ε = ", score.ClipEpsilon)}, format: "%.3g",
	}
	var charts []plots.Chart
	for _, c := range circlers {
		scores := r.of(c.name, encoderScores)
		path := r.series("", c.name, firstCode, secondCode)
		table.Rows = append(table.Rows, Row{Label: c.label, Ours: []Number{scores[0], scores[1], turning(path), r.headlineVPT(c.name)}})
		points := path
		path.Colour, points.Colour, points.Style = grey, plots.Colour(0), plots.Points
		charts = append(charts,
			plots.Chart{Title: c.label, XLabel: firstCode, YLabel: secondCode, Series: []plots.Series{path, points}},
			plots.Chart{Title: c.label, XLabel: "time (s)", YLabel: "code", Series: []plots.Series{
				r.series(firstCode, c.name, pathTimes, firstCode), r.series(secondCode, c.name, pathTimes, secondCode),
			}})
	}
	report.Tables = append(report.Tables, table)
	return r.draw(report, "circle", "The latent path of one turn of the disc. Each point is a frame.", 2, charts...)
}

// turning is the sum of the angles between a path's successive steps, in whole turns.
func turning(path plots.Series) (turns Number) {
	heading := func(i int) float64 { return math.Atan2(path.Y[i]-path.Y[i-1], path.X[i]-path.X[i-1]) / (2 * math.Pi) }
	for i := 2; i < len(path.X); i++ {
		turns += Number(math.Abs(math.Remainder(heading(i)-heading(i-1), 1)))
	}
	return turns
}
