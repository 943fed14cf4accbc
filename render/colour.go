package render

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
)

// Colour is an opaque sRGB colour. As text it is "#rrggbb".
type Colour struct{ R, G, B uint8 }

var paper = Colour{215, 205, 192}

// MarshalText writes "#rrggbb".
func (c Colour) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "#%02x%02x%02x", c.R, c.G, c.B), nil
}

// UnmarshalText reads "#rrggbb".
func (c *Colour) UnmarshalText(text []byte) error {
	digits, marked := strings.CutPrefix(string(text), "#")
	rgb, err := hex.DecodeString(digits)
	if !marked || err != nil || len(rgb) != 3 {
		return fmt.Errorf(`%q is not a colour of the form "#rrggbb"`, text)
	}
	*c = Colour{rgb[0], rgb[1], rgb[2]}
	return nil
}

// distinctColours picks n colours, each as far as it can be from the background and those before it.
// The first few come from a short list that stays distinct under red-green colour blindness.
func distinctColours(n int, background Colour) []Colour {
	const leastContrast = 110 // in RGB levels
	taken := []Colour{background}
	for _, c := range []Colour{{52, 48, 55}, {17, 93, 234}, {213, 94, 0}, {0, 158, 115}} {
		if c.clearance(taken) >= leastContrast {
			taken = append(taken, c)
		}
	}
	for len(taken) <= n {
		taken = append(taken, furthestColour(taken))
	}
	return taken[1 : n+1]
}

// furthestColour searches a 6×6×6 grid of colours for the one least like any that is taken.
func furthestColour(taken []Colour) Colour {
	var best Colour
	bestClearance := -1.0
	for i := range 216 {
		c := Colour{uint8(i / 36 * 51), uint8(i / 6 % 6 * 51), uint8(i % 6 * 51)}
		// Halving the distance to the background keeps every part well clear of it.
		if clearance := min(c.clearance(taken[:1])/2, c.clearance(taken)); clearance > bestClearance {
			best, bestClearance = c, clearance
		}
	}
	return best
}

// clearance is the distance in RGB from c to the nearest of others.
func (c Colour) clearance(others []Colour) float64 {
	nearest := math.Inf(1)
	for _, o := range others {
		r, g, b := float64(c.R)-float64(o.R), float64(c.G)-float64(o.G), float64(c.B)-float64(o.B)
		nearest = min(nearest, r*r+g*g+b*b)
	}
	return math.Sqrt(nearest)
}
