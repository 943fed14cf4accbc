package play_test

import (
	"math"
	"testing"

	"github.com/doppel/doppel/viewer/internal/scenetest"
)

// To go back and pin an input at its own value changes nothing, though it rewinds the twin.
func TestABandKeepsItsWidthThroughARewind(t *testing.T) {
	s := scenetest.Session(t, scenetest.Scene(t, "plume", nil, "plume"))
	widthAt := func(row int) float64 {
		s.Seek(row)
		half, _ := s.Tracks[0].FieldBand(row, 0)
		return half
	}
	// Far beyond its training, the twin's band grows with time.
	s.Pin(0, 200)
	first := widthAt(s.First + 1)
	s.Restart()
	want := widthAt(20)
	s.Seek(30)
	s.Seek(20)
	s.Pin(0, 200)
	if got := widthAt(20); math.Abs(got/want-1) > 1e-6 || !(want > 1.5*first) {
		t.Errorf("the band grew from %v to %v, and after the rewind is %v", first, want, got)
	}
	if track := s.Tracks[0]; len(track.Outputs.Values) > 0 || track.Bands.Columns != 1 {
		t.Error("the history has the field's cells")
	}
}
