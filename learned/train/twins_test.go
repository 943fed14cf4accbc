package train

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/twintest"
)

// twinCase is a tiny training.
type twinCase struct {
	name  string
	set   dataset.Set
	model Model
	// parts are some that the state must have, so that the case tests what it is meant to.
	parts []string
}

// twinCases come from the tables of recipes, so that a new row is tested with no more said.
func twinCases() (cases []twinCase) {
	add := func(name string, set dataset.Set, model Model, parts ...string) {
		cases = append(cases, twinCase{name, set, model, parts})
	}
	const rows = 70
	spring, lagging := recipetest.Spring(rows), recipetest.Lagging(rows)
	for _, c := range contestants {
		switch c.round {
		case trivialRound:
			add(c.name, spring, Model{Dynamics: c.name})
		case descentRound:
			add(c.name, recipetest.Bursts(), Model{Dynamics: c.name})
		default:
			add(c.name, spring, Model{Dynamics: c.name})
			add(c.name+" of positions", recipetest.Positions(rows), Model{Dynamics: c.name})
		}
	}
	add("dead time", lagging, Model{Order: 2, Delays: []float64{0.3}, FeedThrough: new(true)}, "delays", "clock")
	add("lags", lagging, Model{Lags: 5}, "lags", "delays", "clock")

	clips := recipetest.Orbits()
	clips.Runs = clips.Runs[:7]
	tiny := Flat{Channels: []int{2, 2, 2}}
	for _, kind := range slices.Sorted(maps.Keys(dynamics.Kinds)) {
		switch {
		case dynamics.Kinds[kind].OfFrames:
			add(kind, clips, Model{Dynamics: kind, Latent: 2, Width: 8, Flat: tiny})
		case kind == dynamics.DecayKind:
			add(kind, recipetest.ShortLogs(30, 2), Model{Dynamics: kind})
		case dynamics.Kinds[kind].Network:
			add(kind, spring, Model{Dynamics: kind, Width: 8})
		default:
			add(kind, spring, Model{Dynamics: kind})
		}
	}

	// An encoder that could choose its dynamics is given the cheapest. Each of the others is tested above.
	linear := contestants[slices.IndexFunc(contestants, func(c contestant) bool { return c.round == linearRound })].name
	for _, name := range slices.Sorted(maps.Keys(encoders)) {
		if encoders[name].tables != nil && name != recipe.NoEncoder {
			add(name+" of waves", waves(), Model{Encoder: name, Latent: 2, Dynamics: dynamics.LinearKind})
		}
		switch m := (Model{Encoder: name}); {
		case encoders[name].frames == nil:
		case name == convae.CpAEName || name == convae.PlainName:
			m.Latent, m.Width, m.Flat = 2, 8, tiny
			add(name+" of frames", clips, m)
		case name == pca.Name:
			m.Latent, m.Dynamics = 2, linear
			add(name+" of frames", clips, m)
		default:
			m.Keypoints, m.Width, m.Dynamics = 1, 8, dynamics.SecondOrderKind
			add(name+" of frames", clips, m)
		}
	}
	add(linear+" of waves", waves(), Model{Dynamics: linear})
	add(linear+" of frames", clips, Model{Encoder: keypoints.Name, Keypoints: 1, Dynamics: linear})
	return cases
}

// waves are fields of 20 columns, each a damped wave that travels.
func waves() dataset.Set {
	const columns, rows = 20, 30
	random := rand.New(rand.NewPCG(1, 2))
	runs := make([][][]float64, 7)
	for r := range runs {
		size, phase := 1+random.Float64(), 7*random.Float64()
		for i := range rows {
			row := make([]float64, columns)
			for j := range row {
				row[j] = size * math.Exp(-0.01*float64(i)) * math.Sin(2*math.Pi*float64(j)/columns-0.2*float64(i)+phase)
			}
			runs[r] = append(runs[r], row)
		}
	}
	return recipetest.TableSet(0.1, runs...)
}

func (c twinCase) fit(t *testing.T) *learned.Model {
	j, err := newTraining(t.Context(), dataset.HoldOut(c.set), Model{}, Options{Effort: 0.005})
	if err != nil {
		t.Fatal(err)
	}
	// The trivial contestants can win, but a checked model cannot name them.
	j.model = c.model
	model, err := j.run()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestWhateverWinsIsAFullTwin(t *testing.T) {
	for _, c := range twinCases() {
		t.Run(c.name, func(t *testing.T) {
			model := c.fit(t)
			info := model.Info()
			want := c.model.Dynamics
			if want == "" && c.model.Channels != nil {
				// A published method keeps its own dynamics, however well a contestant does.
				want = dynamics.NeuralODEKind
			}
			if want != "" && info.Dynamics != want {
				t.Errorf("the dynamics are %q, want %q", info.Dynamics, want)
			}
			for _, name := range c.parts {
				if !slices.ContainsFunc(info.Parts, func(p learned.Part) bool { return p.Name == name }) {
					t.Errorf("the state %v has no %s", info.Parts, name)
				}
			}
			twintest.Check(t, model, c.set.Runs[0])
		})
	}
}
