package register

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/quantile"
)

const (
	// The finest plane has about fineLandmarks, and each of the others coarseLandmarks.
	fineLandmarks, coarseLandmarks = 2000, 400
	// fewLandmarks are too few to fix a pose.
	fewLandmarks = 30
	// tiles is how many parts each side of a picture is cut into, to tell how widely evidence is spread.
	tiles = 8
	// faintSlope is a gradient that rounding cannot make, in levels a cell.
	faintSlope = 0.4
)

// Scene is what frames are laid on: the places where the still picture has the most detail. It never changes.
type Scene struct {
	size      image.Point
	landmarks [][]landmark // of each plane of the pyramid
	// usual is the match of a typical frame.
	usual float64
}

// landmark is a cell's centre, level and gradient.
type landmark struct{ x, y, level, dx, dy float32 }

// NewScene takes the landmarks of a still picture, except in the cells where busy is 1. busy is 0 elsewhere,
// and usual is the [Fit.Match] of a typical frame. The scene is nil if detail is too scarce, or all in one
// place, to show what the camera does.
func NewScene(still, busy Plane, usual float64) *Scene {
	const leastSide = 32
	if min(still.Size.X, still.Size.Y) < leastSide {
		return nil
	}
	scratch, stills, masks := make([]float32, len(still.Pix)), newPyramid(still.Size), newPyramid(still.Size)
	stills.build(still, scratch)
	masks.build(busy, scratch)
	s := &Scene{size: still.Size, usual: usual, landmarks: [][]landmark{landmarksOf(still, busy, fineLandmarks)}}
	for k := 1; k < len(stills); k++ {
		s.landmarks = append(s.landmarks, landmarksOf(stills[k], masks[k], coarseLandmarks))
	}
	detailed := map[int]bool{}
	for _, l := range s.landmarks[0] {
		if l.dx*l.dx+l.dy*l.dy > faintSlope*faintSlope {
			detailed[tileOf(int(l.x), int(l.y), s.size)] = true
		}
	}
	if len(detailed) < tiles*tiles/6 {
		return nil
	}
	return s
}

func tileOf(x, y int, size image.Point) int { return y*tiles/size.Y*tiles + x*tiles/size.X }

// landmarksOf takes half of count from the steepest cells of all, and half from the steepest of each block,
// so that all of the picture has a say.
func landmarksOf(still, busy Plane, count int) (landmarks []landmark) {
	const edge, touched = 2, 0.2
	steep, inner := still.steepness(), image.Rectangle{Max: still.Size}.Inset(edge)
	for i, share := range busy.Pix {
		if share > touched || !image.Pt(i%still.Size.X, i/still.Size.X).In(inner) {
			steep.Pix[i] = -1
		}
	}
	bar := max(faintSlope, quantileOf(steep.Pix, 1-float64(count/2)/float64(len(steep.Pix))))
	block := max(1, int(math.Round(math.Sqrt(float64(2*len(steep.Pix)/count)))))
	add := func(i int) {
		dx, dy := still.slope(i)
		landmarks = append(landmarks, landmark{float32(i%still.Size.X) + 0.5, float32(i/still.Size.X) + 0.5, still.Pix[i], dx, dy})
	}
	for top := 0; top < still.Size.Y; top += block {
		for left := 0; left < still.Size.X; left += block {
			best := top*still.Size.X + left
			for y := top; y < min(top+block, still.Size.Y); y++ {
				for i := y*still.Size.X + left; i < y*still.Size.X+min(left+block, still.Size.X); i++ {
					if steep.Pix[i] > bar {
						add(i)
					}
					if steep.Pix[i] > steep.Pix[best] {
						best = i
					}
				}
			}
			if steep.Pix[best] >= 0 && steep.Pix[best] <= bar {
				add(best)
			}
		}
	}
	return landmarks
}

// quantileOf is the value that a share of an even sample of values lie below.
func quantileOf(values []float32, share float64) float32 {
	const most = 6000
	var sample []float32
	for i := 0; i < len(values); i += len(values)/most | 1 {
		sample = append(sample, values[i])
	}
	return quantile.Nth(sample, int(max(0, share)*float64(len(sample)-1)))
}

// Edges are the centres of up to count of the steepest cells, from all over the picture.
func (s *Scene) Edges(count int) (places []complex128) {
	steepest := slices.Clone(s.landmarks[0])
	slices.SortStableFunc(steepest, func(a, b landmark) int { return cmp.Compare(b.dx*b.dx+b.dy*b.dy, a.dx*a.dx+a.dy*a.dy) })
	for i := 0; i < len(steepest)/2; i += len(steepest)/(2*count) + 1 {
		places = append(places, complex(float64(steepest[i].x), float64(steepest[i].y)))
	}
	return places
}
