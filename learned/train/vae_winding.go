package train

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// guide is a layout of some training rows on a manifold, from which a VAE starts. Training moves
// codes only a little at a time, so it cannot change how an encoder winds round a torus.
type guide struct {
	rows, codes *fit.Table
	distortion  float64
}

// newGuide is nil for Rⁿ, which any start suits.
func newGuide(j *job, t *snapshots, m manifold.Manifold) *guide {
	const candidates, landmarks = 6000, 1000
	if manifold.IsFlat(m) {
		return nil
	}
	j.announce("laying the data onto the manifold")
	all := doubleRows(thin(t.train.rows, candidates))
	var rows [][]float64
	for _, i := range manifold.Landmarks(all, min(landmarks, 1+len(all)/2)) {
		rows = append(rows, all[i])
	}
	codes := manifold.Align(m, rows, j.rng)
	return &guide{singleRows(rows), singleRows(codes), manifold.Distortion(rows, codes)}
}

// distortion is the encoder's, on the guide's rows.
func (v *vae) distortion(g *guide) (float64, error) {
	codes, err := fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node { return v.space.Standard(s, v.encode(s, rows)) }, g.rows)
	if err != nil {
		return 0, err
	}
	return manifold.Distortion(doubleRows(g.rows), doubleRows(codes)), nil
}

// trainVAE trains in full. If the encoder has then torn, it starts again from a fresh guide, and
// keeps the try that is least distorted.
func trainVAE(j *job, t *snapshots, d design, g *guide) (best *vae, err error) {
	const tries = 3
	least := math.Inf(1)
	for try := 1; ; try++ {
		v, err := startVAE(j, t, d, g)
		if err != nil {
			return nil, err
		}
		if err := v.learn(j, "learning the "+v.String(), 1, j.checkpoints(v.draft)); err != nil || g == nil {
			return v, err
		}
		distortion, err := v.distortion(g)
		if err != nil {
			return nil, err
		}
		if best == nil || distortion < least {
			best, least = v, distortion
		}
		if least < manifold.Torn || j.ctx.Err() != nil {
			return best, nil
		}
		// Where two guides and two trainings have all failed, the data have another shape.
		if try == tries || try > 1 && g.distortion > manifold.Torn {
			j.note(fmt.Sprintf("the data do not lie on %q without a tear or a fold (distortion %.1f): another manifold may suit them better", d.description, least))
			return best, nil
		}
		j.note(fmt.Sprintf("the encoder has torn or folded (distortion %.1f): starting again", distortion))
		j.trainer.Expect(vaeCost)
		g = newGuide(j, t, d.manifold)
	}
}
