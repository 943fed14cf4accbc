package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

// tolerance bounds the relative difference of a loss, and of all its gradients, from the CPU's.
// Float32 sums in another order differ by a tenth of it or less.
const tolerance = 5e-4

// model is a tiny training of one kind of model.
type model struct {
	name, scenario string
	sets           []string
	// adapt, if set, makes changes that no scenario key can.
	adapt func(*train.Model, *dataset.Split)
	// onCPU says that it has no gradient descent, and so gives a device nothing to do.
	onCPU bool
}

func ofFrames(name string, sets ...string) model {
	return model{name: name, scenario: "arm", sets: append([]string{"render.size=16", "render.widths=[2, 2]", "runs.count=9", "runs.frames=12", "model.width=16"}, sets...)}
}

func ofStates(name string, sets ...string) model {
	return model{name: name, scenario: "driven-pendulum", sets: append(sets, "runs.count=9", "runs.frames=16", "model.width=16")}
}

func ofRows(name string, sets ...string) model {
	return model{name: name, scenario: "driven-pendulum", sets: append(sets, "runs.count=9", "runs.frames=8")}
}

func ofField(name string, sets ...string) model {
	return model{name: name, scenario: "burgers", sets: append(sets, "system.points=25", "runs.count=18")}
}

func ofPoints(name, scenario string, sets ...string) model {
	return model{name: name, scenario: scenario, sets: append(sets, "runs.count=9", "runs.frames=12")}
}

func (m model) with(adapt func(*train.Model, *dataset.Split)) model {
	m.adapt = adapt
	return m
}

func (m model) staysOnCPU() model {
	m.onCPU = true
	return m
}

// models has every encoder, every kind of dynamics and every projection. Each names
// its dynamics where a contest would otherwise choose, since that may end before any gradient is taken.
var models = []model{
	// Only an even number of keypoints can be the ends of a linkage's bars.
	ofFrames("CpAE with a linkage", "model.encoder=cpae", "model.keypoints=2", "model.dynamics=second-order"),
	ofFrames("CpAE with no linkage", "model.keypoints=3", "model.dynamics=second-order"),
	ofFrames("VAE of frames, on a torus", "model.encoder=vae", "model.manifold=torus", "model.keypoints=3"),
	ofFrames("flat CpAE", "model.encoder=flat-cpae", "model.channels=[4, 4, 4]", "model.latent=2", "model.volume_penalty=1"),
	ofFrames("CNN, hybrid scheme", "model.encoder=cnn", "model.dynamics=hybrid", "model.channels=[4, 4, 4]", "model.latent=2", "model.period=2"),
	// Only pictures of over 96 pixels a side are drawn small and then enlarged.
	ofFrames("CNN with an enlarger", "model.encoder=cnn", "model.dynamics=neural-ode", "model.channels=[2, 2, 2]", "model.latent=2", "render.size=100"),
	ofFrames("network on the principal components of frames", "model.encoder=pca", "model.latent=2", "model.dynamics=second-order"),

	ofStates("plant with an input", "model.dynamics=plant"),
	ofStates("plant with a hidden state", "model.dynamics=plant").with(hideTheAngle),
	ofRows("plant with a limit", "model.dynamics=plant", "model.width=16").with(limitTheRate),
	ofStates("second-order dynamics", "model.dynamics=second-order"),
	ofStates("neural ODE", "model.dynamics=neural-ode"),
	ofStates("HNN", "model.dynamics=hnn"),
	ofStates("SympNet", "model.dynamics=sympnet"),

	ofField("VAE with decay", "model.encoder=vae", "model.dynamics=decay", "model.learn_variances=true"),
	ofField("linear VAE, linear dynamics", "model.encoder=linear-vae", "model.dynamics=linear", "model.decay=0"),
	ofPoints("VAE on a torus", "arm-points"),
	ofPoints("VAE on a sphere", "arm-points", "model.manifold=sphere", "model.layers=[16]", "model.activation=relu"),
	ofPoints("VAE on a Klein bottle", "klein-points", "model.dynamics=none"),
	ofPoints("VAE on a point cloud", "arm-points", "model.manifold=circle").with(onAnEllipse),

	ofRows("state space", "model.encoder=none", "model.dynamics=state-space", "model.order=1").staysOnCPU(),
	ofRows("terms", "model.dynamics=terms").staysOnCPU(),
	ofRows("linkage", "model.dynamics=linkage").with(showTheBob).staysOnCPU(),
	ofRows("network", "model.dynamics=network").staysOnCPU(),
	ofField("kernel on a field's principal components").with(only("field", "kernel")).staysOnCPU(),
	ofField("DMD").with(only("dmd", "")).staysOnCPU(),
}

// hideTheAngle leaves a pendulum only its rate.
func hideTheAngle(_ *train.Model, data *dataset.Split) {
	observe(data, []dataset.Column{{Name: "rate"}}, func(state []float64) []float64 { return state[1:2] })
}

// showTheBob leaves a pendulum only the place of its bob.
func showTheBob(_ *train.Model, data *dataset.Split) {
	observe(data, []dataset.Column{{Name: "x"}, {Name: "y"}}, func(state []float64) []float64 { return []float64{math.Sin(state[0]), math.Cos(state[0])} })
}

// observe replaces the outputs with a function of them.
func observe(data *dataset.Split, columns []dataset.Column, of func(state []float64) []float64) {
	for _, set := range []*dataset.Set{&data.Train, &data.Validation} {
		set.Outputs, set.Runs = columns, slices.Clone(set.Runs)
		for i, run := range set.Runs {
			seen := dataset.Table{Columns: len(columns)}
			for row := range run.Len() {
				seen.Values = append(seen.Values, of(run.Outputs.Row(row))...)
			}
			set.Runs[i].Outputs = seen
		}
	}
}

// limitTheRate saturates a pendulum's rate.
func limitTheRate(_ *train.Model, data *dataset.Split) {
	for _, run := range slices.Concat(data.Train.Runs, data.Validation.Runs) {
		for row := range run.Len() {
			run.Outputs.Row(row)[1] = min(run.Outputs.Row(row)[1], 0)
		}
	}
}

// only drops a scenario's own settings of the model.
func only(encoder, dynamics string) func(*train.Model, *dataset.Split) {
	return func(m *train.Model, _ *dataset.Split) { *m = train.Model{Encoder: encoder, Dynamics: dynamics} }
}

func onAnEllipse(m *train.Model, _ *dataset.Split) {
	const points = 200
	m.Manifold = "cloud"
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / points)
		m.CloudPoints = append(m.CloudPoints, []float64{2 * cos, sin})
	}
}

// load gives the model's settings and data.
func (m model) load() (train.Model, dataset.Split, error) {
	s, err := scenario.Load(m.scenario, m.sets)
	if err != nil {
		return train.Model{}, dataset.Split{}, err
	}
	data, err := s.Split()
	if err == nil && m.adapt != nil {
		m.adapt(&s.Model, &data)
	}
	return s.Model, data, err
}

// compare runs the model's tasks on a GoMLX backend and on the CPU.
func (m model) compare(ctx context.Context, backend string) ([]train.Comparison, error) {
	settings, data, err := m.load()
	if err != nil {
		return nil, err
	}
	comparisons, err := train.Compare(ctx, backend, data, settings)
	if err == nil && m.onCPU != (len(comparisons) == 0) {
		err = fmt.Errorf("it gave the device %d tasks, which was not expected", len(comparisons))
	}
	return comparisons, err
}

func agrees(c train.Comparison) bool { return c.Loss <= tolerance && c.Gradient <= tolerance }
