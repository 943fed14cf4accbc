package vae

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
)

// alignment is a layout of some training rows on a manifold, from which a VAE starts. Training moves
// codes only a little at a time, so it cannot change how an encoder winds round a torus.
type alignment struct {
	rows, codes *numeric.Table
	distortion  float64
}

// newAlignment is nil for Rⁿ, which any start suits.
func newAlignment(j *recipe.Job, t *reduction.Snapshots, m manifold.Manifold) *alignment {
	const candidates, landmarks = 6000, 1000
	if manifold.IsFlat(m) {
		return nil
	}
	j.Announce("laying the data onto the manifold")
	all := numeric.DoubleRows(numeric.Thin(t.Train.Rows, candidates))
	var rows [][]float64
	for _, i := range manifold.Landmarks(all, min(landmarks, 1+len(all)/2)) {
		rows = append(rows, all[i])
	}
	codes := manifold.Align(m, rows, j.Rand)
	return &alignment{numeric.SingleRows(rows), numeric.SingleRows(codes), manifold.Distortion(rows, codes)}
}

// distortion is the encoder's, on the alignment's rows.
func (v *Autoencoder) distortion(a *alignment) (float64, error) {
	codes, err := fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node { return v.Space.Standard(s, v.Encode(s, rows)) }, a.rows)
	if err != nil {
		return 0, err
	}
	return manifold.Distortion(numeric.DoubleRows(a.rows), numeric.DoubleRows(codes)), nil
}

// Train trains in full. If the encoder has then torn, it starts again from a fresh alignment, and
// keeps the try that is least distorted.
func (c *Choice) Train() (best *Autoencoder, err error) {
	j, t, d, a := c.job, c.data, c.best, c.alignment
	const tries = 3
	least := math.Inf(1)
	for try := 1; ; try++ {
		v, err := startVAE(j, t, d, a)
		if err != nil {
			return nil, err
		}
		if err := v.learn(j, "learning the "+v.String(), 1, j.Checkpoints(v.Current)); err != nil || a == nil {
			return v, err
		}
		distortion, err := v.distortion(a)
		if err != nil {
			return nil, err
		}
		if best == nil || distortion < least {
			best, least = v, distortion
		}
		if least < manifold.Torn || j.Context.Err() != nil {
			return best, nil
		}
		// Where two alignments and two trainings have all failed, the data have another shape.
		if try == tries || try > 1 && a.distortion > manifold.Torn {
			j.Note(fmt.Sprintf("the data do not lie on %q without a tear or a fold (distortion %.1f): another manifold may suit them better", d.description, least))
			return best, nil
		}
		j.Note(fmt.Sprintf("the encoder has torn or folded (distortion %.1f): starting again", distortion))
		j.Expect(vaeCost)
		a = newAlignment(j, t, d.manifold)
	}
}
