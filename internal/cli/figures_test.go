package cli

import (
	"maps"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestUnitsComeFromTheRecordingOrFromAPeriod(t *testing.T) {
	got := unitsOf([]dataset.Column{
		{Name: "x", Unit: "mm"}, {Name: "v", RateOf: "x", RateGain: 1},
		{Name: "a", Period: 360}, {Name: "rpm", RateOf: "a", RateGain: 6},
	})
	if want := map[string]string{"x": "mm", "v": "mm/s", "a": "deg", "rpm": ""}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
