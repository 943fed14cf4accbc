package train

import (
	"errors"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// newSurvey finds the mixtures of blurred pixels that change most slowly from frame to frame.
// This is slow feature analysis (Wiskott and Sejnowski, 2002): whiten, and then take the
// eigenvectors of the covariance of the changes.
func newSurvey(f *footage) (nets.Survey, error) {
	const (
		pairs, mostResponses = 3000, 64
		// Components with less than this share of the first's variance are taken for noise.
		faintest = 1e-4
	)
	blurred, err := f.train.tabulate(func(s *nets.Scope, thumbnails *graph.Node) *graph.Node {
		return nets.Blur(s, f.backdrop, thumbnails)
	})
	if err != nil {
		return nets.Survey{}, err
	}
	firsts, changes := &fit.Table{Width: blurred.Width}, &fit.Table{Width: blurred.Width}
	for _, frame := range spaced(f.train.bursts, pairs) {
		firsts.Floats = append(firsts.Floats, blurred.Row(frame)...)
		for i, x := range blurred.Row(frame + 1) {
			changes.Floats = append(changes.Floats, x-blurred.Row(frame)[i])
		}
	}
	variances, axes, err := principalAxes(firsts)
	if err != nil {
		return nets.Survey{}, err
	}
	kept := 1
	for kept < min(mostResponses, len(variances)) && variances[kept] > faintest*variances[0] {
		kept++
	}
	whiten := mat.NewDense(blurred.Width, kept, nil)
	whiten.Apply(func(i, k int, _ float64) float64 { return axes.At(i, k) / math.Sqrt(max(variances[k], 1e-12)) }, whiten)

	var whiteChanges, mixtures mat.Dense
	whiteChanges.Mul(toMatrix(changes), whiten)
	var speeds mat.SymDense
	speeds.SymOuterK(1, whiteChanges.T())
	var slow mat.EigenSym
	if !slow.Factorize(&speeds, true) {
		return nets.Survey{}, errors.New("the frames' changes are not finite")
	}
	mixtures.Mul(whiten, slow.RawQ())

	layer := nets.Dense{Matrix: nets.Zeros(blurred.Width, kept), Bias: nets.Zeros(kept)}
	mean, _ := moments(firsts)
	for i, x := range mixtures.RawMatrix().Data {
		layer.Matrix.Values[i] = float32(x)
		layer.Bias.Values[i%kept] -= float32(x) * mean[i/kept]
	}
	return nets.Survey{Backdrop: f.backdrop, Mixtures: layer}, nil
}
