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
	const stride, mostTurn, repeated = 0.1, 0.3, 0.95
	size := samples[0].Size
	across := func(z complex128) float64 {
		return max(math.Abs(real(z))/float64(size.X), math.Abs(imag(z))/float64(size.Y))
	}
	alignerOf := func(key Plane) *Aligner {
		if scene := NewScene(key, NewPlane(size), certain); scene != nil {
			return scene.NewAligner()
		}
		return nil
	}
	var first, aligner *Aligner
	var key Plane
	var visited []complex128
	widest, ofKey, last := 0.0, Level, Level
	for _, sample := range samples {
		var f Fit
		if aligner != nil {
			f = aligner.Align(sample, last)
		}
		pose := f.After(ofKey)
		if f.Match < doubtful*certain || math.Abs(cmplx.Phase(pose.M)) > mostTurn {
			key, aligner, ofKey, last, visited = sample, alignerOf(sample), Level, Level, []complex128{0}
			first = aligner
			continue
		}
		if last = f.Pose; across(f.Shift(size)) < stride {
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
		key, aligner, ofKey, last, visited = sample, alignerOf(sample), pose, Level, append(visited, here)
	}
	return widest
}
