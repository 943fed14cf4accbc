package keypoints

import (
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
)

// poseData is footage as a skeleton needs it.
type poseData struct {
	slow              vision.SlowFeatures
	train, validation poseSample
}

// poseSample is a sample with two tables, each with a row for every frame.
type poseSample struct {
	sample *footage.Sample
	// features are the slow ones.
	features *numeric.Table
	// moving has the x, and then the y, of movingPixels pixels that differ from the backdrop.
	moving *numeric.Table
}

const movingPixels = 64

func newPoseData(f *footage.Set) (*poseData, error) {
	slow, err := findSlowFeatures(f.Train, f.Backdrop)
	if err != nil {
		return nil, err
	}
	v := &poseData{slow, poseSample{sample: f.Train}, poseSample{sample: f.Validation}}
	for _, part := range []*poseSample{&v.train, &v.validation} {
		if part.features, err = part.sample.Tabulate(slow.Apply); err != nil {
			return nil, err
		}
		part.moving = findMoving(part.sample, f.Backdrop)
	}
	return v, nil
}

// findMoving draws, for each frame, pixels that differ from the backdrop. Changes that are small
// beside the mean square count for little, as they are noise and lighting. All large changes count
// the same, so that a dim part is not left out for a bright one.
func findMoving(a *footage.Sample, backdrop vision.Backdrop) *numeric.Table {
	xs, ys := backdrop.Axes(1)
	threshold := float32(6 * backdrop.Contrast * backdrop.Contrast)
	moving := &numeric.Table{Width: 2 * movingPixels, Floats: make([]float32, 2*movingPixels*len(a.Rows))}
	parallel.For(len(a.Rows), func(frame int) {
		pixels := a.PixelsOf(frame)
		masses, total := make([]float32, len(pixels)), float32(0)
		for i, p := range pixels {
			change := changeOf(p, backdrop)
			share := change * change / (change*change + threshold*threshold)
			total += p.Weight * share * share
			masses[i] = total
		}
		row := moving.Row(frame)
		for k := range movingPixels {
			i, _ := slices.BinarySearch(masses, total*(float32(k)+0.5)/movingPixels)
			index := int(pixels[min(i, len(pixels)-1)].Index)
			row[k], row[movingPixels+k] = xs[index%len(xs)], ys[index/len(xs)]
		}
	})
	return moving
}

// changeOf is the squared distance of a pixel's colour from the backdrop's.
func changeOf(p footage.Pixel, backdrop vision.Backdrop) float32 {
	colour := []float32{float32(p.Colour[0]) / 255, float32(p.Colour[1]) / 255, float32(p.Colour[2]) / 255}
	return numeric.SquaredDistance(colour, backdrop.Colours[3*int(p.Index):])
}

// findSlowFeatures finds the mixtures of blurred pixels that change most slowly from frame to frame.
// This is slow feature analysis (Wiskott and Sejnowski, 2002): whiten, and then take the
// eigenvectors of the covariance of the changes.
func findSlowFeatures(a *footage.Sample, backdrop vision.Backdrop) (vision.SlowFeatures, error) {
	const (
		samples, mostFeatures = 3000, 64
		// Components with less than this share of the first's variance are taken for noise.
		faintest = 1e-4
	)
	blurred, err := a.Tabulate(func(s *nets.Scope, thumbnails *graph.Node) *graph.Node {
		return vision.Blur(s, backdrop, thumbnails)
	})
	if err != nil {
		return vision.SlowFeatures{}, err
	}
	layer := components(blurred, mostFeatures, 1, faintest)

	// A sample of frames in no order has no changes to sort by.
	if len(a.Bursts) > 0 {
		white, err := fit.Map(layer.Apply, blurred)
		if err != nil {
			return vision.SlowFeatures{}, err
		}
		changes := &numeric.Table{Width: white.Width}
		for _, frame := range numeric.Spaced(a.Bursts, samples) {
			for i, x := range white.Row(frame + 1) {
				changes.Floats = append(changes.Floats, x-white.Row(frame)[i])
			}
		}
		var speeds mat.SymDense
		speeds.SymOuterK(1, numeric.MatrixOf(changes).T())
		var slow mat.EigenSym
		if !slow.Factorize(&speeds, true) {
			return vision.SlowFeatures{}, errors.New("the frames' changes are not finite")
		}
		for _, w := range layer.Weights() {
			var turned mat.Dense
			turned.Mul(numeric.MatrixOf(&numeric.Table{Width: white.Width, Floats: w.Values}), slow.RawQ())
			w.Values = numeric.Singles(turned.RawMatrix().Data)
		}
	}
	return vision.SlowFeatures{Backdrop: backdrop, Mixtures: layer}, nil
}
