package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

type infoCmd struct {
	Model    string `arg:"" help:"A model file or a bundled name."`
	JSON     bool   `xor:"form" help:"Print the description as JSON."`
	Scenario bool   `xor:"form" help:"Print only the scenario that made the model, to train it again."`
}

// description is what info --json prints.
type description struct {
	Encoder     string           `json:"encoder"`
	Dynamics    string           `json:"dynamics"`
	Manifold    string           `json:"manifold,omitempty"`
	TimeName    string           `json:"time_name,omitempty"`
	Outputs     []dataset.Column `json:"outputs"`
	Fields      []learned.Field  `json:"fields,omitempty"`
	Inputs      []dataset.Column `json:"inputs"`
	Frames      *frameSizes      `json:"frames,omitempty"`
	Interval    float64          `json:"interval"`
	MaxStep     float64          `json:"max_step"`
	Discrete    bool             `json:"discrete"`
	Code        int              `json:"code"`
	State       int              `json:"state"`
	Parts       []part           `json:"parts"`
	FeedThrough bool             `json:"feed_through"`
	MinHistory  int              `json:"min_history"`
	History     int              `json:"history"`
	Interrupted bool             `json:"interrupted"`
	Scenario    string           `json:"scenario,omitempty"`
	Contest     *train.Contest   `json:"contest"`
	Scores      *score.Report    `json:"scores"`
	Verdict     *score.Verdict   `json:"verdict"`
}

type part struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

type frameSizes struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Crop is left, top, right and bottom. Picture is a width and a height.
	Crop      [4]int `json:"crop"`
	Picture   [2]int `json:"picture"`
	Keypoints int    `json:"keypoints"`
	// Notes say what was undone in the training frames, and what is left out.
	Notes []string `json:"notes,omitempty"`
}

func (cmd *infoCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	d, err := describe(model)
	switch {
	case err != nil:
		return err
	case cmd.JSON:
		return c.printJSON(d)
	case cmd.Scenario && d.Scenario == "":
		return fmt.Errorf("%s carries no scenario", cmd.Model)
	case cmd.Scenario:
		_, err := io.WriteString(c.out, d.Scenario)
		return err
	}
	return d.print(c.out, rowNoun(model.Info()))
}

func describe(model *learned.Model) (description, error) {
	info := model.Info()
	scores, err := score.StoredReport(model)
	verdict, verdictErr := score.StoredVerdict(model)
	contest, contestErr := train.ContestOf(model)
	d := description{
		Encoder: info.Encoder, Dynamics: info.Dynamics, Manifold: info.Manifold, TimeName: info.TimeName,
		Outputs: append([]dataset.Column{}, info.Outputs...), Fields: info.Fields, Inputs: append([]dataset.Column{}, info.Inputs...),
		Interval: info.Interval, MaxStep: info.MaxStep, Discrete: info.Discrete,
		Code: info.Code, State: info.State, FeedThrough: info.FeedThrough, MinHistory: info.MinHistory, History: info.History,
		Interrupted: model.Note(unfinishedNote) != nil, Scenario: string(model.Note(scenarioNote)),
		Contest: contest, Scores: scores, Verdict: verdict,
	}
	for _, p := range info.Parts {
		d.Parts = append(d.Parts, part(p))
	}
	if crop := info.Crop; info.HasFrames() {
		d.Frames = &frameSizes{
			info.FrameSize.X, info.FrameSize.Y, [4]int{crop.Min.X, crop.Min.Y, crop.Max.X, crop.Max.Y},
			[2]int{info.Picture.X, info.Picture.Y}, info.Keypoints, model.Framing().Notes(),
		}
	}
	return d, errors.Join(err, verdictErr, contestErr)
}

func (d description) print(w io.Writer, noun string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(label, format string, args ...any) { fmt.Fprintf(table, label+"\t"+format+"\n", args...) }
	line("encoder", "%s", printable(d.Encoder))
	line("dynamics", "%s", printable(d.Dynamics))
	if d.Manifold != "" {
		line("manifold", "%s", printable(d.Manifold))
	}
	if f := d.Frames; f != nil {
		line("outputs", "frames of %d×%d; the part from (%d, %d) to (%d, %d) is seen at %d×%d",
			f.Width, f.Height, f.Crop[0], f.Crop[1], f.Crop[2], f.Crop[3], f.Picture[0], f.Picture[1])
		if f.Keypoints > 0 {
			line("keypoints", "%d", f.Keypoints)
		}
		for _, note := range f.Notes {
			line("training", "%s", note)
		}
	} else if len(d.Outputs) > 0 {
		line("outputs", "%s", listColumns(d.Outputs))
	}
	for _, f := range d.Fields {
		line("field", "%s, %s", printable(f.Name), sheet.ShapeText(f.Shape))
	}
	line("inputs", "%s", listColumns(d.Inputs))
	if d.FeedThrough {
		line("feed-through", "the outputs follow the present inputs at once")
	}
	line("state", "%s, of which one %s shows %d", words.Count(d.State, "number"), noun, d.Code)
	if len(d.Parts) > 1 {
		parts := make([]string, len(d.Parts))
		for i, p := range d.Parts {
			parts[i] = fmt.Sprint(printable(p.Name), " ", p.Size)
		}
		line("parts", "%s", strings.Join(parts, ", "))
	}
	if d.Interval > 0 {
		line("interval", "%.6g s between %ss", d.Interval, noun)
		if d.Discrete {
			line("step", "whole multiples of %.6g s", d.MaxStep)
		} else {
			line("step", "any, split into parts of up to %.6g s", d.MaxStep)
		}
		line("history", "at least %s, and %d for the best start", words.Count(d.MinHistory, noun), d.History)
	}
	if d.Interrupted {
		line("training", "interrupted before its end")
	}
	if v := d.Verdict; v != nil {
		if v.Passed {
			line("verdict", "passed")
		} else {
			line("verdict", "failed: %s", printable(failure(v)))
		}
		for _, warning := range v.Warnings {
			line("warning", "%s", printable(warning))
		}
	}
	if err := table.Flush(); err != nil || d.Contest == nil && d.Scores == nil {
		return err
	}
	fmt.Fprintln(w)
	if err := printContest(w, d.Contest); err != nil || d.Scores == nil {
		return err
	}
	return printReport(w, d.Scores)
}

func listColumns(columns []dataset.Column) string {
	const most = 16
	switch n := len(columns); {
	case n == 0:
		return "none"
	case n > most:
		return fmt.Sprintf("%s … %s (%d columns)", printable(columns[0].Name), printable(columns[n-1].Name), n)
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = printable(column.Name)
		switch {
		case column.RateOf != "":
			names[i] += fmt.Sprintf(" (rate of %s)", printable(column.RateOf))
		case column.Parameter:
			names[i] += " (parameter)"
		case column.Period > 0:
			names[i] += fmt.Sprintf(" (angle, %.6g a turn)", column.Period)
		}
	}
	return strings.Join(names, ", ")
}
