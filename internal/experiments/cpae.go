package experiments

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
)

// clipSystem is one of the four systems of Zhu, Pan and Li.
type clipSystem struct {
	scenario, title string
	// latent is the length of a flat code of one frame, and dimension that of the true state.
	latent, dimension int
	// published has the paper's VPT, its deviation and VPF, by method.
	published map[string][3]Number
}

// ablatedSystem is the one on which parts of the default are left out.
const ablatedSystem = "double-pendulum"

var clipSystems = []clipSystem{
	{"damped-pendulum", "Damped pendulum", 2, 2, map[string][3]Number{
		"flat-cpae": {99.2, 8.5, 99.2}, "hybrid": {95.4, 15.0, 88.3}, "neural-ode": {50.7, 31.2, 23.3},
	}},
	{"elastic-pendulum", "Elastic pendulum", 6, 6, map[string][3]Number{
		"flat-cpae": {72.1, 27.2, 36.7}, "hybrid": {49.5, 24.2, 10.0}, "neural-ode": {30.6, 18.5, 1.7},
	}},
	{ablatedSystem, "Double pendulum", 6, 4, map[string][3]Number{
		"flat-cpae": {69.1, 31.5, 40.0}, "hybrid": {46.8, 21.4, 4.6}, "neural-ode": {24.3, 13.8, 0},
		"hnn": {11.0, 4.2, 0}, "sympnet": {15.1, 12.8, 0},
	}},
	{"swing-stick", "Swing stick", 6, 4, map[string][3]Number{
		"flat-cpae": {57.4, 20.4, 11.1}, "hybrid": {13.7, 5.1, 0}, "neural-ode": {14.4, 7.5, 0},
		"hnn": {24.1, 14.5, 0}, "sympnet": {14.8, 12.2, 0},
	}},
}

// clipMethod is a way to learn a system from clips.
type clipMethod struct {
	name, label string
	// autoencoder names the flat autoencoder that it trains, which methods may share. It is empty for ours.
	autoencoder string
	sets        []string
}

const hybridMethod = "hybrid"

var (
	defaultMethod = clipMethod{name: "default", label: "Our default"}
	rivalMethods  = []clipMethod{
		{"flat-cpae", "CpAE as published", "flat-cpae", []string{"model.encoder=flat-cpae"}},
		{hybridMethod, "Hybrid scheme", hybridMethod, []string{"model.encoder=cnn", "model.dynamics=hybrid"}},
		{"neural-ode", "AE + neural ODE", "cnn", []string{"model.encoder=cnn", "model.dynamics=neural-ode"}},
		{"hnn", "AE + HNN", "cnn", []string{"model.encoder=cnn", "model.dynamics=hnn"}},
		{"sympnet", "AE + SympNet", "cnn", []string{"model.encoder=cnn", "model.dynamics=sympnet"}},
	}
	ablations = []clipMethod{
		{"no-keypoints", "Ours without keypoints", "steady", []string{
			"model.encoder=flat-cpae", "model.volume_penalty=0", "model.jitter_penalty=0.2", "model.dynamics=second-order",
		}},
		{"no-j", "Ours without J", "", []string{"model.filter_penalty=0"}},
		{"no-jitter", "Ours without the temporal penalty", "", []string{"model.jitter_penalty=0"}},
	}
	clipMethods = append([]clipMethod{defaultMethod}, rivalMethods...)
)

// cellOf is the name of the system's cell for a method.
func (s clipSystem) cellOf(m clipMethod) string { return s.scenario + "-" + m.name }

// cpaeCells go method by method, so that an autoencoder is finished before the cells that share it begin.
func cpaeCells() (cells []cell) {
	for _, m := range slices.Concat(rivalMethods, ablations, []clipMethod{defaultMethod}) {
		ablation := slices.ContainsFunc(ablations, func(a clipMethod) bool { return a.name == m.name })
		for _, s := range clipSystems {
			if !ablation || s.scenario == ablatedSystem {
				cells = append(cells, s.cell(m))
			}
		}
	}
	return cells
}

func (s clipSystem) cell(m clipMethod) cell {
	sets := slices.Clone(m.sets)
	if m.name == hybridMethod {
		sets = append(sets, fmt.Sprint("model.bottleneck=", s.dimension))
	} else if m.autoencoder != "" {
		sets = append(sets, fmt.Sprint("model.latent=", s.latent))
	}
	return cell{s.cellOf(m), s.scenario, sets, func(ctx context.Context, t *trial) (measures, error) {
		if m.autoencoder != "" {
			t.Train.EncoderJournal = filepath.Join(filepath.Dir(t.stem), s.scenario+"-"+m.autoencoder+".journal")
		}
		return measureClips(ctx, t)
	}}
}

// The measures of a cell of clips. The first four are kept for each forecaster, as in "mean_vpt".
// VPT, its deviation and VPF have a figure for each of [score.ClipThresholds], and the error one for
// each of the horizons, which are in seconds.
const (
	vpt, vptDeviation, vpf, errorByHorizon = "_vpt", "_deviation", "_vpf", "_error"
	horizons                               = "horizons"
	// encoderScores are the error of frames encoded and decoded again, and the continuity of the codes.
	encoderScores = "reconstruction_and_continuity"
)

// The forecasters, by their names in a [score.Report].
const byModel, byMean, byFrozen = "model", "mean", "frozen"

var errNoClips = errors.New("this experiment needs a simulated system that is rendered")

func (t *trial) rendered() bool { return t.Simulation != nil && t.Simulation.Rendered() }

// measureClips trains a model, and forecasts each unseen clip from its first two frames.
func measureClips(ctx context.Context, t *trial) (measures, error) {
	if !t.rendered() {
		return nil, errNoClips
	}
	test, err := t.Test()
	if err != nil {
		return nil, err
	}
	model, err := t.fit(ctx)
	if err != nil {
		return nil, err
	}
	data, err := t.Split()
	if err != nil {
		return nil, err
	}
	if model, err = score.WithBaselines(ctx, model, data); err != nil {
		return nil, err
	}
	report, err := score.Evaluate(ctx, model, test, score.ClipOptions(model.Info()))
	if err != nil {
		return nil, err
	}
	m := measures{encoderScores: {*report.Reconstruction, report.Continuity}}
	for _, f := range report.Forecasters() {
		for _, v := range f.Thresholds {
			for measure, x := range map[string]float64{vpt: v.VPT, vptDeviation: v.Deviation, vpf: v.VPF} {
				m[f.Name+measure] = append(m[f.Name+measure], Number(x))
			}
		}
	}
	for _, g := range report.Growth {
		m[horizons], m[g.Name+errorByHorizon] = numbers(g.Horizon), numbers(g.MSE)
	}
	return m, model.WithNote(scenario.NoteName, t.Text()).Save(t.stem + ".doppel")
}
