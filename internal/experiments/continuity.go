package experiments

import (
	"context"
	"fmt"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
)

// The measures of a cell of circular motion, beside encoderScores: a latent path through time.
const pathTimes, firstCode, secondCode = "times", "z0", "z1"

// circlers are the autoencoders that learn circular motion.
var circlers = []struct{ encoder, label string }{{"cnn", "Plain autoencoder"}, {"flat-cpae", "CpAE as published"}}

const filterCell = "filter-sizes"

func continuityCells() (cells []cell) {
	for _, c := range circlers {
		cells = append(cells, cell{c.encoder, "circular-motion", []string{"model.encoder=" + c.encoder, "model.latent=2"}, measureCircle})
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
	run, twin, code := test.Runs[0], model.NewTwin(), make([]float64, model.Info().Code)
	m[pathTimes] = numbers(run.Times)
	for frame, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
		if err == nil {
			err = twin.EmbedFrame(code, frame)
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
		Note: "A disc circles on a 48×48 frame, and each autoencoder has a code of 2. Continuity is the largest step of a latent path " +
			"over its median step, as `doppel eval` reports it: 1 for a circle run at an even pace.",
		Columns: []string{"reconstruction error", "continuity", fmt.Sprint("VPT at ε = ", score.ClipEpsilon)}, format: "%.3g",
	}
	var charts []plots.Chart
	for _, c := range circlers {
		scores := r.of(c.encoder, encoderScores)
		table.Rows = append(table.Rows, Row{Label: c.label, Ours: []Number{scores[0], scores[1], r.headlineVPT(c.encoder)}})
		path := r.series("", c.encoder, firstCode, secondCode)
		points := path
		path.Colour, points.Colour, points.Style = grey, plots.Colour(0), plots.Points
		charts = append(charts,
			plots.Chart{Title: c.label, XLabel: firstCode, YLabel: secondCode, Series: []plots.Series{path, points}},
			plots.Chart{Title: c.label, XLabel: "time (s)", YLabel: "code", Series: []plots.Series{
				r.series(firstCode, c.encoder, pathTimes, firstCode), r.series(secondCode, c.encoder, pathTimes, secondCode),
			}})
	}
	report.Tables = append(report.Tables, table)
	return r.draw(report, "circle", "The latent path of one turn of the disc. Each point is a frame.", 2, charts...)
}
