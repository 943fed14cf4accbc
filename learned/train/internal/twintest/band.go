package twintest

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
)

// hasBand checks a band that lies round what the twin shows, is wider for a greater probability and a
// longer horizon, and allocates nothing. Only a model of frames with no keypoints may lack one.
func (s subject) hasBand(t *testing.T) {
	twin := s.NewTwin()
	must(t, twin.Reset(s.rows...))
	low, high, centre := make([]float64, s.info.BandLen), make([]float64, s.info.BandLen), make([]float64, s.info.BandLen)
	if s.info.HasFrames() && s.info.Keypoints == 0 {
		if err := twin.Band(low, high, 0.9); !errors.Is(err, learned.ErrNoBand) {
			t.Errorf("the band of a model with no keypoints gives %v", err)
		}
		return
	}
	width := func(p float64) float64 {
		must(t, twin.Band(low, high, p))
		return floats.Sum(high) - floats.Sum(low)
	}
	if narrow, usual, wide := width(0.2), width(0.9), width(0.9999); !(0 < narrow && narrow < usual && usual < wide) {
		t.Errorf("the bands of 0.2, 0.9 and 0.9999 are %.3g, %.3g and %.3g wide", narrow, usual, wide)
	}
	if s.info.HasFrames() {
		must(t, twin.Keypoints(centre))
	} else {
		must(t, twin.Output(centre))
	}
	floats.Add(low, high)
	floats.Scale(0.5, low)
	agree(t, "the band's middle", low, centre, 1e-9)

	must(t, twin.SetState(s.state(t, twin)))
	afresh := width(0.9)
	for _, row := range s.rows {
		must(t, twin.Step(s.info.Interval, row[s.info.OutputLen:]))
	}
	if allocations := testing.AllocsPerRun(3, func() { width(0.9) }); allocations > 0 {
		t.Errorf("Band allocates %v times", allocations)
	}
	// The error of a short history may die away, so only a model that needs none must lose certainty.
	if later := width(0.9); s.info.History == s.info.MinHistory && twin.Distance() <= 1 && later < afresh {
		t.Errorf("the band narrows from %.3g to %.3g in a free run", afresh, later)
	}
}
