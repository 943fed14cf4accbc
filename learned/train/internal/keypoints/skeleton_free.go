package keypoints

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// fromSearch makes another skeleton of as many bars, for the footage on which fitLinear fails: a clip
// too short to show every pose, or a bar hinged so near its middle that its centre hardly moves.
//
// It poses free bars on each frame, finds the linkage that those poses obey, and trains a
// pose regressor on the frames turned to every angle about the linkage's pivot.
func (k *skeleton) fromSearch(j *recipe.Job, f *poseData) (*skeleton, error) {
	bars := len(k.length.Values)
	// Free bars start thin, and loosely held, so that each can slide to the ends of a rod.
	const thinWidth, lowCost = -2.5, 1
	found := newSkeleton(j.Rand, k.SlowFeatures, bars)
	found.centroidCost = lowCost
	for i := range bars {
		found.length.Values[i], found.width.Values[i] = slices.Max(k.length.Values), thinWidth
	}
	frames := diverseFrames(f.train.features, posedFrames/2)
	var free *numeric.Table
	for _, cost := range []float64{0, stiffness} {
		var err error
		free, err = found.search(f.train, frames, 4*bars, func(_ *nets.Scope, rows *graph.Node) *graph.Node {
			return vision.BarEnds(nets.Halves(rows))
		}, cost)
		if err != nil {
			return nil, err
		}
		found.measureBars(free)
	}
	var halves *numeric.Table
	found.Halves = vision.StraightLevers(bars)
	found.Centres, halves = findLinkage(free, j.Rand)

	turned, poses := turnFrames(k.SlowFeatures.Backdrop, f.train.sample, frames, halves, found.Centres.Offsets.Values, j.Rand)
	var err error
	if found.SlowFeatures, err = findSlowFeatures(turned, k.SlowFeatures.Backdrop); err != nil {
		return nil, err
	}
	features, err := turned.Tabulate(found.SlowFeatures.Apply)
	if err != nil {
		return nil, err
	}
	// Which way such a bar points is often misjudged, so the labels must not insist on it.
	const steps, reversal = 8000, 0.05
	return found, found.regress(j, features, poses, steps, reversal)
}

// measureBars sets the lengths, shortest first, and the shares to those typical of free bars: rows
// of the centres and then the halves.
func (k *skeleton) measureBars(free *numeric.Table) {
	bars := len(k.length.Values)
	lengths := make([][]float64, bars)
	for i := range free.Len() {
		var inFrame []float64
		for half := range slices.Chunk(free.Row(i)[2*bars:], 2) {
			inFrame = append(inFrame, math.Hypot(float64(half[0]), float64(half[1])))
		}
		slices.Sort(inFrame)
		for b, length := range inFrame {
			lengths[b] = append(lengths[b], length)
		}
	}
	for b := range bars {
		slices.Sort(lengths[b])
		median := lengths[b][len(lengths[b])/2]
		k.length.Values[b], k.share.Values[b] = float32(median), float32(math.Log(median+0.1))
	}
}

// turnFrames makes thumbnails in which what moves in the frames is turned about the pivot by random
// angles, and mirrored in half of them. It returns them with the frames' halves, turned alike.
func turnFrames(backdrop vision.Backdrop, a *footage.Sample, frames []int, halves *numeric.Table, pivot []float32, rng *rand.Rand) (*footage.Sample, *numeric.Table) {
	const count = 8000
	width, size := a.Thumbnails.Width, a.Thumbnail
	still := make([]uint8, width)
	footage.ShrinkToThumbnail(still, backdrop.Colours, backdrop)
	pixel := backdrop.Pixel() * float64(backdrop.Pooling())
	// Points are complex numbers, in pixels from the centre of the first.
	about := complex(float64(pivot[0])/pixel+float64(size.X-1)/2, float64(pivot[1])/pixel+float64(size.Y-1)/2)

	turned := &footage.Sample{Thumbnail: size, Thumbnails: &numeric.Table{Width: width, Bytes: slices.Repeat(still, count)}}
	poses := &numeric.Table{Width: halves.Width}
	for n := range count {
		sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
		turn, i := complex(cos, sin), n%len(frames)
		mirror := float64(1 - 2*rng.IntN(2))
		for half := range slices.Chunk(halves.Row(i), 2) {
			z := complex64(turn) * complex(half[0], float32(mirror)*half[1])
			poses.Floats = append(poses.Floats, real(z), imag(z))
		}
		from, to := a.Thumbnails.Bytes[frames[i]*width:], turned.Thumbnails.Bytes[n*width:]
		for at := range size.X * size.Y {
			source := (complex(float64(at%size.X), float64(at/size.X)) - about) * complex(cos, -sin)
			source = about + complex(real(source), mirror*imag(source))
			x, y := int(math.Round(real(source))), int(math.Round(imag(source)))
			for c := 0; c < 3 && x >= 0 && x < size.X && y >= 0 && y < size.Y; c++ {
				k := 3*(y*size.X+x) + c
				to[3*at+c] = uint8(min(255, max(0, int(to[3*at+c])+int(from[k])-int(still[k]))))
			}
		}
	}
	return turned, poses
}
