package pca

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Frames are the principal components of the thumbnails of frames. They suit what bends and flows.
type Frames struct {
	footage *footage.Set
	mean    []float32
	// axes [components, values] are scaled so that the first component has a spread of 1. The code is the
	// first rank of those, and lift gives any more.
	axes *nets.Weight
	rank int
	lift *lift
	// Misfit is the share of the held-out thumbnails' variance that the code leaves, and lifted that with any lift.
	Misfit, lifted float64
}

// The most frames that the axes and the decoder are fitted to, and that choose the rank.
const fittedFrames, heldOutFrames = 600, 100

// OfFrames finds so many components, or for 0 as many as the held-out frames choose. Where those are more
// than dynamics can take, a lift gives as many again.
func OfFrames(j *recipe.Job, f *footage.Set, rank int) (*Frames, error) {
	// An error of unseen, as a share of the frames' spread, is about that of a video's compression.
	const highestRank, unseen = 48, 0.02
	j.Announce("finding the principal components")
	train, validation := levels(f.Train.Thumbnails, fittedFrames), levels(f.Validation.Thumbnails, heldOutFrames)
	p := &Frames{footage: f}
	p.mean, _ = numeric.Moments(train)
	for _, t := range []*numeric.Table{train, validation} {
		for i := range t.Floats {
			t.Floats[i] -= p.mean[i%t.Width]
		}
	}
	axes := numeric.LeadingAxes(j.Rand, train, min(cmp.Or(rank, 2*highestRank), train.Len()))
	switch {
	case len(axes) == 0:
		return nil, errors.New("the frames are all the same, so there is nothing to learn")
	case rank > len(axes):
		return nil, fmt.Errorf("latent is %d, but the frames have only %d principal components", rank, len(axes))
	}
	left := leftOver(validation, axes)
	if rank == 0 {
		for rank = chooseRank(left[:min(len(left), highestRank+1)]); rank > 1 && left[rank-1] < unseen; {
			rank--
		}
	}
	first := leftOver(train, axes[:1])[1]
	spread := f.Backdrop.Contrast * math.Sqrt(float64(train.Width)*max(1-first*first, 1e-6))
	p.rank, p.Misfit, p.lifted = rank, left[rank]*left[rank], left[rank]*left[rank]
	if rank == highestRank {
		c := &Components{axes: axes, left: left, unit: spread}
		c.measure(train, validation)
		// No longer code competes with it, as one does on a field, so a small gain is worth having.
		if code := c.cut(rank, 0.9); code.design != nil {
			p.lift, p.lifted = newLiftProblem(c.train, rank).solve(*code.design), code.Misfit*code.Misfit
		}
	}
	if p.lift == nil {
		axes = axes[:rank]
	}
	p.axes = nets.WeightOf(mat.NewDense(len(axes), train.Width, slices.Concat(axes...)), 1/spread)
	return p, nil
}

// levels is up to so many rows of a table of bytes, evenly spaced, from 0 to 1.
func levels(t *numeric.Table, most int) *numeric.Table {
	rows := numeric.Spaced(dataset.Range(0, t.Len()), most)
	sample := &numeric.Table{Width: t.Width, Floats: make([]float32, len(rows)*t.Width)}
	for i, row := range rows {
		t.Read(sample.Row(i), row)
	}
	numeric.ScaleColumns(sample, slices.Repeat([]float32{1.0 / 255}, t.Width))
	return sample
}

// along gives so many of the components of pictures.
func (p *Frames) along(s *nets.Scope, pictures *graph.Node, count int) *graph.Node {
	thumbnails := graph.Reshape(vision.Pool(pictures, p.footage.Backdrop.Pooling()), -1, len(p.mean))
	leading := &nets.Weight{Shape: []int{count, len(p.mean)}, Values: p.axes.Values[:count*len(p.mean)]}
	return nets.Dense{Matrix: leading}.Back(s, graph.Sub(thumbnails, s.Row(p.mean)))
}

func (p *Frames) embed(s *nets.Scope, pictures *graph.Node) *graph.Node {
	return p.along(s, pictures, p.rank)
}

// Model gives the code of every frame, and a decoder that is the regression of whole pictures on the components.
func (p *Frames) Model(j *recipe.Job) (*recipe.Model, error) {
	f, size := p.footage, p.footage.Backdrop.Size
	header, err := f.Header(Name)
	if err != nil {
		return nil, err
	}
	header.Code = p.rank
	what := words.Count(p.rank, "principal component")
	if p.lift != nil {
		what += fmt.Sprintf(", and %d more that a regression gives,", p.axes.Shape[0]-p.rank)
	}
	j.Note(fmt.Sprintf("%s leave %.2g of the held-out frames' variance", what, p.lifted))
	train, validation, err := f.Trace(p.embed, header)
	if err != nil {
		return nil, err
	}
	pictures, err := f.ReadPictures(f.Train, fittedFrames)
	if err != nil {
		return nil, err
	}
	codes, err := fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node {
		return p.along(s, footage.Levels(graph.Reshape(rows, -1, size.Y, size.X, 3)), p.axes.Shape[0])
	}, pictures)
	if err != nil {
		return nil, err
	}
	decoder, err := regress(codes, pictures)
	return &recipe.Model{
		Header: header, Embed: p.embed, Codes: sequence.Codes(f.Data, train, validation),
		Decode: func(s *nets.Scope, code *graph.Node) *graph.Node {
			if p.lift != nil {
				code = nets.Join(code, p.lift.apply(s, code))
			}
			return graph.Reshape(graph.ClipScalar(decoder.Apply(s, code), 0, 1), 1, size.Y, size.X, 3)
		},
	}, err
}

// regress is the least-squares map from codes to pictures of bytes, brought to the range from 0 to 1.
func regress(codes, pictures *numeric.Table) (nets.Dense, error) {
	const ridge = 1e-9
	// The regression of the identity on the codes gives each picture's part in the weights.
	n, rows := codes.Width, codes.Len()
	columns := lsq.NewColumns(n+1+rows, rows)
	for i := range rows {
		for c, z := range codes.Row(i) {
			columns[c][i] = float64(z)
		}
		columns[n][i], columns[n+1+i][i] = 1, 1
	}
	parts := lsq.Ridge(lsq.Gram(columns), n+1, ridge)
	if parts == nil {
		return nets.Dense{}, errors.New("the frames' principal components are not finite")
	}
	weights, picture := mat.NewDense(n+1, pictures.Width, nil), make([]float32, pictures.Width)
	for i := range rows {
		pictures.Read(picture, i)
		weights.RankOne(weights, 1.0/255, parts.ColView(i), mat.NewVecDense(len(picture), numeric.Doubles(picture)))
	}
	return nets.Dense{Matrix: nets.WeightOf(weights.Slice(0, n, 0, pictures.Width), 1), Bias: &nets.Weight{Shape: []int{pictures.Width}, Values: numeric.Singles(weights.RawRowView(n))}}, nil
}
