package frame

import (
	"image"
	"math"
	"slices"
)

// A change in a cell of a thumbnail counts as motion if it passes all of these.
const (
	// leastChange is on the scale from 0 to 1. Rounding and compression stay below it.
	leastChange = 3.0 / 255
	// noiseMultiple is in standard deviations of one cell's noise. The blur divides the noise
	// by 3, so this is about 7 deviations of what is left.
	noiseMultiple = 2.4
	// blotchMultiple is in typical changes after the blur, which compression leaves in blotches
	// too wide to count as noise. Motion over most of the frame looks the same, so this bar is
	// never above mostBlotch.
	blotchMultiple, mostBlotch = 4, 8.0 / 255
	// faintShare is a share of the largest change that a typical frame shows.
	faintShare = 0.04
)

const (
	// edgeFlicker is the share of the background's local contrast that is put down to
	// compression and to a trembling camera.
	edgeFlicker = 0.08
	// minorShare is the share of the main patch's energy below which another patch is ignored.
	minorShare = 0.01
)

// findMotion is the box round the cells of the thumbnails in which something moves, or an empty
// rectangle. It overwrites the thumbnails.
func findMotion(thumbnails [][]float32, size image.Point) image.Rectangle {
	if len(thumbnails) < 2 {
		return image.Rectangle{}
	}
	// A median across exposures is a little off, so it is taken again once they are matched.
	still := cellMedians(thumbnails)
	for _, thumbnail := range thumbnails {
		matchExposure(thumbnail, still)
	}
	still = cellMedians(thumbnails)
	flicker := contrast(still, size)

	cells := size.X * size.Y
	peak, energy := make([]float32, cells), make([]float32, cells)
	scratch := make([]float32, 3*cells)
	var noises, blotches, strongest []float32
	for _, change := range thumbnails {
		for i := range change {
			change[i] -= still[i]
		}
		noises = append(noises, noise(change))
		blur(change, scratch, size)
		blotches = append(blotches, typical(len(change), func(i int) float32 { return change[i] }))
		var most float32
		for i := range cells {
			amount := max(abs(change[3*i]), abs(change[3*i+1]), abs(change[3*i+2]))
			amount = max(0, amount-edgeFlicker*flicker[i])
			peak[i], most = max(peak[i], amount), max(most, amount)
			energy[i] += amount * amount
		}
		strongest = append(strongest, most)
	}
	threshold := max(leastChange, noiseMultiple*quantile(noises, 0.9),
		min(mostBlotch, blotchMultiple*quantile(blotches, 0.9)), faintShare*quantile(strongest, 0.75))

	moving := make([]bool, cells)
	for i := range moving {
		moving[i] = peak[i] > threshold
	}
	return mainPatches(moving, energy, size)
}

func cellMedians(thumbnails [][]float32) []float32 {
	medians, values := make([]float32, len(thumbnails[0])), make([]float32, len(thumbnails))
	for i := range medians {
		for k, thumbnail := range thumbnails {
			values[k] = thumbnail[i]
		}
		medians[i] = quantile(values, 0.5)
	}
	return medians
}

// probes is about how many cells of a thumbnail its exposure and noise are measured from.
const probes = 2000

// matchExposure undoes, channel by channel, the gain and offset that best explain a thumbnail
// from the still picture. Each fit leaves out the cells that the one before explained worst.
func matchExposure(thumbnail, still []float32) {
	stride := 3 * (len(still)/(3*probes) | 1)
	var misses []float32
	for channel := range 3 {
		gain, offset := float32(1), float32(0)
		miss := func(i int) float32 { return abs(thumbnail[i] - gain*still[i] - offset) }
		for range 3 {
			misses = misses[:0]
			for i := channel; i < len(still); i += stride {
				misses = append(misses, miss(i))
			}
			limit := 3 * quantile(misses, 0.5)
			var n, sx, sy, sxx, sxy float64
			for i := channel; i < len(still); i += stride {
				if miss(i) <= limit {
					x, y := float64(still[i]), float64(thumbnail[i])
					n, sx, sy, sxx, sxy = n+1, sx+x, sy+y, sxx+x*x, sxy+x*y
				}
			}
			// A plain wall cannot tell gain from offset; the ridge then makes it all gain.
			ridge, ratio := 1e-4*n, (sy+1e-3)/(sx+1e-3)
			slope := min(4, max(0.25, (sxy-sx*sy/n+ridge*ratio)/(sxx-sx*sx/n+ridge)))
			gain, offset = float32(slope), float32((sy-slope*sx)/n)
		}
		for i := channel; i < len(still); i += 3 {
			thumbnail[i] = (thumbnail[i] - offset) / gain
		}
	}
}

