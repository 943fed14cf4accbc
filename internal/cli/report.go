package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/internal/words"
)

// printReport writes scores as a table with a column for the model and one for each baseline.
func printReport(w io.Writer, r *score.Report) error {
	fmt.Fprintf(w, "%s\n\n", headingOf(r))
	t := scoreTable{tabwriter.NewWriter(w, 0, 0, 3, ' ', 0), r.Forecasters()}
	t.row("", func(f score.Forecaster) string { return f.Name })
	switch r.Kind {
	case score.Table:
		for _, name := range r.Columns {
			t.figures("RMSE "+printable(name), func(s *score.Scores) *score.Number { return new(s.RMSE[name]) })
		}
	case score.Field:
		t.figures("relative L1", func(s *score.Scores) *score.Number { return s.RelativeL1 })
		t.figures("RMSE", func(s *score.Scores) *score.Number { return s.PooledRMSE })
	case score.Frames:
		t.figures("MSE", func(s *score.Scores) *score.Number { return &s.MSE })
		if r.Model.Miss != nil {
			t.figures("miss, pixels", func(s *score.Scores) *score.Number { return s.Miss })
		}
	case score.Reconstruction:
		t.figures("relative error", func(s *score.Scores) *score.Number { return s.RelativeError })
	}
	if r.Kind != score.Reconstruction {
		t.validity(r)
	}
	if err := cmp.Or(t.Flush(), printBand(w, r)); err != nil {
		return err
	}

	var notes []string
	if r.Reconstruction != nil {
		notes = append(notes, "Reconstruction MSE: "+figure(r.Reconstruction))
	}
	if undone := r.Camera.String(); undone != "" {
		notes = append(notes, "Scored on steadied frames: "+undone)
	}
	for _, b := range r.LeftOut {
		notes = append(notes, "Left out "+b.String())
	}
	if r.Linear == nil && r.Kind == score.Table {
		notes = append(notes, "There is no linear baseline: none could be fitted, as when few rows are free of gaps.")
	}
	if r.Continuity > 0 {
		notes = append(notes, fmt.Sprintf("Largest step of the latent path: %.1f times the median step", r.Continuity))
	}
	if len(notes) == 0 {
		return nil
	}
	_, err := fmt.Fprintf(w, "\n%s\n", strings.Join(notes, "\n"))
	return err
}

func headingOf(r *score.Report) string {
	if r.Kind == score.Reconstruction {
		return fmt.Sprintf("Reconstruction of %s: %s", r.Data, words.Count(r.Rows, "sample"))
	}
	noun := "row"
	if r.Kind == score.Frames {
		noun = "frame"
	}
	return fmt.Sprintf("Free run on %s: %s of %.4g s, from %s", r.Data, words.Count(r.Runs, "run"), r.Horizon, words.Count(r.History, noun))
}

type scoreTable struct {
	*tabwriter.Writer
	forecasters []score.Forecaster
}

func (t scoreTable) row(label string, cell func(score.Forecaster) string) {
	for _, f := range t.forecasters {
		label += "\t" + cell(f)
	}
	fmt.Fprintln(t, label)
}

func (t scoreTable) figures(label string, pick func(*score.Scores) *score.Number) {
	t.row(label, func(f score.Forecaster) string { return figure(pick(f.Scores)) })
}

// validity gives the valid time and, for frames, VPT and VPF at the report's threshold and the others.
func (t scoreTable) validity(r *score.Report) {
	t.figures("valid time, s", func(s *score.Scores) *score.Number { return new(score.Number(s.Valid.Time)) })
	if r.Kind != score.Frames {
		return
	}
	shares := func(pick func(*score.Scores) score.Validity) {
		t.row(fmt.Sprintf("VPT (VPF) at ε = %.3g", pick(r.Model).Epsilon), func(f score.Forecaster) string {
			v := pick(f.Scores)
			return fmt.Sprintf("%.1f ± %.1f (%.0f)", v.VPT, v.Deviation, v.VPF)
		})
	}
	shares(func(s *score.Scores) score.Validity { return *s.Valid })
	for i, v := range r.Model.Thresholds {
		if v.Epsilon != r.Epsilon {
			shares(func(s *score.Scores) score.Validity { return s.Thresholds[i] })
		}
	}
}

func figure(n *score.Number) string {
	if n == nil || !n.Finite() {
		return "not finite"
	}
	return fmt.Sprintf("%.4g", *n)
}

// printable quotes a user's name only if it would otherwise break a line or a table.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// warnOf says what was trained on or left out, and which forecasts left what the model knows.
func warnOf(c *console, r *score.Report) {
	if r.TrainedOn > 0 {
		c.say("warning: about %.0f%% of what was scored is data that the model was trained on, so these scores flatter it", 100*r.TrainedOn)
	}
	warnOfLost(c, r.Camera)
	if n := len(r.Skipped); n > 0 {
		c.say("warning: left out %s too short to forecast, such as %s", words.Count(n, "run"), r.Skipped[0])
	}
	for _, kind := range []struct {
		valid  bool
		format string
	}{{false, "warning: %d of %s left what the model knows"}, {true, "%d of %s stayed valid beyond what the model knows"}} {
		left := slices.DeleteFunc(slices.Clone(r.Departures), func(d score.RunDeparture) bool { return d.Valid != kind.valid })
		if len(left) > 0 {
			worst := slices.MaxFunc(left, func(a, b score.RunDeparture) int { return cmp.Compare(a.Distance, b.Distance) })
			c.say(kind.format+"; that of %s leaves %s, and reaches distance %.3g, where 1 is the edge",
				len(left), words.Count(r.Runs, "forecast"), worst.Run, worst.Where, worst.Distance)
		}
	}
}

// failure says what is wrong with a model that did not pass, and what to do.
func failure(v *score.Verdict) string { return v.Fault + "; " + v.Advice }
