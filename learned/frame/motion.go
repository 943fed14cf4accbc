package frame

import (
	"image"
	"math"

	"github.com/doppel/doppel/learned/internal/quantile"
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

// motion is where the cells of some thumbnails change.
type motion struct {
	size image.Point
	// still is their median, and flicker its contrast at each cell.
	still, flicker []float32
	// threshold is the least change that counts.
	threshold float32
	// peak is each cell's largest change, and energy the sum of their squares.
	peak, energy []float32
	// area is about how many of a frame's pixels the subject covers.
	area    float64
	scratch []float32
}

// findMotion overwrites the thumbnails.
func findMotion(thumbnails [][]float32, size image.Point) *motion {
	cells := size.X * size.Y
	m := &motion{size: size, peak: make([]float32, cells), energy: make([]float32, cells), scratch: make([]float32, 3*cells)}
	// A median across exposures is a little off, so it is taken again once they are matched.
	m.still = cellMedians(thumbnails)
	for _, thumbnail := range thumbnails {
		matchExposure(thumbnail, m.still)
	}
	m.still = cellMedians(thumbnails)
	m.flicker = contrast(m.still, size)

	var noises, blotches, strongest []float32
	for _, change := range thumbnails {
		for i := range change {
			change[i] -= m.still[i]
		}
		noises = append(noises, noise(change))
		blur(change, m.scratch, size)
		blotches = append(blotches, typical(len(change), func(i int) float32 { return change[i] }))
		var most float32
		for i := range cells {
			amount := m.amount(change, i)
			m.peak[i], most = max(m.peak[i], amount), max(most, amount)
			m.energy[i] += amount * amount
		}
		strongest = append(strongest, most)
	}
	m.threshold = max(leastChange, noiseMultiple*quantile.InPlace(noises, 0.9),
		min(mostBlotch, blotchMultiple*quantile.InPlace(blotches, 0.9)), faintShare*quantile.InPlace(strongest, 0.75))
	return m
}

// amount is how much of a blurred change in cell i is not flicker.
func (m *motion) amount(change []float32, i int) float32 {
	return max(0, largest(change[3*i:])-edgeFlicker*m.flicker[i])
}

// largest is the magnitude of a colour's largest channel.
func largest(rgb []float32) float32 {
	most := abs(rgb[0])
	for _, v := range rgb[1:3] {
		if abs(v) > most {
			most = abs(v)
		}
	}
	return most
}

// isClear reports whether anything, farther than a border from the edge, changes by more than warping a frame can account for.
func (m *motion) isClear(border int) bool {
	const ofThreshold, ofContrast = 2, 0.2
	inner := image.Rectangle{Max: m.size}.Inset(min(border+2, m.size.X/5, m.size.Y/5))
	for i, peak := range m.peak {
		if peak > ofThreshold*m.threshold+ofContrast*m.flicker[i] && image.Pt(i%m.size.X, i/m.size.X).In(inner) {
			return true
		}
	}
	return false
}

// box is that round the cells in which something moves, or an empty rectangle.
func (m *motion) box() image.Rectangle {
	moving := make([]bool, len(m.peak))
	for i := range moving {
		moving[i] = m.peak[i] > m.threshold
	}
	return mainPatches(moving, m.energy, m.size)
}

func cellMedians(thumbnails [][]float32) []float32 {
	medians, values := make([]float32, len(thumbnails[0])), make([]float32, len(thumbnails))
	for i := range medians {
		for k, thumbnail := range thumbnails {
			values[k] = thumbnail[i]
		}
		medians[i] = quantile.InPlace(values, 0.5)
	}
	return medians
}

// matchExposure undoes the exposure that best explains a thumbnail from the still picture.
func matchExposure(thumbnail, still []float32) {
	e := fitExposure(thumbnail, still, len(still)/(3*probes)|1)
	for i, level := range thumbnail {
		thumbnail[i] = e.undo(level, i%3)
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
	return quantile.InPlace(magnitudes, 0.5)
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

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }
