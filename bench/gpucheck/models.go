package main

import (
	"context"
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
}

func ofFrames(name string, sets ...string) model {
	return model{name: name, scenario: "arm", sets: append(sets, "render.size=16", "render.widths=[2, 2]", "runs.count=9", "runs.frames=12", "model.width=16")}
}

func ofStates(name string, sets ...string) model {
	return model{name: name, scenario: "driven-pendulum", sets: append(sets, "runs.count=9", "runs.frames=16", "model.width=16")}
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

// models has every encoder that has gradients, every kind of dynamics and every projection. Each names
// its dynamics where a contest would otherwise choose, since that may end before any gradient is taken.
var models = []model{
	// Only an even number of keypoints can be the ends of a linkage's bars.
	ofFrames("CpAE with a linkage", "model.keypoints=2", "model.dynamics=second-order"),
	ofFrames("CpAE with no linkage", "model.keypoints=3", "model.dynamics=second-order"),
	ofFrames("VAE of frames, on a torus", "model.encoder=vae", "model.manifold=torus", "model.keypoints=3"),
	ofFrames("flat CpAE", "model.encoder=flat-cpae", "model.channels=[4, 4, 4]", "model.latent=2", "model.volume_penalty=1"),
	ofFrames("CNN, hybrid scheme", "model.encoder=cnn", "model.dynamics=hybrid", "model.channels=[4, 4, 4]", "model.latent=2", "model.period=2"),

	ofStates("plant with an input", "model.dynamics=plant"),
	ofStates("plant with a hidden state", "model.dynamics=plant").with(hideTheAngle),
	ofStates("second-order dynamics", "model.dynamics=second-order"),
	ofStates("neural ODE", "model.dynamics=neural-ode"),
	ofStates("HNN", "model.dynamics=hnn"),
	ofStates("SympNet", "model.dynamics=sympnet"),

	ofField("VAE with decay", "model.learn_variances=true"),
	ofField("linear VAE, linear dynamics", "model.encoder=linear-vae", "model.dynamics=linear", "model.decay=0"),
	ofPoints("VAE on a torus", "arm-points"),
	ofPoints("VAE on a sphere", "arm-points", "model.manifold=sphere", "model.layers=[16]", "model.activation=relu"),
	ofPoints("VAE on a Klein bottle", "klein-points"),
	ofPoints("VAE on a point cloud", "arm-points", "model.manifold=circle").with(onAnEllipse),
}

// hideTheAngle leaves a pendulum only its rate.
func hideTheAngle(_ *train.Model, data *dataset.Split) {
	for _, set := range []*dataset.Set{&data.Train, &data.Validation} {
		set.Outputs, set.Runs = []dataset.Column{{Name: "rate"}}, slices.Clone(set.Runs)
		for i, run := range set.Runs {
			rates := dataset.Table{Columns: 1}
			for row := range run.Len() {
				rates.Values = append(rates.Values, run.Outputs.Row(row)[1])
			}
			set.Runs[i].Outputs = rates
		}
	}
}

func onAnEllipse(m *train.Model, _ *dataset.Split) {
	const points = 200
	m.Manifold = "cloud"
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / points)
		m.CloudPoints = append(m.CloudPoints, []float64{2 * cos, sin})
	}
}

// compare runs the model's tasks on a GoMLX backend and on the CPU.
func (m model) compare(ctx context.Context, backend string) ([]train.Comparison, error) {
	s, err := scenario.Load(m.scenario, m.sets)
	if err != nil {
		return nil, err
	}
	data, err := s.Split()
	if err != nil {
		return nil, err
	}
	if m.adapt != nil {
		m.adapt(&s.Model, &data)
	}
	return train.Compare(ctx, backend, data, s.Model)
}

func agrees(c train.Comparison) bool { return c.Loss <= tolerance && c.Gradient <= tolerance }
