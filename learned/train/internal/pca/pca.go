// Package pca codes a wide table by its principal components, the proper orthogonal decomposition
// of Holmes, Lumley and Berkooz, Turbulence, Coherent Structures, Dynamical Systems and Symmetry:
//
//	z = Vᵀ·(y − ȳ),  y ≈ ȳ + V·z.
//
// The code z is the first few. Where the rest are a function of those, the decoder has that too: see [lift].
// It has no dynamics of its own. The recipes for tables compete on z.
package pca

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Name is the recipe's value of the key encoder.
const Name = "pca"

var errSameRows = errors.New("the rows are all the same, so there is nothing to learn")

// highestRank is the longest code that is chosen. A lift gives up to mostModes components.
const highestRank = 48

// Components are those of a job's table, from which codes of any length are cut.
type Components struct {
	snapshots *reduction.Snapshots
	data      dataset.Split
	axes      [][]float64
	// unit is the spread of the first. train and heldOut are those of some rows in that unit, as columns.
	unit           float64
	train, heldOut [][]float64
	// left is the share of the held-out rows' spread that each number of them leaves, and whole its sum of squares.
	left  []float64
	whole float64
	// Rank is how many are neither negligible nor noise.
	Rank int
	// codes are those that have been cut.
	codes map[int]*Code
}

// Find finds at least so many components.
func Find(j *recipe.Job, least int) (*Components, error) {
	const mostValues, fewestRows, liftedRows, checkedRows = 4 << 20, 256, 2000, 400
	j.Announce("finding the principal components")
	t, err := reduction.Read(j, "")
	if err != nil {
		return nil, err
	}
	if !t.Moving {
		return nil, errors.New("principal components need rows with times: give their rate, or leave the encoder out")
	}
	width := t.Train.Rows.Width
	sample := func(p *sequence.Paths) *numeric.Table { return numeric.Thin(p.Rows, max(fewestRows, mostValues/width)) }
	train, validation := sample(t.Train), sample(t.Validation)
	c := &Components{snapshots: t, data: j.Data, codes: map[int]*Code{}, axes: numeric.LeadingAxes(j.Rand, train, max(least, min(mostModes, width)))}
	switch {
	case len(c.axes) == 0:
		return nil, errSameRows
	case least > len(c.axes):
		return nil, fmt.Errorf("latent is %d, but the rows have only %d principal components", least, len(c.axes))
	}
	c.left = leftOver(validation, c.axes)
	if c.Rank = len(c.axes); !dataset.Reduced(j.Data.Train.Outputs) {
		c.Rank = signalRank(c.left)
	}
	c.axes = c.axes[:max(least, c.Rank)]
	c.unit = 1
	c.unit = floats.Norm(c.of(train)[0], 2) / math.Sqrt(float64(train.Len()))
	c.measure(numeric.Thin(train, liftedRows), numeric.Thin(validation, checkedRows))
	return c, nil
}

// measure keeps the components of the rows that lifts are fitted to, and of those that choose them.
func (c *Components) measure(train, validation *numeric.Table) {
	c.train, c.heldOut = c.of(train), c.of(validation)
	c.whole = max(math.Pow(floats.Norm(numeric.Doubles(validation.Floats), 2)/c.unit, 2), math.SmallestNonzeroFloat64)
}

// of is the components of some rows, as columns.
func (c *Components) of(rows *numeric.Table) [][]float64 {
	columns := numeric.Along(rows, c.axes)
	for _, column := range columns {
		floats.Scale(1/c.unit, column)
	}
	return columns
}

// Ranks are the lengths of code that are worth trying, the shortest first.
func (c *Components) Ranks() (ranks []int) {
	longest := min(c.Rank, highestRank)
	for _, rank := range []int{4, 8, 12, 16, 24, 32} {
		if 5*rank <= 4*longest {
			ranks = append(ranks, rank)
		}
	}
	return append(ranks, longest)
}

// Code is the leading components, with a decoder.
type Code struct {
	*Components
	Rank int
	// Misfit is the share of the held-out rows' spread that it does not give back. No forecast leaves less.
	Misfit float64
	// design is that of the lift, if it has one.
	design *liftDesign
}

// Code gives the code of a rank.
func (c *Components) Code(rank int) *Code {
	c.Cut([]int{rank})
	return c.codes[rank]
}

// Cut prepares the codes of some ranks, side by side.
func (c *Components) Cut(ranks []int) {
	ranks = slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return c.codes[rank] != nil })
	codes := make([]*Code, len(ranks))
	parallel.For(len(ranks), func(i int) { codes[i] = c.cut(ranks[i], 0.8) })
	for _, code := range codes {
		c.codes[code.Rank] = code
	}
}

// cut gives a code a lift if that leaves under a worthwhile share of the held-out rows' misfit.
func (c *Components) cut(rank int, worthwhile float64) *Code {
	const fewestRows = 20
	code := &Code{Components: c, Rank: rank, Misfit: c.left[rank]}
	if rank < len(c.axes) && code.Misfit > 2*negligible && len(c.train[0]) >= fewestRows {
		design, squares := newLiftProblem(c.train, rank).choose(c.heldOut)
		if misfit := math.Hypot(math.Sqrt(squares/c.whole), c.left[len(c.axes)]); misfit < worthwhile*code.Misfit {
			code.Misfit, code.design = misfit, &design
		}
	}
	return code
}

