package plant

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestTheEquationsAreThePlantsOwnRates(t *testing.T) {
	const unit = 0.05
	channel := func(name string, offset, scale float64) format.Channel {
		return format.Channel{Column: dataset.Column{Name: name}, Offset: offset, Scale: scale}
	}
	columns := []format.Channel{channel("a", 0.4, 1.5), channel("w", -0.7, 3), channel("u", 2, 5)}
	p := NewPlant([]Coordinate{
		{Pace: 0.1, Low: -9, High: 9, Period: 2 * math.Pi / 1.5},
		{Pace: 0.2, Low: -9, High: 9, Rate: &Kinematics{Gain: 3 * unit / 1.5, Rest: 0.7 / 3, Unit: 3}},
	}, 2, 1, 1)
	random := rand.New(rand.NewPCG(1, 2))
	p.Sum = nets.Dense{Matrix: nets.Normal(random, 1, p.terms.count, 2), Bias: nets.Normal(random, 1, 2)}
	p.delay, p.offset = nets.Normal(random, 1, 2), nets.Normal(random, 1, 2)
	m := &recipe.Model{Header: format.Header{Outputs: columns[:2], Inputs: columns[2:]}, Unit: unit}
	law := Ensemble{p}.writer(m).Law([]*nets.Weight{p.Sum.Matrix, p.Sum.Bias, p.delay, p.offset}, nil)

	const a, w, u = 1.1, 0.08, -3.0
	rates := recipetest.MapRows(t, func(s *nets.Scope, row *graph.Node) *graph.Node {
		return p.rate(s, nets.Columns(row, 0, 2), nets.Columns(row, 2, 3))
	}, [][]float64{{float64(columns[0].ToTape(a)), float64(columns[1].ToTape(w)), float64(columns[2].ToTape(u))}})[0]
	values := map[string]float64{"1": 1, "a": a, "w": w, "u": u, "sin(a)": math.Sin(a), "cos(a)": math.Cos(a), "w^2": w * w, "w^2*": w * w, "": 1, "w'": rates[1] * 3 / unit}
	for i, e := range law.Equations {
		sum := 0.0
		for _, term := range e.Terms {
			name, argument, slides := strings.Cut(term.Name, "tanh(")
			value := term.Value * values[name]
			if gain, _ := strconv.ParseFloat(strings.TrimSuffix(argument, "*w)"), 64); slides {
				value *= math.Tanh(gain * w)
			}
			sum += value
		}
		recipetest.WantNear(t, "the rate of "+e.Of, sum, rates[i]*columns[i].Scale/unit, 5e-3)
	}
}
