package reduction

import (
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
)

func TestOnlyAFieldSharesItsScale(t *testing.T) {
	var channels []format.Channel
	for i, name := range []string{"u0", "u1", "u2", "ch1", "ch2", "ch3", "pressure"} {
		channels = append(channels, format.Channel{Column: dataset.Column{Name: name}, Scale: []float64{1, 2, 3, 1, 1e6, 1e-6, 5}[i]})
	}
	shareScales(channels)
	for i, want := range []float64{2, 2, 2, 1, 1e6, 1e-6, 5} {
		if channels[i].Scale != want {
			t.Errorf("%s has scale %g, want %g", channels[i].Name, channels[i].Scale, want)
		}
	}
}
