package frame

import (
	"image"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame/internal/register"
)

// Vantage is a camera that stands still where a recording's camera was on average, under the same light. A forecast that
// is shown from it carries the recording on without a jump.
type Vantage struct {
	// Seen is how far the recording's camera was from the background's.
	Seen Movement

	steadier *steadier
	// back takes the background's view to this one.
	back view
}

// NewVantage finds the vantage of some frames of the framing's size.
func (f *Framing) NewVantage(frames dataset.Frames) (*Vantage, error) {
	v := &Vantage{steadier: f.newSteadier(), back: sameView}
	v.steadier.repeatsEdges = true
	var sum view
	for img, err := range frames.Read(dataset.Range(0, frames.Len())) {
		if err == nil {
			err = f.checkImage(img.Rect)
		}
		if err != nil {
			return nil, err
		}
		seen := v.steadier.look(img)
		if v.Seen.Add(seen.movement(f.Size, v.steadier.colour)); seen.lost {
			continue
		}
		sum.pose = register.Pose{M: sum.pose.M + seen.pose.M, T: sum.pose.T + seen.pose.T}
		for c, e := range seen.exposure {
			sum.exposure[c].gain += e.gain
			sum.exposure[c].offset += e.offset
		}
	}
	if found := v.Seen.Frames - v.Seen.Lost; found > 0 {
		count := complex(float64(found), 0)
		v.back.pose = register.Pose{M: sum.pose.M / count, T: sum.pose.T / count}.Inverse()
		for c, e := range sum.exposure {
			v.back.exposure[c].gain, v.back.exposure[c].offset = float32(found)/e.gain, -e.offset/e.gain
		}
	}
	return v, nil
}

// Show is a steady frame as seen from the vantage. It is valid until the next call.
func (v *Vantage) Show(steady *image.RGBA) *image.RGBA {
	if v.back == sameView {
		return steady
	}
	s := v.steadier
	s.warp(s.steady, steady, s.steady.Rect, v.back)
	return s.steady
}
