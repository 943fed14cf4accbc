// Package heat draws fields as heat maps, for the viewer and for figures alike.
package heat

import (
	"image/color"
	"math"
	"sort"
)

// levels is odd, so that a diverging palette has a level for 0.
const levels = 255

// Palette is colours from the least value to the greatest. Neighbours are equally far apart in
// Oklab, a space in which equal distances look like equal differences.
type Palette [levels]color.RGBA

var (
	// Sequential grows lighter all the way, from violet through teal to yellow, so that it reads in
	// grey and to colour-blind eyes.
	Sequential = newPalette(func(t float64) oklab {
		return polar(0.28+0.65*t, 0.09+0.06*(2*t-0.8)*(2*t-0.8), 310-205*t)
	})
	// OnLight and OnDark diverge from a grey near the background's, to blue below and red above.
	// Values of equal size are equally light.
	OnLight = diverging(0.97, 0.48, 0.15)
	OnDark  = diverging(0.26, 0.76, 0.125)
)

func diverging(middle, end, chroma float64) *Palette {
	const blue, red = 255, 30
	return newPalette(func(t float64) oklab {
		size, hue := math.Abs(2*t-1), float64(red)
		if t < 0.5 {
			hue = blue
		}
		return polar(middle+size*(end-middle), size*chroma, hue)
	})
}

// newPalette cuts a path, for t from 0 to 1, into pieces of equal length.
func newPalette(path func(t float64) oklab) *Palette {
	const points = 4 * (levels - 1)
	lengths := make([]float64, points+1)
	for i := range points {
		lengths[i+1] = lengths[i] + path(float64(i)/points).distance(path(float64(i+1)/points))
	}
	var p Palette
	for k := range p {
		i := sort.SearchFloat64s(lengths, lengths[points]*(float64(k)/(levels-1)-1e-9))
		p[k] = path(float64(i) / points).sRGB()
	}
	return &p
}

// oklab is a colour in Björn Ottosson's space: a lightness from 0 to 1, and two opponent axes.
type oklab struct{ l, a, b float64 }

// polar is the colour of a lightness, a chroma, and a hue in degrees.
func polar(lightness, chroma, hue float64) oklab {
	sin, cos := math.Sincos(hue * math.Pi / 180)
	return oklab{lightness, chroma * cos, chroma * sin}
}

func (c oklab) distance(d oklab) float64 { return math.Hypot(c.l-d.l, math.Hypot(c.a-d.a, c.b-d.b)) }

func (c oklab) sRGB() color.RGBA {
	// The responses of the long, medium and short cones.
	cube := func(v float64) float64 { return v * v * v }
	l := cube(c.l + 0.3963377774*c.a + 0.2158037573*c.b)
	m := cube(c.l - 0.1055613458*c.a - 0.0638541728*c.b)
	s := cube(c.l - 0.0894841775*c.a - 1.2914855480*c.b)
	encode := func(light float64) uint8 {
		v := 12.92 * light
		if light > 0.0031308 {
			v = 1.055*math.Pow(light, 1/2.4) - 0.055
		}
		return uint8(math.Round(255 * max(0, min(1, v))))
	}
	return color.RGBA{
		encode(4.0767416621*l - 3.3077115913*m + 0.2309699292*s),
		encode(-1.2684380046*l + 2.6097574011*m - 0.3413193965*s),
		encode(-0.0041960863*l - 0.7034186147*m + 1.7076147010*s),
		0xff,
	}
}
