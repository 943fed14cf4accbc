package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// The limits on the side of a frame, in pixels.
const (
	MinSize = 8
	MaxSize = 4096
)

// Options say how a system looks. The zero value gives a picture that fits the frame.
// A list has one value for each part: each link, the spring and the bar, or each body.
type Options struct {
	// Size is the side of the square frame in pixels, by default 128.
	Size int `toml:"size"`
	// Scale is nominal pixels to the metre. By default the system just fits the frame.
	Scale      float64  `toml:"scale"`
	Background *Colour  `toml:"background"`
	Colours    []Colour `toml:"colours"`
	// Widths are the links' widths or the bodies' diameters, in nominal pixels.
	Widths []float64 `toml:"widths"`

	// Stretch, Slide and Overlap draw links out of true scale, to copy the look of a given rig.
	// Stretch multiplies a link's drawn length. Slide moves its bar along its own axis, away from
	// the pivot. Overlap, one for each hinge, draws the hinge that far back along its link.
	Stretch []float64 `toml:"stretch"`
	Slide   []float64 `toml:"slide"`
	Overlap []float64 `toml:"overlap"`
}

// Check reports, by its TOML key, the first setting that no system could use.
func (o Options) Check() error {
	if size := o.size(); size < MinSize || size > MaxSize {
		return fmt.Errorf("size is %d: give from %d to %d pixels", size, MinSize, MaxSize)
	}
	if !(o.Scale >= 0) || math.IsInf(o.Scale, 0) {
		return fmt.Errorf("scale is %v: give a positive number of pixels to the metre", o.Scale)
	}
	return cmp.Or(checkPositive("widths", o.Widths), checkPositive("stretch", o.Stretch))
}

func checkPositive(key string, values []float64) error {
	if slices.ContainsFunc(values, func(v float64) bool { return !(v > 0) }) {
		return fmt.Errorf("%s is %v: give positive numbers", key, values)
	}
	return nil
}

// checkParts checks the lists' lengths against a figure of so many parts, of which so many are links.
func (o Options) checkParts(parts, links int) error {
	for _, list := range []struct {
		key         string
		has, wanted int
	}{
		{"colours", len(o.Colours), parts},
		{"widths", len(o.Widths), parts},
		{"stretch", len(o.Stretch), links},
		{"slide", len(o.Slide), links},
		{"overlap", len(o.Overlap), max(0, links-1)},
	} {
		if list.has != 0 && list.has != list.wanted {
			return fmt.Errorf("%s is a list of %d, and this system takes %d", list.key, list.has, list.wanted)
		}
	}
	return nil
}

func (o Options) size() int { return cmp.Or(o.Size, nominalSize) }

func (o Options) background() Colour { return *cmp.Or(o.Background, &paper) }

// colours has a colour for each of n parts.
func (o Options) colours(n int) []Colour {
	if len(o.Colours) > 0 {
		return slices.Clone(o.Colours)
	}
	return distinctColours(n, o.background())
}

// valueOr is element i of a list that may be left out.
func valueOr(values []float64, i int, fallback float64) float64 {
	if i < len(values) {
		return values[i]
	}
	return fallback
}
