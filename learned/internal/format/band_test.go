package format_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

func banded() *format.Model {
	curve := func() format.Curve { return format.Curve{{1, 2, 3}, {2, 4, 6}} }
	m := testmodel.Oscillator{}.Model()
	m.Band = &format.Band{
		Horizons: []float64{1, 2}, Histories: []int{1}, Edge: 1, Profile: []byte{255, 249},
		Groups: []format.BandGroup{{Size: 2, Starts: []format.Curve{curve()}, Frozen: curve()}},
	}
	return m
}

func TestABandIsKeptWholeOrRefused(t *testing.T) {
	if read, err := format.Read(testmodel.File(banded())); err != nil || !reflect.DeepEqual(read.Band, banded().Band) {
		t.Fatalf("read %+v, %v", read, err)
	}
	for name, damage := range map[string]func(*format.Band){
		"one horizon":      func(b *format.Band) { b.Horizons = b.Horizons[:1] },
		"equal horizons":   func(b *format.Band) { b.Horizons[1] = 1 },
		"no history":       func(b *format.Band) { b.Histories = nil },
		"a start too few":  func(b *format.Band) { b.Histories = []int{1, 2} },
		"a value too many": func(b *format.Band) { b.Groups[0].Size++ },
		"a value too few":  func(b *format.Band) { b.Groups[0].Size-- },
		"a short curve":    func(b *format.Band) { b.Groups[0].Frozen = b.Groups[0].Frozen[:1] },
		"falling widths":   func(b *format.Band) { b.Groups[0].Starts[0][1][2] = 1 },
		"NaN":              func(b *format.Band) { b.Groups[0].Starts[0][1][0] = math.NaN() },
		"a short profile":  func(b *format.Band) { b.Profile = b.Profile[:1] },
		"a vigour of 0":    func(b *format.Band) { b.Vigour, b.Groups[0].Lost = new(format.Vigour), b.Groups[0].Frozen },
		"a negative edge":  func(b *format.Band) { b.Edge = -1 },
	} {
		m := banded()
		if damage(m.Band); m.Check() == nil {
			t.Errorf("a band with %s passes", name)
		}
	}
}
