package recording

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
)

const (
	// restSamples is how many frames of a clip are looked at.
	restSamples = 48
	// A frame is at rest if it differs from the clip's end by at most restContrast of what the frames
	// in motion do. For an object that is a shift of about a quarter of a cell.
	restContrast = 0.25
	// creepContrast takes its place where the picture changes steadily in one direction.
	creepContrast = 0.02
	// Frames are compared in square cells, of which a side has at most mostCells.
	mostCells, leastCellSide = 64, 4
)

// trimStill cuts off an end of a clip at which nothing moves for over a quarter of its length.
// The frames that training holds out would otherwise show too little to choose a model by.
func (r *reader) trimStill(run dataset.Run) (dataset.Run, error) {
	n := run.Len()
	if n < 4*restBlock || !r.trims() {
		return run, nil
	}
	// Uneven spacing keeps a swing from being seen at one phase throughout.
	indices := make([]int, restSamples)
	for k := range indices {
		_, jitter := math.Modf(float64(k*k) * math.Phi)
		indices[k] = int((float64(k) + jitter/2) * float64(n-1) / (restSamples - 1))
	}
	indices[restSamples-1] = n - 1
	var samples [][]float64
	for frame, err := range run.Frames.Read(indices) {
		if err != nil {
			return run, err
		}
		samples = append(samples, cellMeans(frame))
	}
	before := min(indices[stillSamples(samples)-1], restingRows(run, true))
	slices.Reverse(samples)
	after := min(n-1-indices[restSamples-stillSamples(samples)], restingRows(run, false))
	if 4*before <= n {
		before = 0
	}
	if 4*after <= n {
		after = 0
	}
	if n-before-after < restBlock {
		return run, nil
	}
	return r.withoutRest(run, before, n-after, "frame"), nil
}

// stillSamples is how many samples, from the first on, are at rest. It is at least 1.
func stillSamples(samples [][]float64) int {
	differences := make([]float64, len(samples))
	for k, sample := range samples {
		differences[k] = floats.Distance(sample, samples[0], math.Inf(1))
	}
	// The largest few may be a hand that starts the motion.
	moving := slices.Sorted(slices.Values(differences))[len(samples)*9/10]
	still := max(1, slices.IndexFunc(differences, func(d float64) bool { return d > restContrast*moving }))
	// A picture that creeps one way, as a plate that cools does, is at rest only once it has all but stopped.
	if !creeps(samples[:still]) {
		return still
	}
	return max(1, slices.IndexFunc(differences, func(d float64) bool { return d > creepContrast*moving }))
}

// creeps reports whether the path through samples is nearly straight, where that of a swing or of noise doubles back.
func creeps(samples [][]float64) bool {
	const legs = 8
	last, path := len(samples)-1, 0.0
	for leg := range legs {
		path += floats.Distance(samples[leg*last/legs], samples[(leg+1)*last/legs], 2)
	}
	return last >= legs && floats.Distance(samples[0], samples[last], 2) > 0.8*path
}

// cellMeans is the mean of each colour in each cell of frame, but for the cells that its edges cut.
func cellMeans(frame *image.RGBA) []float64 {
	size := frame.Rect.Size()
	side := max(leastCellSide, max(size.X, size.Y)/mostCells)
	across, down := size.X/side, size.Y/side
	means := make([]float64, 3*across*down)
	share := 1 / float64(side*side)
	for y := range down * side {
		pixels, cells := frame.Pix[y*frame.Stride:], means[3*across*(y/side):]
		for x := range across * side {
			for c := range 3 {
				cells[3*(x/side)+c] += share * float64(pixels[4*x+c])
			}
		}
	}
	return means
}