// Longest is the code of the last of the ranks.
func (c *Components) Longest() *Code { return c.Code(slices.Max(c.Ranks())) }

// Whole is the code of all the components that are neither negligible nor noise. Its Codes are marked as those
// of one field, for another encoder to take.
func (c *Components) Whole() (*recipe.Model, error) {
	m, err := (&Code{Components: c, Rank: c.Rank}).Model()
	if err != nil {
		return nil, err
	}
	for _, columns := range [][]dataset.Column{m.Codes.Train.Outputs, m.Codes.Validation.Outputs} {
		for k := range columns {
			columns[k].ComponentOf = Name
		}
	}
	return m, nil
}

// String describes the code, for a note.
func (c *Code) String() string {
	if c.design == nil {
		return words.Count(c.Rank, "principal component")
	}
	return fmt.Sprintf("%s, from which a regression gives %d more", words.Count(c.Rank, "principal component"), len(c.axes)-c.Rank)
}

// Model is the encoder and the decoder, with the codes of the recordings.
func (c *Code) Model() (*recipe.Model, error) {
	r := c.reduction(c.train)
	train, err := fit.Map(r.Encode, r.Train.Rows)
	if err != nil {
		return nil, err
	}
	validation, err := fit.Map(r.Encode, r.Validation.Rows)
	if err != nil {
		return nil, err
	}
	m := r.Current()
	m.Codes = sequence.Codes(c.data, r.Train.With(train), r.Validation.With(validation))
	if c.design != nil {
		m.RefitDecoder = func() nets.Mapping {
			all := make([][]float64, len(c.train))
			for k := range all {
				all[k] = slices.Concat(c.train[k], c.heldOut[k])
			}
			return c.reduction(all).Current().Decode
		}
	}
	return m, nil
}

// reduction fits any lift to some rows' components.
func (c *Code) reduction(components [][]float64) *reduction.Reduction {
	basis := func(rank int) *mat.Dense { return mat.NewDense(rank, len(c.axes[0]), slices.Concat(c.axes[:rank]...)) }
	r := &reduction.Reduction{
		Snapshots: c.snapshots, EncoderName: Name, ManifoldName: reduction.FlatSpace(c.Rank), Code: c.Rank,
		Encode: nets.WeightOf(basis(c.Rank).T(), 1/c.unit).Apply, Decode: nets.WeightOf(basis(c.Rank), c.unit).Apply,
	}
	if c.design == nil {
		return r
	}
	if l := newLiftProblem(components, c.Rank).solve(*c.design); l != nil {
		linear := nets.WeightOf(basis(len(c.axes)), c.unit).Apply
		r.Decode = func(s *nets.Scope, code *graph.Node) *graph.Node { return linear(s, nets.Join(code, l.apply(s, code))) }
	}
	return r
}

// Fit gives a code of the given rank, or for 0 the longest that is worth trying.
func Fit(j *recipe.Job, rank int) (*recipe.Model, error) {
	c, err := Find(j, rank)
	if err != nil {
		return nil, err
	}
	code := c.Code(cmp.Or(rank, slices.Max(c.Ranks())))
	code.Note(j)
	return code.Model()
}

// Note tells the user of the code.
func (c *Code) Note(j *recipe.Job) {
	j.Note(fmt.Sprintf("the code is %v; it leaves %.2g of the held-out rows' spread", c, c.Misfit))
}

// signalRank is chooseRank for rows that may hold a narrow front. That has as flat a spectrum as noise
// has, but is then most of the rows.
func signalRank(left []float64) int {
	if rank := chooseRank(left); left[rank] < 0.5 {
		return rank
	}
	return len(left) - 1
}

// leftOver is the share of the rows' size that each number of the axes, from 0 up, does not give.
func leftOver(rows *numeric.Table, axes [][]float64) []float64 {
	const rowsAJob = 16
	each := lsq.NewColumns(rows.Len(), len(axes)+1)
	parallel.Spans(rows.Len(), rowsAJob, func(from, to int) {
		for i := from; i < to; i++ {
			row := numeric.Doubles(rows.Row(i))
			each[i][0] = floats.Dot(row, row)
			for k, axis := range axes {
				floats.AddScaled(row, -floats.Dot(row, axis), axis)
				each[i][k+1] = floats.Dot(row, row)
			}
		}
	})
	left := make([]float64, len(axes)+1)
	for _, own := range each {
		floats.Add(left, own)
	}
	whole := max(left[0], math.SmallestNonzeroFloat64)
	for k := range left {
		left[k] = math.Sqrt(left[k] / whole)
	}
	return left
}

// negligible is a share of the rows' spread that is not worth a component.
const negligible = 1e-4

// chooseRank is the lowest that leaves next to nothing, or after which the components are only noise:
// each of them then takes about as little as the last does.
func chooseRank(left []float64) int {
	const likeNoise = 3
	last := len(left) - 1
	taken := func(from int) float64 { return (left[from]*left[from] - left[last]*left[last]) / float64(last-from) }
	for rank := 1; rank < last; rank++ {
		if left[rank] < negligible || rank < last/2 && taken(rank) < likeNoise*taken(3*last/4) && left[rank]*left[rank]-left[rank+1]*left[rank+1] < likeNoise*taken(3*last/4) {
			return rank
		}
	}
	return last
}
