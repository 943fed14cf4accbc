// Package arx turns the linear baselines that models of format 1 carry as weights into models. Each
// is an ARX model of order p on a grid of times Step apart:
//
//	z[k+1] − z[k] = W · (z[k], z[k] − z[k−1], …, z[k−p+2] − z[k−p+1], u[k], …, u[k−p+1], 1)
//
// z is a row less its mean, or the principal components of that, and u[k] is the mean input over step k.
package arx

import (
	"errors"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// Stored is one baseline as a file has it, in the recording's units.
type Stored struct {
	Space struct {
		Centre []float64 `json:"centre"`
		// Periods is one turn for each column that wraps, and 0 for others.
		Periods []float64 `json:"periods"`
		// Basis has an orthonormal row for each coordinate of z. If it is empty, each column is one.
		Basis [][]float64 `json:"basis"`
	} `json:"space"`
	Step  float64 `json:"step"`
	Order int     `json:"order"`
	// History is the rows that a forecast starts from.
	History int `json:"history"`
	// Weights has a row for each coordinate of z.
	Weights [][]float64 `json:"weights"`
}

// These are the most that were ever stored.
const highestOrder, longestStride, highestRank = 8, 64, 16

func (a *Stored) rank() int {
	if len(a.Space.Basis) > 0 {
		return len(a.Space.Basis)
	}
	return len(a.Space.Centre)
}

func (a *Stored) fits(columns, inputs int, stride float64) bool {
	allOfLength := func(rows [][]float64, n int) bool {
		return !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != n })
	}
	return len(a.Space.Centre) == columns && len(a.Space.Periods) == columns && allOfLength(a.Space.Basis, columns) && a.rank() <= highestRank &&
		a.Order >= 1 && a.Order <= highestOrder && stride >= 1 && stride <= longestStride && a.History >= 1 && a.History <= highestOrder*longestStride &&
		len(a.Weights) == a.rank() && allOfLength(a.Weights, a.Order*(a.rank()+inputs)+1)
}

// Model is the baseline of the model that has the header. Its columns are that model's or, for frames, its code.
func (a *Stored) Model(of format.Header) (*recipe.Model, error) {
	outputs := slices.Clone(of.Outputs)
	if of.Framing != nil {
		outputs = slices.Repeat([]format.Channel{{Scale: 1}}, of.Code)
	}
	stride := math.Round(a.Step / of.Interval)
	if !a.fits(len(outputs), len(of.Inputs), stride) {
		return nil, errors.New("a linear model has the wrong shape")
	}
	rank, projected := a.rank(), len(a.Space.Basis) > 0
	// units are those of z.
	units, turns := make([]float64, rank), make([]float64, rank)
	for j := range outputs {
		c := &outputs[j]
		if c.Offset = a.Space.Centre[j]; projected {
			c.Scale = outputs[0].Scale
		}
		if !c.Wraps {
			c.Period = 0
		}
		if j < rank {
			units[j] = c.Scale
		}
		if !projected {
			turns[j] = a.Space.Periods[j] / math.Abs(c.Scale)
		}
	}
	next := regression{a.dense(units, of.Inputs), rank, a.Order, turns}
	sampled := dynamics.Sampled{
		Dynamics: lagged{dynamics.NARX{Code: rank, Inputs: len(of.Inputs), Lags: a.Order, Rows: a.History, Next: next}, int(stride)},
		Code:     rank, Inputs: len(of.Inputs),
	}
	m := &recipe.Model{Embed: nets.Unchanged, Decode: nets.Unchanged, Dynamics: sampled, Unit: a.Step, Header: format.Header{
		Encoder: recipe.NoEncoder, Dynamics: dynamics.LinearKind, Interval: of.Interval, Clocked: true, Outputs: outputs, Inputs: of.Inputs, Code: rank,
	}}
	if projected {
		basis := mat.NewDense(rank, len(outputs), slices.Concat(a.Space.Basis...))
		m.Embed, m.Decode = nets.WeightOf(basis.T(), 1).Apply, nets.WeightOf(basis, 1).Apply
	}
	return m, nil
}

// dense is W for z in the given units, and for scaled inputs.
func (a *Stored) dense(units []float64, inputs []format.Channel) nets.Dense {
	rank, features := len(units), len(a.Weights[0])-1
	d := nets.Dense{Matrix: nets.Zeros(features, rank), Bias: nets.Zeros(rank)}
	for i, row := range a.Weights {
		bias := row[features]
		for f, w := range row[:features] {
			unit := units[f%rank]
			if k := f - a.Order*rank; k >= 0 {
				input := inputs[k%len(inputs)]
				unit, bias = input.Scale, bias+w*input.Offset
			}
			d.Matrix.Values[f*rank+i] = float32(w * unit / units[i])
		}
		d.Bias.Values[i] = float32(bias / units[i])
	}
	return d
}

// regression gives z[k+1] from the lags. An angle counts within half a turn of its mean.
type regression struct {
	nets.Dense
	rank, order int
	turns       []float64
}

func (r regression) Apply(s *nets.Scope, lags *graph.Node) *graph.Node {
	z, outputs := nets.Columns(lags, 0, r.rank), r.order*r.rank
	features := []*graph.Node{dynamics.Wrap(s, z, r.turns)}
	if r.order > 1 {
		features = append(features, graph.Sub(nets.Columns(lags, 0, outputs-r.rank), nets.Columns(lags, r.rank, outputs)))
	}
	if width := lags.Shape().Dim(1); width > outputs {
		features = append(features, nets.Columns(lags, outputs, width))
	}
	return graph.Add(z, r.Dense.Apply(s, nets.Join(features...)))
}

// lagged takes its lags straight from a history, in which they are stride rows apart.
type lagged struct {
	dynamics.NARX
	stride int
}

// Start follows the line from the last row through the first where the history is too short.
func (d lagged) Start(_ *nets.Scope, codes, inputs []*graph.Node, _ *graph.Node) *graph.Node {
	last := len(codes) - 1
	var outputLags, inputLags []*graph.Node
	for lag := range d.Lags {
		row := last - lag*d.stride
		z := codes[max(0, row)]
		if row < 0 && last > 0 {
			z = graph.Add(z, graph.MulScalar(graph.Sub(codes[last], z), float64(row)/float64(last)))
		}
		if outputLags = append(outputLags, z); lag == 0 || d.Inputs == 0 {
			continue
		}
		sum := inputs[max(0, row)]
		for k := 1; k < d.stride; k++ {
			sum = graph.Add(sum, inputs[max(0, row+k)])
		}
		inputLags = append(inputLags, graph.DivScalar(sum, float64(d.stride)))
	}
	return nets.Join(append(outputLags, inputLags...)...)
}
