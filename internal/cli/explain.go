package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/page"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/explain"
	"github.com/doppel/doppel/learned/train"
)

type explainCmd struct {
	Model  string   `arg:"" help:"A model file or a bundled name."`
	Point  []string `placeholder:"NAME=VALUE" help:"The operating point, as values of outputs or inputs. By default it is the equilibrium nearest the data."`
	JSON   bool     `help:"Print the explanation as JSON."`
	Output string   `short:"o" placeholder:"DIR" help:"A folder for a web page with plots, and for the linear model as .json, .mat and .npz."`
}

func (cmd *explainCmd) Run(c *console) error {
	point, err := parsePoint(cmd.Point)
	if err != nil {
		return err
	}
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	e, err := unlessInterrupted(c, func() (*explain.Explanation, error) {
		return explain.Model(model, explain.Options{Point: point, Start: startOf(model).State})
	})
	if errors.Is(err, learned.ErrNoDynamics) {
		return fmt.Errorf("%s only encodes and decodes, so it has no motion to explain (see doppel info)", cmd.Model)
	} else if err != nil {
		return err
	}
	p := page.Page{Name: filepath.Base(cmd.Model), Info: model.Info(), Explanation: e, Printable: printable}
	if cmd.Output != "" {
		if err := addTraining(&p, model); err != nil {
			return err
		}
		written, err := writeExplanation(cmd.Output, cmd.Model, p)
		if err != nil {
			return err
		}
		defer c.say("wrote %s in %s", strings.Join(written, ", "), cmd.Output)
	}
	warnOfVerdict(c, cmd.Model, model)
	if cmd.JSON {
		return c.printJSON(e)
	}
	return p.WriteText(c.out)
}

// parsePoint splits each setting at its last equals sign, since a name may have one.
func parsePoint(settings []string) (map[string]float64, error) {
	point := map[string]float64{}
	for _, setting := range settings {
		at := strings.LastIndex(setting, "=")
		value, err := strconv.ParseFloat(strings.TrimSpace(setting[at+1:]), 64)
		if at < 0 || err != nil {
			return nil, fmt.Errorf("--point has %q: give NAME=NUMBER, with a decimal point, as in angle=3.14", setting)
		}
		name := strings.TrimSpace(setting[:at])
		if _, twice := point[name]; twice {
			return nil, fmt.Errorf("--point gives %q twice", name)
		}
		point[name] = value
	}
	return point, nil
}

// addTraining gives a page the model's contest, and what its training warned of.
func addTraining(p *page.Page, model *learned.Model) error {
	if v, _ := score.StoredVerdict(model); v != nil { // a model is usable without its verdict
		if !v.Passed {
			p.Warnings = []string{"This model did not pass its training: " + failure(v) + "."}
		}
		for _, warning := range v.Warnings {
			p.Warnings = append(p.Warnings, "Training warned: "+warning+".")
		}
	}
	contest, err := train.ContestOf(model)
	p.Contest, p.Verdict = standings(contest)
	return err
}
