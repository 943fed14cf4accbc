package train

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/kernel"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/linkage"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/terms"
	"github.com/doppel/doppel/learned/train/internal/twintest"
)

// twinCase is a tiny training.
type twinCase struct {
	name  string
	set   dataset.Set
	model Model
	// parts are some that the state must have, so that the case tests what it is meant to.
	parts []string
	// shows, unless it is nil, checks what no part tells of that.
	shows func(*testing.T, *learned.Model)
}

// twinCases come from the tables of recipes, so that a new row is tested with no more said.
func twinCases() (cases []twinCase) {
	add := func(name string, set dataset.Set, model Model, parts ...string) {
		cases = append(cases, twinCase{name: name, set: set, model: model, parts: parts})
	}
	const rows = 70
	spring := recipetest.Spring(rows)
	for _, c := range contestants {
		switch {
		case c.round == trivialRound:
			add(c.name, spring, Model{Dynamics: c.name})
		case c.name == linkage.Name:
			// A spring has no bars.
			pushes := recipetest.Levels(1, 2*rows, 8)
			add(c.name+" of a crane", recipetest.Crane.Log(0.4, 0.7, pushes, 5e-4), Model{Dynamics: c.name}, "rates")
			add(c.name+" of a double pendulum", recipetest.DoublePendulum.Log(0.4, 0.7, pushes, 5e-4), Model{Dynamics: c.name}, "rates")
		case c.round == descentRound:
			add(c.name, recipetest.Bursts(), Model{Dynamics: c.name})
		default:
			add(c.name, spring, Model{Dynamics: c.name})
			add(c.name+" of positions", recipetest.Positions(rows), Model{Dynamics: c.name})
		}
	}
	add("lags", recipetest.Lagging(rows), Model{Lags: 5}, "lags", "delays", "clock")
	add("hidden constant", springs(0, 5, 8, 11, 14), Model{Dynamics: terms.Name}, "rates", "constants")
	cases = append(cases,
		twinCase{
			name: "dead time", set: recipetest.Lagging(2 * rows), model: Model{Order: 2, Delays: []float64{0.3}, FeedThrough: new(true)},
			parts: []string{"delays", "clock"}, shows: followsItsLog,
		},
		twinCase{name: "dry friction", set: springs(0.15, 9), model: Model{Dynamics: terms.Name}, shows: hasDryFriction},
		twinCase{name: "guarded polynomial", set: henon(), model: Model{Dynamics: kernel.Name}, shows: isGuarded},
	)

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

// springs has a run of x″ = −k·x − 0.1·x′ − friction·sign x′ for each stiffness k, with only x logged.
func springs(friction float64, stiffnesses ...float64) dataset.Set {
	const rate, parts, rows = 20, 50, 320
	random, set := rand.New(rand.NewPCG(1, 2)), dataset.Set{Outputs: []dataset.Column{{Name: "x"}}}
	for _, k := range stiffnesses {
		x, v := 1.0, 0.0
		set.Runs = append(set.Runs, recipetest.Logged(rows/len(stiffnesses), 0, recipetest.AtRate(rate), func(float64) []float64 {
			for range parts {
				v -= (k*x + 0.1*v + math.Copysign(friction, v)) / (rate * parts)
				x += v / (rate * parts)
			}
			return []float64{x + 0.001*random.NormFloat64()}
		}))
	}
	return set
}

func hasDryFriction(t *testing.T, model *learned.Model) {
	if notes := model.Note(account.Note); !bytes.Contains(notes, []byte("sign(x')")) {
		t.Errorf("the equations have no sign of the rate: %s", notes)
	}
}

// followsItsLog tells that the fit has found the system. A filter cannot bring a wrong model near the rows.
func followsItsLog(t *testing.T, model *learned.Model) {
	contest, err := ContestOf(model)
	if err != nil {
		t.Fatal(err)
	}
	if e := *contest.Contestants[contest.Winner].Error; e > 0.01 {
		t.Errorf("the held-out error is %.3g", e)
	}
}

// henon is one coordinate of the Hénon map, with a little noise so that no polynomial is exact.
func henon() dataset.Set {
	random, x, before := rand.New(rand.NewPCG(1, 2)), 0.63, 0.63
	return recipetest.SignalSet(200, 1, func(float64) float64 {
		x, before = 1-1.4*x*x+0.3*before, x
		return x + 1e-4*random.NormFloat64()
	})
}

// isGuarded tells that a rough map takes over far from the data by the power with which a step grows there.
func isGuarded(t *testing.T, model *learned.Model) {
	contest, err := ContestOf(model)
	if err != nil {
		t.Fatal(err)
	}
	detail, degree := contest.Contestants[contest.Winner].Detail, 0.0
	if _, err := fmt.Sscanf(detail, "a polynomial of degree %g", &degree); err != nil {
		t.Fatalf("got %s, want a polynomial", detail)
	}
	next := func(x float64) float64 {
		twin, y := model.NewTwin(), make([]float64, 1)
		if err := errors.Join(twin.Reset([]float64{0}, []float64{x}), twin.Step(1, nil), twin.Output(y)); err != nil {
			t.Fatal(err)
		}
		return math.Abs(y[0])
	}
	if power := math.Log2(next(200) / next(100)); !(math.Abs(power-degree) > 0.5) {
		t.Errorf("%s grows with the power %.2g far from the data, so nothing takes over", detail, power)
	}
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
			if c.shows != nil {
				c.shows(t, model)
			}
			twintest.Check(t, model, c.set.Runs[0])
		})
	}
}
