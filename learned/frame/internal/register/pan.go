package register

import (
	"math"
	"math/cmplx"
)

// Pan follows the camera from each of a recording's samples to the next, and gives the widest span
// that it covers in one go, as a share of the picture's width or height. It is 0 unless the whole picture moves as
// one rigid thing, which a wave that changes its shape does not, and brings new things into view, which one
// that repeats does not.
func Pan(samples []Plane) float64 {
	// The scene is that of a key sample, until the camera has moved by stride.
	const stride, mostTurn, repeated, mostFailures = 0.1, 0.3, 0.95, 3
	size := samples[0].Size
	across := func(z complex128) float64 {
		return max(math.Abs(real(z))/float64(size.X), math.Abs(imag(z))/float64(size.Y))
	}
	alignerOf := func(key int) *Aligner {
		if scene := NewScene(samples[key], passing(samples, key), firstMatch); scene != nil {
			return scene.NewAligner()
		}
		return nil
	}
	// What is left of a rigid scene is noise, however far it has moved.
	rigid := max(2, 4*noiseOf(samples))
	var first, aligner *Aligner
	var key Plane
	var visited []complex128
	widest, failures, ofKey, last := 0.0, 0, Level, Level
	for i, sample := range samples {
		var f Fit
		if aligner != nil {
			f = aligner.Align(sample, last)
		}
		pose := f.After(ofKey)
		if !f.Found || f.noise > rigid || math.Abs(cmplx.Phase(pose.M)) > mostTurn {
			if failures++; aligner != nil && failures <= mostFailures {
				continue
			}
			failures = 0
			key, aligner, ofKey, last, visited = sample, alignerOf(i), Level, Level, []complex128{0}
			first = aligner
			continue
		}
		if failures, last = 0, f.Pose; across(f.Shift(size)) < stride {
			continue
		}
		var moved, unmoved tileErrors
		moved.add(&unmoved, sample, key, f, key, Fit{Pose: Level, gain: f.gain, offset: f.offset})
		if better, worse := moved.vote(&unmoved); better < tiles*tiles/3 || better < 3*worse {
			aligner = nil
			continue
		}
		here := pose.Shift(size)
		if again := first.Align(sample, Level); again.Match > max(f.Match-clearly/2, repeated) && across(again.Shift(size)-here) > stride {
			return 0
		}
		for _, there := range visited {
			widest = max(widest, across(here-there))
		}
		key, aligner, ofKey, last, visited = sample, alignerOf(i), pose, Level, append(visited, here)
	}
	return widest
}

// passing is 1 round the cells in which a sample differs from the median of those about it. Under a slow pan that is where
// the subject is, since the median of an edge that moves steadily is the edge at its middle place. If that is most
// of the picture, the pan is too fast to tell, and no cell is marked.
func passing(samples []Plane, i int) Plane {
	const reach, change, widenings = 2, 12, 2
	near := samples[max(0, min(i-reach, len(samples)-2*reach-1)):]
	near = near[:min(len(near), 2*reach+1)]
	mask, values := NewPlane(samples[i].Size), make([]float32, 0, len(near))
	for k, v := range samples[i].Pix {
		values = values[:0]
		for _, sample := range near {
			values = insert(values, sample.Pix[k])
		}
		if abs(v-values[len(values)/2]) > change {
			mask.Pix[k] = 1
		}
	}
	scratch := make([]float32, len(mask.Pix))
	for range widenings {
		mask.smooth(scratch)
	}
	for k, v := range mask.Pix {
		mask.Pix[k] = min(1, 100*v)
	}
	if quantileOf(mask.Pix, 0.5) > 0 {
		clear(mask.Pix)
	}
	return mask
}
