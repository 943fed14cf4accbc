package frame

import "math"

// exposure says that each channel of a frame is gain times the background's, plus offset. Levels go from 0 to 1.
type exposure [3]struct{ gain, offset float32 }

var sameExposure = exposure{{gain: 1}, {gain: 1}, {gain: 1}}

// probes is about how many places of a picture its exposure and noise are measured from.
const probes = 2000

// fitExposure is the exposure that best explains some RGB values from those of the background. It looks at every
// stride'th pixel, and passes over NaN. Each of its fits leaves out what the one before explained worst.
func fitExposure(values, still []float32, stride int) (e exposure) {
	const fits, outlying, rounding = 6, 2.5, 0.5 / 255
	for c := range e {
		gain, offset, limit := float32(1), float32(0), float32(2)
		for range fits {
			var n, sx, sy, sxx, sxy, misses float64
			for i := c; i < len(still); i += 3 * stride {
				if miss := abs(values[i] - gain*still[i] - offset); miss <= limit {
					x, y := float64(still[i]), float64(values[i])
					n, sx, sy, sxx, sxy, misses = n+1, sx+x, sy+y, sxx+x*x, sxy+x*y, misses+float64(miss)
				}
			}
			if n == 0 {
				break
			}
			// A plain wall cannot tell gain from offset; the ridge then makes it all gain.
			ridge, ratio := 1e-3*n, (sy+1e-3)/(sx+1e-3)
			slope := min(4, max(0.25, (sxy-sx*sy/n+ridge*ratio)/(sxx-sx*sx/n+ridge)))
			gain, offset, limit = float32(slope), float32((sy-slope*sx)/n), float32(outlying*misses/n+rounding)
		}
		e[c].gain, e[c].offset = gain, offset
	}
	return e
}

// undo is the background's level for one that a frame has in a channel.
func (e *exposure) undo(level float32, channel int) float32 {
	return (level - e[channel].offset) / e[channel].gain
}

// change is the most by which any channel of a colour is brighter or darker, as a share of its brightest.
func (e *exposure) change(colour [3]float32) (most float64) {
	for c, level := range colour {
		most = max(most, math.Abs(float64((e[c].gain-1)*level+e[c].offset)))
	}
	return most / float64(max(colour[0], colour[1], colour[2], 0.1))
}

// isLight reports whether lighting could make an exposure, in a scene whose levels go from dark to bright. Light
// changes both ends the same way. What changes only one is the subject, such as a hot plate that cools.
func (e *exposure) isLight(dark, bright float32) bool {
	const least = 1.0 / 3
	var atDark, atBright float32
	for _, channel := range e {
		atDark += (channel.gain-1)*dark + channel.offset
		atBright += (channel.gain-1)*bright + channel.offset
	}
	// The dark end may be black, which no gain changes.
	ratio := atDark / atBright
	return ratio < 1/least && ratio > least*dark/bright-0.05
}
