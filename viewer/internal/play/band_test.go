package play_test

import (
	"math"
	"testing"

	"github.com/doppel/doppel/viewer/internal/scenetest"
)

// To go back and pin a parameter at its own value changes nothing, though it rewinds the twin.
func TestABandKeepsItsWidthThroughARewind(t *testing.T) {
	s := scenetest.Session(t, scenetest.Scene(t, "plume", nil, "plume"))
	widthAt := func(row int) float64 {
		s.Seek(row)
		half, _ := s.Tracks[0].FieldBand(row, 0)
		return half
	}
	first, want := widthAt(s.First+1), widthAt(21)
	s.Seek(20)
	s.Pin(1, s.Run.Input(0)[1])
	if got := widthAt(21); math.Abs(got/want-1) > 1e-6 || !(want > 1.5*first) {
		t.Errorf("the band grew from %v to %v, and after the rewind is %v", first, want, got)
	}
	if track := s.Tracks[0]; len(track.Outputs.Values) > 0 || track.Bands.Columns != 1 {
		t.Error("the history has the field's cells")
	}
}
