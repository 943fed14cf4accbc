package plots

import "image/color"

// okabeIto is the palette of Okabe and Ito, less its yellow, which is faint on white.
var okabeIto = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, // blue
	{0xd5, 0x5e, 0x00, 0xff}, // vermilion
	{0x00, 0x9e, 0x73, 0xff}, // bluish green
	{0xcc, 0x79, 0xa7, 0xff}, // reddish purple
	{0xe6, 0x9f, 0x00, 0xff}, // orange
	{0x56, 0xb4, 0xe9, 0xff}, // sky blue
	{0x00, 0x00, 0x00, 0xff},
}

// Ink is the colour of the truth, and of thresholds.
var Ink = color.RGBA{0x30, 0x30, 0x30, 0xff}

// Colour is the i'th of a cycle of colours for things that have no order.
func Colour(i int) color.RGBA { return okabeIto[i%len(okabeIto)] }

// Shade is a colour for a quantity from 0 (dark blue) to 1 (orange). Its lightness rises all the way.
func Shade(share float64) color.RGBA {
	share = min(1, max(0, share))
	mix := func(from, to float64) uint8 { return uint8(from + share*(to-from)) }
	return color.RGBA{mix(0x00, 0xf0), mix(0x2a, 0xb0), mix(0x80, 0x10), 0xff}
}