// noise is the standard deviation of the noise in a change, from the differences between
// neighbouring cells, which even a motion that fills the frame leaves small.
func noise(change []float32) float32 {
	const medianToDeviation = 1.4826 / math.Sqrt2
	return medianToDeviation * typical(len(change), func(i int) float32 { return change[i] - change[(i+3)%len(change)] })
}

// typical is the median magnitude of a sample of n values.
func typical(n int, value func(i int) float32) float32 {
	var magnitudes []float32
	for i := 0; i < n; i += n/probes | 1 {
		magnitudes = append(magnitudes, abs(value(i)))
	}
	return quantile(magnitudes, 0.5)
}

// contrast is the largest difference in any channel between each cell and its neighbours.
func contrast(picture []float32, size image.Point) []float32 {
	largest := make([]float32, size.X*size.Y)
	for i := range largest {
		for _, j := range neighbours(i, size) {
			for c := range 3 {
				largest[i] = max(largest[i], abs(picture[3*i+c]-picture[3*j+c]))
			}
		}
	}
	return largest
}

// blur replaces each cell by the mean of the 3×3 round it, counting cells outside as 0.
func blur(picture, scratch []float32, size image.Point) {
	width := 3 * size.X
	for y := range size.Y {
		sumThree(scratch[y*width:][:width], picture[y*width:][:width], 3)
	}
	sumThree(picture, scratch, width)
}

// sumThree sets dst[i] to (src[i−step] + src[i] + src[i+step]) / 3.
func sumThree(dst, src []float32, step int) {
	for i, sum := range src {
		if i >= step {
			sum += src[i-step]
		}
		if i+step < len(src) {
			sum += src[i+step]
		}
		dst[i] = sum * (1.0 / 3)
	}
}

// mainPatches is the box round the connected patches of moving cells that have a fair share of
// the energy. It clears moving.
func mainPatches(moving []bool, energy []float32, size image.Point) image.Rectangle {
	type patch struct {
		box    image.Rectangle
		energy float32
	}
	var patches []patch
	var most float32
	for seed := range moving {
		if !moving[seed] {
			continue
		}
		var p patch
		moving[seed] = false
		for queue := []int{seed}; len(queue) > 0; queue = queue[1:] {
			x, y := queue[0]%size.X, queue[0]/size.X
			p.box, p.energy = p.box.Union(image.Rect(x, y, x+1, y+1)), p.energy+energy[queue[0]]
			for _, j := range neighbours(queue[0], size) {
				if moving[j] {
					moving[j] = false
					queue = append(queue, j)
				}
			}
		}
		patches, most = append(patches, p), max(most, p.energy)
	}
	var box image.Rectangle
	for _, p := range patches {
		if p.energy >= minorShare*most {
			box = box.Union(p.box)
		}
	}
	return box
}

// neighbours lists the 3×3 cells round cell i, repeating some at the edge of the picture.
func neighbours(i int, size image.Point) (cells [9]int) {
	for k := range cells {
		x, y := i%size.X+k%3-1, i/size.X+k/3-1
		cells[k] = max(0, min(y, size.Y-1))*size.X + max(0, min(x, size.X-1))
	}
	return cells
}

// quantile sorts values and returns the one that a share of them lie below.
func quantile(values []float32, share float64) float32 {
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }
