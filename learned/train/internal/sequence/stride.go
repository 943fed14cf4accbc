package sequence

import (
	"math"

	"github.com/doppel/doppel/learned/internal/numeric"
)

// stepTurn is the radians of phase by which one step of the dynamics should advance the motion.
const stepTurn = 0.3

// easyStride is how many rows a step should span. Where slow motion is recorded fast, noise swamps
// the acceleration between neighbouring rows. So this is the longest stride over which the motion
// turns by less than stepTurn, or else that over which it turns least. It also gives that turn.
//
// The turn is the size of the second differences over that of the first: ω·h for a sine wave, and
// √3 for white noise. It is infinite where nothing moves.
func easyStride(longest float64, turnOver func(stride int) float64) (best int, turn float64) {
	best, turn = 1, math.Inf(1)
	least := turn
	for stride := 1; stride == 1 || float64(stride) <= longest; stride += 1 + stride/6 {
		if t := turnOver(stride); t < max(least, stepTurn) {
			best, turn, least = stride, t, min(least, t)
		} else if t > 2*least {
			break
		}
	}
	return best, turn
}

// stride is the easy one for the rows taken as a whole. No stride helps where none does much
// better than noise.
func (p *Paths) stride() int {
	stride, turn := easyStride(float64(p.Longest()/12), func(stride int) float64 {
		return numeric.Typical(p.Differences(2, stride)) / numeric.Typical(p.Differences(1, stride))
	})
	if turn < 1 {
		return stride
	}
	return 1
}

// FastStride is the easy one for the fastest twentieth of the rows, or 1 where no stride helps. Over a
// step that is too long there, as where an orbit swings close, a network learns the integrator's error.
func (p *Paths) FastStride() int {
	const fastest = 0.95
	stride, _ := easyStride(float64(p.Longest()/12), func(stride int) float64 {
		return numeric.LengthQuantile(p.Differences(2, stride), fastest) / numeric.LengthQuantile(p.Differences(1, stride), fastest)
	})
	return stride
}

// ChooseStride is train's own, or less if the held-out stretches would then have too few steps.
func ChooseStride(train, validation *Paths) int {
	return max(1, min(train.stride(), validation.Longest()/8))
}
