package keypoints

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/nets/projection"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

// coordinates describe the poses that keypoints take.
type coordinates struct {
	dimension int
	// project maps keypoints to codes, and unproject maps codes to keypoints, roughly.
	project, unproject nets.Mapping
	// space, if set, is the manifold on which codes lie.
	space *projection.Space
}

// principalCoordinates describes keypoints by as few of their principal components as tell all poses
// apart. Dynamics then have no room to move a spare keypoint in ways that the rig cannot.
//
// With showBars it also keeps a small component that stands clear of the noise. That is the rise of a load as
// it swings, without which no bar can be seen to keep its length.
func principalCoordinates(keypoints *numeric.Table, showBars bool) (coordinates, error) {
	sample := numeric.Thin(keypoints, 3000)
	variances, vectors, err := numeric.PrincipalAxes(sample)
	if err != nil {
		return coordinates{}, err
	}
	mean, _ := numeric.Moments(sample)
	scale := math.Sqrt(max(1e-12, variances[0]))
	leading := func(count int) coordinates {
		var axes []float32
		for axis := range count {
			axes = append(axes, numeric.Singles(mat.Col(nil, axis, vectors))...)
		}
		return coordinates{
			dimension: count,
			project: func(s *nets.Scope, keypoints *graph.Node) *graph.Node {
				return graph.MatMul(graph.Sub(keypoints, s.Row(mean)), graph.DivScalar(graph.Transpose(s.Const(axes, count, len(mean)), 0, 1), scale))
			},
			unproject: func(s *nets.Scope, codes *graph.Node) *graph.Node {
				return graph.Add(graph.MatMul(codes, graph.MulScalar(s.Const(axes, count, len(mean)), scale)), s.Row(mean))
			},
		}
	}
	codes, err := fit.Map(leading(len(variances)).project, sample)
	if err != nil {
		return coordinates{}, err
	}
	// A large component stays even if the others fix it, since they do so badly at the rare extremes.
	const large = 0.01
	kept := 1
	for kept < len(variances) && (variances[kept] > large*variances[0] || numeric.Folds(codes, kept)) {
		kept++
	}
	const small, clear = 5e-4, 50
	for next := kept; showBars && next+1 < len(variances) && variances[next] > small*variances[0]; next++ {
		if variances[next] > clear*variances[next+1] {
			kept = next + 1
		}
	}
	return leading(kept), nil
}

// squareToWalls turns coordinates so that each abrupt change of velocity lies along one of them as
// nearly as it can, since the recipes for tables look for walls along each coordinate by itself.
// Over the second differences, which begin at the given rows, it minimises Σ|a·b| for each pair of
// coordinates a and b, by reweighting their quartimax rotation. That alone minimises Σ(a·b)², so one
// bounce in a corner would turn it by degrees.
func (c coordinates) squareToWalls(keypoints *numeric.Table, starts []int) (coordinates, error) {
	const sweeps, samples, square = 24, 3000, 1e-3 // square is in radians
	codes, err := fit.Map(c.project, keypoints)
	if err != nil {
		return c, err
	}
	// The rows of the identity come first, and end as those of the rotation.
	n, turn := c.dimension, nets.Identity(c.dimension)
	rows := slices.Collect(slices.Chunk(turn.Values, n))
	for _, start := range numeric.Spaced(starts, samples) {
		bend := make([]float32, n)
		for i := range bend {
			bend[i] = codes.Row(start)[i] - 2*codes.Row(start + 1)[i] + codes.Row(start + 2)[i]
		}
		rows = append(rows, bend)
	}
	for pair := range sweeps * n * n {
		a, b := pair/n%n, pair%n
		if a >= b {
			continue
		}
		var fourths complex128
		for _, row := range rows[n:] {
			x, y, weight := float64(row[a]), float64(row[b]), 1.0
			if askew := math.Abs(x*y) + square*(x*x+y*y); pair >= n*n && askew > 0 {
				weight = 1 / askew
			}
			z := complex(x, y)
			fourths += complex(weight, 0) * z * z * z * z
		}
		back := complex64(cmplx.Rect(1, -cmplx.Phase(fourths)/4))
		for _, row := range rows {
			z := complex(row[a], row[b]) * back
			row[a], row[b] = real(z), imag(z)
		}
	}
	return coordinates{
		dimension: n,
		project: func(s *nets.Scope, keypoints *graph.Node) *graph.Node {
			return graph.MatMul(c.project(s, keypoints), s.Node(turn))
		},
		unproject: func(s *nets.Scope, codes *graph.Node) *graph.Node {
			return c.unproject(s, nets.Dense{Matrix: turn}.Back(s, codes))
		},
	}, nil
}

// variationalCoordinates trains a VAE, in the latent space of o, on the principal coordinates of the
// keypoints of the training and validation frames.
func variationalCoordinates(j *recipe.Job, o vae.Options, principal coordinates, train, validation *numeric.Table) (coordinates, error) {
	t := &reduction.Snapshots{Header: format.Header{Outputs: slices.Repeat([]format.Channel{{Scale: 1}}, principal.dimension)}}
	unordered := func(keypoints *numeric.Table) (*sequence.Paths, error) {
		codes, err := fit.Map(principal.project, keypoints)
		n := keypoints.Len()
		return &sequence.Paths{Rows: codes, Inputs: &numeric.Table{}, Times: make([]float64, n), Ends: []int{n}}, err
	}
	var err error
	if t.Train, err = unordered(train); err != nil {
		return coordinates{}, err
	}
	if t.Validation, err = unordered(validation); err != nil {
		return coordinates{}, err
	}
	// The VAE is no model of the frames by itself, so nobody is shown it.
	o.Dynamics = dynamics.None
	c, err := vae.Choose(j.On(j.Data), t, o)
	if err != nil {
		return coordinates{}, err
	}
	v, err := c.Train()
	if err != nil {
		return coordinates{}, err
	}
	return coordinates{
		dimension: v.Code,
		project: func(s *nets.Scope, keypoints *graph.Node) *graph.Node {
			return v.Encode(s, principal.project(s, keypoints))
		},
		unproject: func(s *nets.Scope, codes *graph.Node) *graph.Node { return principal.unproject(s, v.Decode(s, codes)) },
		space:     &v.Space,
	}, nil
}

// alongCurve reports whether poses have one degree of freedom.
func alongCurve(keypoints *numeric.Table) bool { return numeric.Dimension(keypoints) < 1.25 }
